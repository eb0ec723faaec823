# SPDX-License-Identifier: GPL-2.0
"""The cases with applications. Each VM has a cgroup, and none is larger than the host."""

from dataclasses import replace

from .loads import APPLICATIONS
from .model import ERRATIC, HOMES, WINDOW_MS, Case, Guest

BESIDE = "Two VMs of 4 vCPUs on 4 CPUs, of which one only computes."
IN_CGROUPS = "cgroup_for_each_vm"
# Two periods of cpu.max, and enough runs of a compiler to count
LONG_WINDOW = f"window {2 * WINDOW_MS}"
HEADLINE = ("postgresql", "redis", "nginx", "dbench", "rocksdb", "libgomp")


def competing(name: str, text: str, cpus: int, vcpus: int, *loads: str) -> Case:
    return Case(name, text, cpus, tuple(Guest(vcpus, load) for load in loads),
                LONG_WINDOW if "build" in loads else Case.measure, setup=IN_CGROUPS, seeds=ERRATIC)


def beside(load: str) -> Case:
    return replace(competing(f"beside-{load}", BESIDE, 4, 4, load, "compute"),
                   headline=load in HEADLINE)


def fleet(name: str, *loads: str) -> Case:
    return replace(competing(f"fleet-{name}", "Four VMs of 4 vCPUs on 4 CPUs.", 4, 4, *loads),
                   reps=4)


LAYOUTS = (
    *map(beside, APPLICATIONS),
    # The servers' percentiles scatter most.
    replace(fleet("web", "nginx", "redis", "postgresql", "vips"), reps=5, seeds=(1, 2, 3)),
    fleet("batch", "build", "dbench", "openblas", "libgomp"),
    fleet("mixed", "rocksdb", "libomp", "redis", "dbench"),
    replace(competing("small-vms", "Ten VMs of 2 vCPUs on 5 CPUs, each under a cpu.max of one CPU.",
                      5, 2, *APPLICATIONS), setup="", quota=1, reps=3),
)
APPLICATION_CASES = tuple(replace(case, extra=(HOMES,)) for case in LAYOUTS)
