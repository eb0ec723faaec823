# SPDX-License-Identifier: GPL-2.0
"""The results of a survey, as one page of HTML and as JSON."""

import json
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from . import chart, report
from .model import Case, Result
from .units import label

STYLE = ("body { font: 14px sans-serif; margin: 2em } table { border-collapse: collapse }"
         " td, th { padding: 1px 8px; text-align: left; border-bottom: 1px solid #d8dee4 }")


@dataclass
class Survey:
    host: str
    # Their output, by line
    selftests: list[str] = field(default_factory=list)
    results: dict[Case, Result] = field(default_factory=dict)
    # Why each of these steps has no result, or a bad one
    missing: dict[str, str] = field(default_factory=dict)


def failed_tests(survey: Survey) -> list[str]:
    return [line for line in survey.selftests if line.removeprefix("# ").startswith("not ok ")]


def passed_tests(survey: Survey) -> int:
    return sum(line.startswith("# ok ") and "# SKIP" not in line for line in survey.selftests)


def tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def table(rows: report.Table) -> str:
    return "<table>" + "\n".join(
        "<tr>" + "".join(tag("td" if index else "th", cell) for cell in row) + "</tr>"
        for index, row in enumerate(rows)) + "</table>"


def html(survey: Survey) -> str:
    skipped = sum("# SKIP" in line for line in survey.selftests)
    parts = ['<!DOCTYPE html>\n<meta charset="utf-8">', tag("title", "kvm-wfx: results"),
             f"<style>{STYLE}</style>", tag("h1", "kvm-wfx: results"), tag("p", report.CAVEAT),
             *(tag("p", f"Missing: {name}: {reason}.") for name, reason in survey.missing.items()),
             chart.svg(survey.results), tag("h2", "The host"), tag("pre", survey.host),
             tag("h2", "Selftests"),
             tag("p", f"{passed_tests(survey)} cases passed, and {skipped} were skipped."),
             tag("pre", "\n".join(failed_tests(survey)))]
    for case, result in survey.results.items():
        samples = result["samples"]
        rows = report.comparison(case, samples) if case.guests else [
            ["cost", "time"], *([label(m), report.mean(samples, "mainline", m)] for m in case.metrics)]
        parts += [tag("h2", case.name), tag("p", report.describe(case)), table(rows)]
    return "\n".join(parts) + "\n"


def write(path: Path, survey: Survey) -> None:
    cases = {case.name: {"description": case.description, **result}
             for case, result in survey.results.items()}
    path.write_text(html(survey), encoding="utf-8")
    path.with_suffix(".json").write_text(json.dumps(
        {"note": report.CAVEAT, "host": survey.host, "missing": survey.missing, "cases": cases,
         "selftests": survey.selftests}, indent=1), encoding="utf-8")
