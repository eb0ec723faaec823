# SPDX-License-Identifier: GPL-2.0
"""Words for metrics and their values. A metric's name ends in its unit."""

import re
from statistics import median

SUFFIXES = {"_pct": "%", "_per_s": "/s", "_bytes": " B"}
TIMES = ((1e9, " s"), (1e6, " ms"), (1e3, " µs"))


def label(metric: str) -> str:
    words = re.sub(r"^stats/|_(ns|pct|per_s|insns|bytes)$", "", metric).split("_")
    return " ".join(w.upper() if w in ("wfe", "wfi", "hvc", "cpu", "vm") else w for w in words)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def scale(metric: str, value: float) -> tuple[float, str]:
    if metric.endswith("_ns"):
        return next((time for time in TIMES if abs(value) >= time[0]), (1, " ns"))
    return 1, next((unit for end, unit in SUFFIXES.items() if metric.endswith(end)), "")


def quantity(metric: str, value: float) -> str:
    size, unit = scale(metric, value)
    return number(value / size) + unit


def spread(metric: str, values: list[float]) -> str:
    """The median and, if the values differ, their range."""
    if not values:
        return "n/a"
    middle = median(values)
    size, _ = scale(metric, middle)
    low, high = number(min(values) / size), number(max(values) / size)
    return quantity(metric, middle) + (f" ({low}–{high})" if low != high else "")
