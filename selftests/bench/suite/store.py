# SPDX-License-Identifier: GPL-2.0
"""Keeps results as JSON, with the tables and the charts that are made from it."""

import fcntl
import json
import os
import re
from pathlib import Path

from . import chart, growth, report
from .cases import CASES
from .model import BenchError, Result


def load(path: Path) -> dict[str, Result]:
    """The cases in a file that the suite still has."""
    try:
        cases = json.loads(path.read_text(encoding="utf-8"))["cases"]
        return {name: Result(samples=case["samples"], policies=case["policies"],
                             defaults=case["defaults"], seeds=case["seeds"],
                             minutes=case["minutes"])
                for name, case in cases.items() if name in CASES}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BenchError(f"{path} is not a result of this benchmark ({error!r})") from error


def dump(results: dict[str, Result]) -> str:
    """JSON with one repetition a line."""
    heading, *rows = report.verdicts(results)
    text = json.dumps({"note": report.CAVEAT, "targets": [dict(zip(heading, r)) for r in rows],
                       "cases": results}, indent=1, ensure_ascii=False)
    return re.sub(r"\{[^{}\[\]]*\}", lambda flat: " ".join(flat[0].split()), text) + "\n"


def merge(path: Path, new: dict[str, Result], pages: bool = True,
          charts: bool = True) -> dict[str, Result]:
    """Replaces those cases in the JSON file, and remakes the .rst and the charts beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        known = (load(path) if path.exists() else {}) | new
        results = {name: known[name] for name in CASES if name in known}
        path.write_text(dump(results), encoding="utf-8")
        if pages:
            path.with_suffix(".rst").write_text(report.rst(results), encoding="utf-8")
        if pages and charts:
            path.with_suffix(".svg").write_text(chart.svg(results), encoding="utf-8")
            path.with_name(f"{path.stem}-growth.svg").write_text(growth.svg(results),
                                                                 encoding="utf-8")
    finally:
        os.close(lock)
    return results
