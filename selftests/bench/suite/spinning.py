# SPDX-License-Identifier: GPL-2.0
"""Guests that wait in other ways than Linux's spinlocks do, mostly without a trap."""

from collections.abc import Iterator
from dataclasses import replace

from .model import MAINLINE, Case, Target

FAST_SPEED = 8
FAST_SWITCH_NS = 2000
WAITS = {"wfe": "WFE before its load", "yield": "YIELD", "isb": "ISB",
         "sched_yield": "sched_yield()"}


def layouts(name: str, text: str, command: str, metric: str, times: float) -> Iterator[Case]:
    """One VM and two, and the former on a faster host as well."""
    one = Case(f"spin-{name}-4on2", text, 2, ("--vcpus 4",), f"ask '{command}'",
               (Target(metric, high=times, against=("limit",)),
                Target(metric, low=1, against=MAINLINE, speedup=True)),
               metrics=(metric, "stats/sample_wait"), policies=(*MAINLINE, "ours", "limit"), reps=3)
    yield one
    yield replace(one, name=f"spin-{name}-fast", description=f"{one.name} on a faster host.",
                  speed=FAST_SPEED, switch_ns=FAST_SWITCH_NS)
    yield replace(one, name=f"spin-{name}-2x2on2", guests=("--vcpus 2",) * 2,
                  description=f"Two VMs of 2 vCPUs do as in {one.name}: the slower one.",
                  measure=f"slowest '{command}'")


SPINNING = (
    *layouts("openmp", "An OpenMP program with libgomp's default wait policy and a thread on each"
             " vCPU. They share 100,000 multiplications and meet at a barrier, 50 times.",
             "within 100 run_barriers 50 100000", "time_ns", 2),
    *(case for wait, text in WAITS.items() for case in layouts(
        f"ticket-{wait}", "A thread on each vCPU takes its part of 2,000 turns at a ticket lock in"
        f" user space, and waits with {text}.", f"within 100 bench-ticket 2000 {wait}",
        "time_ns", 2)),
    next(layouts("hotplug", "The guest takes a CPU down and brings it back twice, through"
                 " stop_machine(), while all its CPUs compute.", "run_hotplug 2", "time_ns", 1.2)),
)
