# SPDX-License-Identifier: GPL-2.0
"""Runs hackbench in a guest of 4 vCPUs on 2 CPUs, before and after a live change of policy."""

import argparse
import textwrap
from statistics import median

from . import report, rig
from .cases import CASES
from .model import values
from .policies import OURS

REPS = 2


def main() -> int:
    argparse.ArgumentParser(prog="selftests/bench/demo", description=__doc__).parse_args()
    case = CASES["hackbench-4on2"]
    result = rig.boot(case, [
        "echo say Booting a Linux guest of 4 vCPUs on 2 host CPUs, under unmodified QEMU.",
        *rig.prepare(case, module=False),
        "ask 'run_hackbench 10' >/dev/null",
        f"echo say Running hackbench -g 1 -l 100 in the guest, {REPS} times, without the module.",
        *[f"sample mainline {case.measure}"] * REPS,
        "echo say Loading kvm_wfx. The running VM keeps the settings of mainline:",
        "load_module",
        "show_policy",
        "echo say Switching the running VM to the defaults of the module:",
        f"verbose=1; {rig.switch_to(OURS)}",
        "show_policy",
        "echo say Running hackbench again.",
        *[f"sample ours {case.measure}"] * REPS,
    ], seed=1)
    mainline, ours = (median(values(result["samples"], policy, "time_ns"))
                      for policy in ("mainline", "ours"))
    print(f"\n{report.plain(report.figures(case, result))}")
    print(f"ours is {mainline / ours:.2f} times as fast as mainline.")
    print(textwrap.fill(report.CAVEAT, 80))
    return 0
