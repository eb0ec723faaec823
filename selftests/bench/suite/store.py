# SPDX-License-Identifier: GPL-2.0
"""Keeps results as JSON, with the tables and the chart that are made from it."""

import fcntl
import json
import os
import re
from pathlib import Path

from . import chart, report, sources
from .cases import CASES
from .model import BenchError, Result


def load(path: Path) -> dict[str, Result]:
    """The cases in a file that the suite still has. One without a commit is of another method."""
    try:
        cases = json.loads(path.read_text(encoding="utf-8"))["cases"]
        return {name: Result(samples=case["samples"], policies=case["policies"],
                             defaults=case["defaults"], seeds=case["seeds"],
                             minutes=case["minutes"], linux=case["linux"], commit=case["commit"],
                             inputs=case["inputs"])
                for name, case in cases.items() if name in CASES and "commit" in case}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BenchError(f"{path} is not a result of this benchmark ({error!r})") from error


def kept(path: Path) -> dict[str, Result]:
    return load(path) if path.exists() else {}


def write(path: Path, known: dict[str, Result], pages: bool, charts: bool) -> dict[str, Result]:
    """JSON with one repetition a line. It is replaced whole, so an interruption loses nothing."""
    results = {name: known[name] for name in CASES if name in known}
    text = json.dumps({"note": report.CAVEAT, "cases": results}, indent=1, ensure_ascii=False)
    text = re.sub(r"\{[^{}\[\]]*\}", lambda flat: " ".join(flat[0].split()), text) + "\n"
    path.with_suffix(".new").write_text(text, encoding="utf-8")
    path.with_suffix(".new").replace(path)
    if pages:
        path.with_suffix(".rst").write_text(report.rst(results), encoding="utf-8")
    if pages and charts:
        by_case = {CASES[name]: result for name, result in results.items()}
        path.with_suffix(".svg").write_text(chart.svg(by_case), encoding="utf-8")
    return results


def merge(path: Path, new: dict[str, Result], pages: bool = True) -> dict[str, Result]:
    """Replaces those cases in the JSON file, and remakes the .rst and the chart beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return write(path, kept(path) | new, pages, charts=True)
    finally:
        os.close(lock)


def without_counters(result: Result) -> Result:
    short = result.copy()
    short["samples"] = {policy: [{name: value for name, value in run.items()
                                  if not name.startswith("stats/")} for run in runs]
                        for policy, runs in result["samples"].items()}
    return short


def publish(path: Path, new: dict[str, Result], charts: bool) -> None:
    """As merge(), if all that the file would then hold is of one commit and one kernel."""
    results = kept(path) | {name: without_counters(result) for name, result in new.items()}
    origins: dict[str, list[str]] = {}
    for name, result in results.items():
        origins.setdefault(report.origin(result), []).append(name)
    if len(origins) > 1 or any(origin.startswith(sources.UNCOMMITTED) for origin in origins):
        raise BenchError("the manual takes results of one commit, and would have: " + "; ".join(
            f"{', '.join(names)} of {origin}" for origin, names in origins.items()))
    write(path, results, pages=True, charts=charts)
