# SPDX-License-Identifier: GPL-2.0
"""A case for a program of the user's."""

import shlex
from pathlib import Path

from .model import MAINLINE, BenchError, Case, Result, Target

VCPUS = 4
CPUS = 2
MEMORY_MB = 512


def case_for(program: Path, arguments: str, vcpus: int, cpus: int) -> Case:
    """The limit runs the same command, so it has the same work unless that follows the CPUs."""
    if not program.is_file():
        raise BenchError(f"the program '{program}' is not a file")
    try:
        words = shlex.split(arguments)
    except ValueError as error:
        raise BenchError(f"the program's arguments: {error}") from error
    command = shlex.join(["run_program", f"/programs/{program.name}", *words])
    if "\n" in command:
        raise BenchError("the program's name and arguments cannot hold a newline")
    return Case(f"program-{vcpus}on{cpus}", shlex.join([program.name, *words]), cpus,
                (f"--vcpus {vcpus} --memory {MEMORY_MB}",), shlex.join(["ask", command]),
                metrics=("time_ns", "stats/wfe_exits"), program=program.absolute(),
                policies=(*MAINLINE, "ours", *(["limit"] if vcpus > cpus else [])))


def ratios(result: Result) -> str:
    """Of the medians."""
    samples = result["samples"]
    speed = Target("time_ns", against=MAINLINE, speedup=True)
    return "".join(f"{policy} is {figure:.2f} times as fast as mainline\n" for policy in samples
                   if policy not in MAINLINE and (figure := speed.figure(samples, policy)))
