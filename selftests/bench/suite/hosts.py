# SPDX-License-Identifier: GPL-2.0
"""Cases that are nearer to real hosts: large guests, several VMs, fast CPUs and dear switches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median

from .model import MAINLINE, Case, Target
from .no_worse import no_loss

# Instructions a nanosecond for each CPU
CPU_SPEED = 2
SWITCH_NS = 2000
PATIENCE_MS = 100
GROWTH_CPUS = (2, 4, 8)
VCPUS_A_CPU = 8


@dataclass(frozen=True)
class Load:
    """A command that takes an amount of work, and prints its time."""

    name: str
    command: str
    text: str
    # The program that it runs, without end
    endless: str = ""
    # Its work grows with the vCPUs, so a guest with fewer of them is no limit
    needs_vcpus: bool = False

    def of(self, amount: int) -> str:
        return f"within {PATIENCE_MS} {self.command} {amount}"


SPINLOCK = Load("spinlock", "bench-spinlock dup", "{:,} calls of dup() and close(), which take one"
                " hot spinlock, in equal parts on all vCPUs", "bench-spinlock dup 2000000000")
HACKBENCH = Load("hackbench", "run_hackbench", "hackbench -g 1 -l {}", "hackbench -g 1 -l 1000000")
IPIS = Load("ipis", "bench-membarrier", "{:,} synchronous IPIs to vCPUs that are busy in user mode",
            "bench-membarrier 2000000000", needs_vcpus=True)
FORKS = Load("forks", "run_forks", "a shell on each vCPU, starting its part of {:,} short programs")
MMAP = Load("mmap", "bench-mmap", "{:,} rounds of mmap() and munmap() in one process, in equal"
            " parts on all vCPUs")
# For a guest of 4 vCPUs that shares 4 CPUs
SHARED_LOADS = ((SPINLOCK, 24000), (HACKBENCH, 40), (IPIS, 1000))


def near_limit(times: float) -> Target:
    return Target("time_ns", high=times, against=("limit",), summary=max, baseline_summary=median)


def case(name: str, text: str, cpus: int, guests: tuple[str, ...], measure: str,
         *targets: Target) -> Case:
    return Case(name, text, cpus, guests, measure, targets, policies=(*MAINLINE, "ours", "limit"),
                speed=CPU_SPEED * cpus, switch_ns=SWITCH_NS)


def large(load: Load, amount: int, vcpus: int, cpus: int, *targets: Target) -> Case:
    return case(f"large-{load.name}-{vcpus}on{cpus}", f"The work is {load.text.format(amount)}.",
                cpus, (f"--vcpus {vcpus}",), f"ask '{load.of(amount)}'", *targets)


def alone(shared: Case, load: Load, amount: int) -> Case:
    """As a limit: the guest has all CPUs to itself, and as much more work as it has more CPU."""
    return replace(shared, guests=("--vcpus 4 --pin",), setup="",
                   measure=f"ask '{load.of(amount * len(shared.guests))}'")


def several(load: Load, amount: int, vms: int) -> Case:
    shared = case(f"vms-{load.name}-{vms}x4on4", f"{vms} VMs work at once: the time of the slowest."
                  f" The work of each is {load.text.format(amount)}.", 4, ("--vcpus 4",) * vms,
                  f"slowest '{load.of(amount)}'", near_limit(1.25))
    shared = replace(shared, setup="cgroup_for_each_vm")
    return replace(shared, limit=alone(shared, load, amount)) if load.needs_vcpus else shared


def beside(load: Load, amount: int, pinned: bool) -> Case:
    shared = case(f"beside-{load.name}-{'pinned' if pinned else 'floating'}",
                  f"Two VMs of 4 vCPUs on 4 CPUs{', both pinned 1:1' if pinned else ''}. The"
                  f" neighbour only computes, and the other's work is {load.text.format(amount)}."
                  " The neighbour's share is over a further 60 ms of such work.",
                  4, ("--vcpus 4" + " --pin" * pinned,) * 2,
                  f"beside_guest '{load.of(amount)}' {load.endless}",
                  near_limit(1.5), Target("neighbour_share_pct", low=47, summary=min),
                  Target("neighbour_share_pct", high=53, summary=max))
    shared = replace(shared, setup="cgroup_for_each_vm; last_guest_computes", reps=3,
                     metrics=("time_ns", "neighbour_share_pct", "stats/wfe_exits"))
    return replace(shared, limit=alone(shared, load, amount) if load.needs_vcpus
                   else replace(shared, guests=("--vcpus 2",) * 2,
                                measure=f"ask_one 1 '{load.of(amount)}'"))


def on_other_machines(headline: Case) -> Iterator[Case]:
    """A case that has only to do no harm, on slow and fast CPUs and at three costs of a switch."""
    target = no_loss(headline.metrics[0])
    limit = ("limit",) if "limit" in headline.policies else ()
    for speed in (0.5, 4):
        patience_ms = round(PATIENCE_MS * CPU_SPEED / speed)
        measure = headline.measure.replace("ask 'bench-", f"ask 'within {patience_ms} bench-")
        for switch_us in (0, 2, 20):
            yield replace(headline, name=f"machine-{headline.name}-{speed}-{switch_us}us",
                          description=f"{headline.name} on another machine.", headline=False,
                          targets=(target,), policies=(*MAINLINE, "ours", *limit), seeds=(1,),
                          measure=measure, speed=speed * headline.cpus, switch_ns=1000 * switch_us)


FASTER = Target("time_ns", low=1.5, against=MAINLINE, speedup=True, summary=max,
                baseline_summary=median)
GROWING = {load.name: tuple(large(load, amount, VCPUS_A_CPU * cpus, cpus, near_limit(2))
                            for cpus in GROWTH_CPUS)
           for load, amount in ((SPINLOCK, 48000), (HACKBENCH, 100))}
HOSTS = (
    *(case for cases in GROWING.values() for case in cases),
    large(FORKS, 96, 16, 4, FASTER),
    large(MMAP, 3200, 16, 4, FASTER),
    *(several(load, amount, vms) for load, amount in SHARED_LOADS for vms in (2, 4)),
    *(beside(load, amount, pinned) for load, amount in SHARED_LOADS for pinned in (False, True)),
)
