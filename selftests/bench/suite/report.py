# SPDX-License-Identifier: GPL-2.0
"""Results as tables, in plain text and in reStructuredText."""

import textwrap
from statistics import fmean

from .cases import GROUPS
from .loads import LOADS
from .model import BUNDLE, COLUMNS, HOMES, Case, Result, Samples, values
from .ratios import gain, is_loss
from .units import label, quantity, with_error

Table = list[list[str]]

EMULATED = ("All figures are emulated: time is counted instructions, with no caches, pipeline or"
            " hardware cost of an exception. They rank policies by the work done and do not"
            " predict times on hardware.")
NATIVE = "All figures were taken on the machine itself, by its clock."
KIND, CAVEAT = ("native", NATIVE) if BUNDLE else ("emulated", EMULATED)
BASELINES = ("mainline", "tuned", "limit", "control")
# Policies that are not ours, and so cannot lose
OTHERS = (*BASELINES, "trap", "notrap", "stock")


def describe(case: Case) -> str:
    return case.description + (f" Loads: {', '.join(case.loads)}." if case.loads else "")


def mean(samples: Samples, policy: str, metric: str) -> str:
    runs = values(samples, policy, metric)
    return quantity(metric, fmean(runs)) if runs else "n/a"


def ratio(case: Case, samples: Samples, metric: str, policy: str, baseline: str) -> str:
    found = gain(samples, metric, policy, baseline)
    lost = baseline == "mainline" and is_loss(case, samples, metric, policy)
    return with_error(found) + " loss" * lost if found else "n/a"


def comparison(case: Case, samples: Samples) -> Table:
    """A row for each metric: the columns' means, then ours against each baseline."""
    shown = [policy for policy in ("mainline", "tuned", "ours", HOMES, "limit") if policy in samples]
    baselines = [name for name in BASELINES if name in samples and "ours" in samples]
    order = [*case.loads, *(metric.partition("/")[0] for metric in case.more)]
    metrics = sorted(case.metrics + case.shares, key=lambda m: order.index(m.partition("/")[0]))
    return [["metric", *shown, *(f"vs {name}" for name in baselines),
             *["homes vs ours"] * (HOMES in samples)]] + [
        [label(metric), *(mean(samples, policy, metric) for policy in shown),
         *(ratio(case, samples, metric, "ours", name) if metric in case.metrics else ""
           for name in baselines),
         *[ratio(case, samples, metric, HOMES, "ours") if metric in case.metrics else ""]
         * (HOMES in samples)] for metric in metrics if shown]


def extras(case: Case, samples: Samples) -> Table:
    """A row for each metric of each policy that has no column."""
    return [["policy", "metric", "mean", "vs mainline", "vs ours"]] + [
        [policy, label(metric), mean(samples, policy, metric),
         *(with_error(found) if (found := gain(samples, metric, policy, name)) else "n/a"
           for name in ("mainline", "ours"))]
        for policy in samples if policy not in (*COLUMNS, HOMES) for metric in case.metrics]


def counters(samples: Samples) -> Table:
    """The mean of every counter that moved."""
    moved = {name for runs in samples.values() for run in runs for name in run
             if name.startswith("stats/") and run[name]}
    return [["counter", *samples]] + [
        [name.removeprefix("stats/"), *(mean(samples, policy, name) for policy in samples)]
        for name in sorted(moved)]


def losses(case: Case, samples: Samples, policies: list[str]) -> list[str]:
    return [f"{case.name}: {policy}: {label(metric)} "
            + ratio(case, samples, metric, policy, "mainline")
            for policy in policies if policy not in OTHERS
            for metric in case.metrics if is_loss(case, samples, metric, policy)]


def method(result: Result) -> str:
    count = min(map(len, result["samples"].values()))
    return (f"mean of {count}" if count > 1 else "one run") + \
        f", seed {', '.join(map(str, result['seeds']))}"


def origin(result: Result) -> str:
    return f"{result['commit']} on Linux {result['linux']}"


def plain(table: Table, rule: str = "") -> str:
    """Aligned columns; with a rule, a simple table of reStructuredText."""
    widths = [max(map(len, column)) for column in zip(*table)]
    border = [[rule * width for width in widths]] if rule else []
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n"
                   for row in border + table[:1] + border + table[1:] + border)


def case_text(case: Case, result: Result, with_counters: bool) -> str:
    samples = result["samples"]
    tables = [comparison(case, samples), extras(case, samples)]
    tables += [counters(samples)] if with_counters else []
    return f"{case.name}: {KIND}, {method(result)}, {result['minutes']} min\n" + "\n".join(
        textwrap.indent(plain(table), "  ") for table in tables if len(table) > 1)


def paragraph(text: str) -> str:
    return textwrap.fill(text, 80, break_on_hyphens=False) + "\n"


def rst(results: dict[str, Result]) -> str:
    """For inclusion in a page: rubrics, so that it fits under any heading."""
    origins = sorted(set(map(origin, results.values())))
    parts = [".. SPDX-License-Identifier: GPL-2.0\n"
             ".. Generated by selftests/bench/run from the JSON file of the same name.\n",
             paragraph(f"{CAVEAT} They are of {', and '.join(origins)}.")]
    loads: dict[str, None] = {}
    for title, cases in GROUPS.items():
        measured = [case for case in cases if case.name in results]
        parts += [f".. rubric:: {title}\n"] if measured else []
        for case in measured:
            result = results[case.name]
            parts.append(paragraph(f"**{case.name}.** {case.description}"
                                   f" ({method(result).capitalize()}.)"))
            tables = comparison(case, result["samples"]), extras(case, result["samples"])
            parts += [plain(table, "=") for table in tables if len(table) > 1]
            loads |= dict.fromkeys(case.loads)
    if loads:
        parts += [".. rubric:: What the rates count\n",
                  plain([["load", "counted"], *([name, LOADS[name].text] for name in loads)], "=")]
    return "\n".join(parts)
