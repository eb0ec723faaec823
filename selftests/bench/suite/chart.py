# SPDX-License-Identifier: GPL-2.0
"""An SVG chart of every speed target: how many times as fast as mainline, on a log scale."""

import math
from dataclasses import dataclass
from statistics import median

from .cases import CASES, MACHINES
from .model import Result, unfinished, values
from .no_worse import NO_WORSE

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 220, 680, 84, 24
INK, MUTED, GRID, OURS, OTHER = "#1f2328", "#59636e", "#d8dee4", "#1f6fb4", "#9dc1e0"


@dataclass(frozen=True)
class Row:
    name: str
    ours: bool
    speeds: list[float]
    middle: float
    mainline: list[float]
    target: float | None
    # Mainline gave up, so the speeds are higher than this
    bound: bool


def rows(results: dict[str, Result]) -> list[Row]:
    """A row for each policy with a speed target, against the baseline of the case's first."""
    found = []
    for name, result in results.items():
        samples = result["samples"]
        targets = [t for t in CASES[name].targets
                   if t.speedup and CASES[name] not in NO_WORSE + MACHINES]
        if not targets or not (baseline := targets[0].baseline(samples)):
            continue
        metric = targets[0].metric
        base = values(samples, baseline, metric)
        labels = {"ours": name, "pv": "with pv", "pending": "with yield=pending",
                  "ipi": "with yield=ipi", "limit": "the limit"}
        for policy in (p for p in labels if p in samples):
            times = values(samples, policy, metric)
            found.append(Row(labels[policy], policy == "ours",
                             [median(base) / time for time in times], median(base) / median(times),
                             [median(base) / time for time in base],
                             next((t.low for t in targets
                                   if t.policy == policy and baseline in t.against), None),
                             unfinished(samples, baseline) > 0))
    return found


def text(x: float, y: float, words: str, fill: str = INK, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{fill}" {more}>{words}</text>'


def box(x1: float, x2: float, y: float, height: float, fill: str) -> str:
    """A rectangle from x1 to x2, at least a pixel wide and centred on y."""
    width = max(abs(x2 - x1), 1)
    return (f'<rect x="{(x1 + x2 - width) / 2:.1f}" y="{y - height / 2:.1f}" width="{width:.1f}"'
            f' height="{height}" fill="{fill}"/>')


def marker(x: float, y: float) -> str:
    return f'<path d="M{x:.1f} {y - 4:.1f}l-4 -7h8z" fill="#c4570c"/>'


def legend(y: float) -> list[str]:
    return [box(16, 36, y, 10, OURS), text(42, y + 4, "module's defaults, median", MUTED),
            box(226, 246, y, 1.5, INK), text(252, y + 4, "range", MUTED),
            box(316, 336, y, 16, GRID), text(342, y + 4, "mainline's range", MUTED),
            marker(476, y + 8), text(486, y + 4, "target", MUTED)]


def page(title: str, subtitle: str, height: int, parts: list[str]) -> str:
    return "\n".join([
        "<!-- SPDX-License-Identifier: GPL-2.0 -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">',
        box(0, WIDTH, height / 2, height, "#fff"),
        text(16, 24, title, more='font-size="16" font-weight="bold"'),
        text(16, 43, subtitle, MUTED), *parts, "</svg>\n"])


def svg(results: dict[str, Result]) -> str:
    data = rows(results)
    points = [1, 2] + [p for row in data for p in (*row.speeds, *row.mainline, row.target or 1)]
    low, high = math.log2(min(points)) - 0.15, math.log2(max(points)) + 0.15
    bottom = TOP + ROW * len(data)

    def x(speed: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(speed) - low) / (high - low)

    parts = legend(64)
    for power in range(math.ceil(low), math.floor(high) + 1):
        tick = 2.0 ** power
        parts += [box(x(tick), x(tick), (TOP + bottom) / 2, bottom - TOP, GRID if power else MUTED),
                  text(x(tick), bottom + 18, f"{tick:g}×", MUTED, 'text-anchor="middle"')]
    for index, row in enumerate(data):
        y = TOP + ROW * (index + 0.5)
        parts += [text(LEFT - 12, y + 4, row.name, INK if row.ours else MUTED,
                       'text-anchor="end"'),
                  box(x(min(row.mainline)), x(max(row.mainline)), y, 16, GRID),
                  box(x(1), x(row.middle), y, 10, OURS if row.ours else OTHER),
                  box(x(min(row.speeds)), x(max(row.speeds)), y, 1.5, INK),
                  text(WIDTH - 16, y + 4, f"{'&gt;' * row.bound}{row.middle:.2f}×",
                       more='text-anchor="end"')]
        if row.target:
            parts.append(marker(x(row.target), y))
    return page("Times as fast as mainline", "Emulated, by counted instructions; against the kernel"
                " without the module. Log scale.", bottom + 32, parts)
