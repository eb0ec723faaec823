# SPDX-License-Identifier: GPL-2.0
"""An SVG chart of the loads' rates: how many times as fast as mainline, on a log scale."""

import math

from .cases import NO_WORSE
from .model import BUNDLE, HOMES, Case, Result
from .ratios import Ratio, gain
from .units import number

WIDTH, LEFT, RIGHT, TOP, ROW = 820, 310, 750, 84, 18
INK, MUTED, GRID, OURS = "#1f2328", "#59636e", "#d8dee4", "#1f6fb4"
MARKS = {"tuned": ("tuned mainline", "#c4570c"), HOMES: ("with homes", "#1a9c58"),
         "limit": ("the limit", INK)}


def rows(results: dict[Case, Result]) -> dict[str, dict[str, Ratio]]:
    """The gains of each load that waits, by policy."""
    found = {}
    for case in (case for case in results if case not in NO_WORSE):
        loads = [load for load in case.loads if load != "compute"]
        for load in loads:
            gains = {policy: ratio for policy in ("ours", *MARKS)
                     if (ratio := gain(results[case]["samples"], f"{load}/rate_per_s", policy,
                                       "mainline")) and 0 < ratio.value < math.inf}
            if "ours" in gains:
                found[f"{case.name}: {load}" if len(loads) > 1 else case.name] = gains
    return found


def text(x: float, y: float, words: str, fill: str = INK, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{fill}" {more}>{words}</text>'


def box(x1: float, x2: float, y: float, height: float, fill: str) -> str:
    """A rectangle from x1 to x2, at least a pixel wide and centred on y."""
    width = max(abs(x2 - x1), 1)
    return (f'<rect x="{(x1 + x2 - width) / 2:.1f}" y="{y - height / 2:.1f}" width="{width:.1f}"'
            f' height="{height}" fill="{fill}"/>')


def mark(x: float, y: float, fill: str) -> str:
    return box(x - 1.5, x + 1.5, y, 14, fill)


def svg(results: dict[Case, Result]) -> str:
    data = rows(results)
    points = [1, 2] + [ratio.value for gains in data.values() for ratio in gains.values()]
    low, high = math.log2(min(points)) - 0.15, math.log2(max(points)) + 0.15
    bottom = TOP + ROW * len(data)
    height = bottom + 32

    def x(speed: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(speed) - low) / (high - low)

    parts = [
        "<!-- SPDX-License-Identifier: GPL-2.0 -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">',
        box(0, WIDTH, height / 2, height, "#fff"),
        text(16, 24, "Times as fast as mainline", more='font-size="16" font-weight="bold"'),
        text(16, 43, "Emulated, by counted instructions. " * (not BUNDLE) + "Log scale.", MUTED),
        box(16, 36, 64, 10, OURS), text(42, 68, "the module's defaults", MUTED)]
    for index, (words, fill) in enumerate(MARKS.values()):
        parts += [mark(196 + 130 * index, 64, fill), text(206 + 130 * index, 68, words, MUTED)]
    for power in range(math.ceil(low), math.floor(high) + 1):
        tick = 2.0 ** power
        parts += [box(x(tick), x(tick), (TOP + bottom) / 2, bottom - TOP, GRID if power else MUTED),
                  text(x(tick), bottom + 18, f"{tick:g}", MUTED, 'text-anchor="middle"')]
    for index, (name, gains) in enumerate(data.items()):
        y = TOP + ROW * (index + 0.5)
        parts += [text(LEFT - 12, y + 4, name, more='text-anchor="end"'),
                  box(x(1), x(gains["ours"].value), y, 10, OURS),
                  *(mark(x(gains[policy].value), y, fill)
                    for policy, (_, fill) in MARKS.items() if policy in gains),
                  text(WIDTH - 16, y + 4, f"{number(gains['ours'].value)}×",
                       more='text-anchor="end"')]
    return "\n".join([*parts, "</svg>\n"])
