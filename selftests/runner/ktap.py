#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Prints a verdict for each individual case in a test's KTAP output.

usage: ktap.py NAME STATUS < output

Each line is "passed", "failed" or "skipped", then the case's name. Subtests are
indented (KUnit) or behind "# " (the kselftest runner). Whatever went wrong
without a case saying so is a failure of its own: a missing or unfulfilled plan,
a test program without cases, a parent or exit STATUS that failed by itself.
"""

import re
import sys
from typing import NamedTuple

RESULT = re.compile(r"(ok|not ok) \d+\b\s*(?:- )?([^#]*)(?:#\s*(.*))?")
PLAN = re.compile(r"1\.\.(\d+)\s*(#\s*SKIP)?", re.IGNORECASE)
KSFT_SKIP = 4


class Case(NamedTuple):
    verdict: str
    name: str


def any_failed(cases: list[Case]) -> bool:
    return any(case.verdict == "failed" for case in cases)


def conclude(result: re.Match[str], parent: str, nested: list[str]) -> list[Case]:
    """The cases that one result line stands for."""
    title, directive = result[2].strip(), result[3] or ""
    name = f"{parent}/{title}"
    is_program = title.startswith("selftests: ")
    cases = parse(nested, name, needs_plan=is_program)

    if result[1] == "not ok":
        return cases if any_failed(cases) else [*cases, Case("failed", f"{name} {directive}")]
    if cases:
        return cases
    if directive.upper().startswith("SKIP"):
        return [Case("skipped", name)]
    if is_program:
        return [Case("failed", f"{name} (no results)")]
    return [Case("passed", name)]


def parse(lines: list[str], name: str, needs_plan: bool) -> list[Case]:
    """Parses one level, which may hold several documents in a row."""
    cases: list[Case] = []
    nested: list[str] = []
    plans: list[int] = []
    results = 0

    for line in lines:
        if result := RESULT.match(line):
            cases += conclude(result, name, nested)
            nested = []
            results += 1
        elif plan := PLAN.match(line):
            plans.append(int(plan[1]))
            if plan[2]:
                cases.append(Case("skipped", name))
        elif line.startswith("Bail out!"):
            cases.append(Case("failed", f"{name} ({line})"))
        elif line.startswith(("    ", "# ")):
            nested.append(line[2:] if line[0] == "#" else line[4:])

    if plans and sum(plans) != results:
        cases += parse(nested, name, needs_plan=False)
        cases.append(Case("failed", f"{name} ({results} of {sum(plans)} planned results)"))
    elif results and needs_plan and not plans:
        cases.append(Case("failed", f"{name} (no plan)"))
    return cases


def main() -> None:
    if len(sys.argv) != 3 or not sys.argv[2].isdigit():
        sys.exit("usage: ktap.py NAME STATUS < output")
    name, status = sys.argv[1], int(sys.argv[2])
    lines = sys.stdin.buffer.read().decode(errors="replace").splitlines()
    cases = parse(lines, name, needs_plan=True)

    if not cases:
        cases.append(Case("failed", f"{name} (no results, exit status {status})"))
    all_skipped = status == KSFT_SKIP and all(case.verdict == "skipped" for case in cases)
    if status and not all_skipped and not any_failed(cases):
        cases.append(Case("failed", f"{name} (exit status {status})"))
    for case in cases:
        print(case.verdict, case.name.strip())


if __name__ == "__main__":
    main()
