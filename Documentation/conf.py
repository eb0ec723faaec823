# SPDX-License-Identifier: GPL-2.0
"""Sphinx's configuration for the manual."""

project: str = "kvm-wfx"
html_show_copyright: bool = False
highlight_language: str = "none"
# Other pages include these.
exclude_patterns: list[str] = ["bench/*.rst"]
