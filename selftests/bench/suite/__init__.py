# SPDX-License-Identifier: GPL-2.0
"""The benchmark's driver: plans each boot of the rig, runs it and reports."""
