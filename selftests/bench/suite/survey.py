# SPDX-License-Identifier: GPL-2.0
"""A first run on this machine: checks it, measures what the rig only assumes, runs the selftests,
and runs the applications at 2:1 and 4:1. Writes kvm-wfx-results.html and .json in the bundle.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from . import page, policies, rig
from .applications import APPLICATION_CASES
from .cases import COSTS
from .model import HOMES, TOP, BenchError, Case, Guest
from .page import Survey
from .run import positive

RESULTS = TOP.parent / "kvm-wfx-results.html"
POLICIES = ("mainline", "tuned", "ours", HOMES, "limit")
# A GICv2 has no more, and the servers have as many clients.
MAX_VCPUS = 8
WINDOW_MS = 500
# For the guard to put the machine back
RESERVE_S = 20
# A step has at least so long, if that is left.
STEP_S = 300
TRIAL_CASES = ("beside-redis", "fleet-mixed")
TRIAL_TESTS = ("-t", "kvm_wfx:cap_test", "-t", "kvm_wfx:trap_test")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="survey", description=__doc__)
    add = parser.add_argument
    add("--cpus", type=positive, metavar="N", default=len(os.sched_getaffinity(0)),
        help="use CPUs 0 to N-1, at least two (default: all)")
    add("--minutes", type=positive, metavar="N", default=30,
        help="leave out what does not fit into so many (default: 30)")
    add("--trial", action="store_true", help="only a little of each step, to see that it works")
    return parser.parse_args()


def scaled(case: Case, cpus: int, trial: bool) -> Case:
    """The case's VMs for each MAX_VCPUS CPUs, so that its overcommit stays the same."""
    copies = math.ceil(cpus / MAX_VCPUS)
    vcpus = cpus // copies
    guests = tuple(Guest(vcpus, guest.load) for guest in case.guests) * copies
    return replace(case, cpus=vcpus * copies, guests=guests, reps=1 if trial else 3,
                   measure=case.measure if trial else f"window {WINDOW_MS}",
                   description=f"{len(case.guests)}:1, with {len(guests)} VMs of {vcpus} vCPUs on"
                   f" {vcpus * copies} CPUs.")


def applications(cpus: int, trial: bool) -> list[Case]:
    """If time is short, the headline cases and one fleet should have run."""
    cases = [case for case in APPLICATION_CASES
             if not case.quota and (not trial or case.name in TRIAL_CASES)]
    cases.sort(key=lambda case: (case.name not in TRIAL_CASES, not case.headline))
    return [scaled(case, cpus, trial) for case in cases]


def check_memory(cases: list[Case]) -> None:
    found = re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text(encoding="ascii"))
    needed = rig.GUEST_MB * max(len(case.guests) for case in cases)
    if found and int(found[1]) // 1024 < needed:
        raise BenchError(f"the guests need {needed} MB, and {int(found[1]) // 1024} are available;"
                         " give fewer --cpus")


def describe_host(cpus: int) -> str:
    script = """modprobe kvm_wfx || exit
        wfxctl doctor | grep -E '^(kernel|parts|missing|KVM mode|GIC|preemption|parameters|note):'
        wfxctl --version
        echo "CPUs, by MIDR:"; cat /sys/devices/system/cpu/cpu*/regs/*/midr_el1 | sort | uniq -c"""
    done = subprocess.run([TOP / "enter", str(cpus), "sh", "-c", script], stdout=subprocess.PIPE,
                          text=True, errors="replace", check=False)
    if done.returncode:
        raise BenchError("this host is not ready")
    return f"{done.stdout}Pages of {os.sysconf('SC_PAGESIZE') // 1024} kB; {cpus} CPUs were used."


def run_selftests(survey: Survey, cpus: int, trial: bool) -> None:
    command = [str(TOP / "enter"), str(cpus), "/selftests/run_kselftest.sh", *TRIAL_TESTS * trial]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          errors="replace") as tests:
        for line in tests.stdout or ():
            survey.selftests.append(line.rstrip())
            if line.startswith(("ok ", "not ok ")):
                sys.stderr.write(line)
    if tests.returncode or page.failed_tests(survey) or not page.passed_tests(survey):
        raise BenchError("not all have passed")


def run_case(survey: Survey, case: Case, names: tuple[str, ...]) -> None:
    chosen = dict(policies.parse(name, case) for name in names)
    boots = []
    for part in rig.by_boot(case, chosen):
        boots.append(rig.measure(case, part, case.reps, 1))
        survey.results[case] = rig.pool(boots)


def main() -> int:
    args = arguments()
    if args.cpus < 2:
        raise BenchError("this takes at least two CPUs")
    start = time.time()
    end = start + 60 * args.minutes - RESERVE_S
    cases = applications(args.cpus, args.trial)
    check_memory(cases)
    survey = Survey(describe_host(args.cpus))
    print(survey.host, file=sys.stderr)
    tunable = Path("/sys/kernel/debug/sched/base_slice_ns").exists()
    names = tuple(name for name in POLICIES if tunable or name != "tuned")

    steps: list[Case | None] = [replace(COSTS, cpus=args.cpus), None, *cases]
    survey.missing = {case.name if case else "selftests": "did not run" for case in steps}
    for number, case in enumerate(steps, 1):
        name, now = case.name if case else "selftests", time.time()
        print(f"[{number}/{len(steps)}, {(now - start) / 60:.0f} min] {name}", file=sys.stderr)
        # No step that hangs takes the time of all the others.
        deadline = min(end, now + max((end - now) / 2, STEP_S))
        os.environ["KVM_WFX_DEADLINE"] = str(int(deadline))
        try:
            if case:
                run_case(survey, case, names if case.guests else ("mainline",))
            else:
                run_selftests(survey, args.cpus, args.trial)
            del survey.missing[name]
        except BenchError as error:
            survey.missing[name] = "ran out of time" if time.time() >= deadline - 1 else str(error)
        page.write(RESULTS, survey)

    for name, reason in survey.missing.items():
        print(f"bench: {name}: {reason}", file=sys.stderr)
    print(f"Results: {RESULTS} and {RESULTS.with_suffix('.json').name}")
    return 1 if survey.missing else 0
