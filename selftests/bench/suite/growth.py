# SPDX-License-Identifier: GPL-2.0
"""An SVG chart of the time over the limit's as a guest grows, with a panel for each load."""

import math
from dataclasses import dataclass
from statistics import median

from .chart import GRID, MUTED, OURS, WIDTH, box, page, text
from .hosts import GROWING, GROWTH_CPUS, VCPUS_A_CPU
from .model import Result, unfinished, values

TOP, BOTTOM, HEIGHT, MARGIN = 104, 304, 340, 56
COLOURS = {"mainline": "#c4570c", "ours": OURS}


@dataclass(frozen=True)
class Point:
    column: int
    times: list[float]
    # Most runs gave up, so the median is higher than this
    bound: bool


def points(results: dict[str, Result], names: tuple[str, ...], policy: str) -> list[Point]:
    found = []
    for column, name in enumerate(names):
        samples = results[name]["samples"] if name in results else {}
        times, limit = (values(samples, p, "time_ns") for p in (policy, "limit"))
        if times and limit:
            found.append(Point(column, [time / median(limit) for time in times],
                               2 * unfinished(samples, policy) > len(times)))
    return found


def panel(load: str, lines: dict[str, list[Point]], left: float, right: float,
          powers: range) -> list[str]:
    def x(column: int) -> float:
        return left + (right - left) * (column + 0.5) / len(GROWTH_CPUS)

    def y(ratio: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log2(ratio) - powers[0]) / (len(powers) - 1)

    parts = [text(left, TOP - 14, load, more='font-weight="bold"')]
    for tick in (2.0 ** power for power in powers):
        parts += [box(left, right, y(tick), 1, MUTED if tick == 1 else GRID),
                  text(left - 6, y(tick) + 4, f"{tick:g}×", MUTED, 'text-anchor="end"')]
    parts += [text(x(column), BOTTOM + 20, f"{VCPUS_A_CPU * cpus} vCPUs on {cpus}", MUTED,
                   'text-anchor="middle"') for column, cpus in enumerate(GROWTH_CPUS)]
    for policy, line in lines.items():
        colour = COLOURS[policy]
        path = " ".join(f"{x(p.column):.1f},{y(median(p.times)):.1f}" for p in line)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        for point in line:
            at, middle = x(point.column), median(point.times)
            high, low = y(max(point.times)), y(min(point.times))
            parts += [box(at, at, (high + low) / 2, round(low - high, 1), colour),
                      box(at - 3, at + 3, y(middle), 6, colour),
                      text(at - 6, y(middle) - 7, f"{'&gt;' * point.bound}{middle:.2f}×", colour,
                           'text-anchor="end"')]
    return parts


def svg(results: dict[str, Result]) -> str:
    panels = {load: {policy: points(results, tuple(case.name for case in cases), policy)
                     for policy in COLOURS} for load, cases in GROWING.items()}
    ratios = [1, 2] + [time for lines in panels.values() for line in lines.values()
                       for point in line for time in point.times]
    powers = range(math.floor(math.log2(min(ratios))), math.ceil(math.log2(max(ratios))) + 1)
    width = (WIDTH - 16) / len(panels)

    parts = [box(16, 36, 64, 2, COLOURS["mainline"]), text(42, 68, "mainline", MUTED),
             box(116, 136, 64, 2, OURS), text(142, 68, "module's defaults", MUTED)]
    for index, (load, lines) in enumerate(panels.items()):
        parts += panel(load, lines, index * width + MARGIN, (index + 1) * width, powers)
    return page("Time as a multiple of the limit's", "Emulated, by counted instructions. Median"
                " and range; lower is better. Log scale.", HEIGHT, parts)
