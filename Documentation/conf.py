# SPDX-License-Identifier: GPL-2.0
"""Sphinx's configuration for the manual."""

project: str = "kvm-wfx"
html_show_copyright: bool = False
highlight_language: str = "none"
# benchmarks.rst includes it.
exclude_patterns: list[str] = ["bench/results.rst"]
