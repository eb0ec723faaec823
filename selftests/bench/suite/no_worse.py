# SPDX-License-Identifier: GPL-2.0
"""The cases in which the defaults only have to do no harm, to the guest or to its neighbour."""

from dataclasses import dataclass, replace
from statistics import fmean

from .model import MAINLINE, VHOST, Case, Target

FLOOR = 0.97
# The seeds of a case in which one boot differs from another by more than the policies do
ERRATIC = (1, 2, 3)
# An IPI between running vCPUs takes a whole number of turns, so one length can hide or magnify a cost
TURNS = (4, 3, 5)
MORE_IS_BETTER = ("rate_per_s", "neighbour_work_pct", "steal_accuracy_pct")


@dataclass(frozen=True)
class Load:
    """Fixed work for a guest, whose time is the metric NAME_ns."""

    name: str
    command: str
    text: str


def hackbench(loops: int) -> Load:
    return Load("hackbench", f"run_hackbench {loops}", f"hackbench -g 1 -l {loops}")


def spinlock(calls: int) -> Load:
    return Load("spinlock", f"bench-spinlock getrlimit {calls}",
                f"{calls:,} calls that take one hot spinlock")


def ipis(calls: int) -> Load:
    return Load("membarrier", f"bench-membarrier {calls}", f"{calls:,} synchronous IPIs")


def cut_short(load: Load, ms: int) -> Load:
    return replace(load, command=f"within {ms} {load.command}",
                   text=f"{load.text}, which count as done after {ms} ms")


def no_loss(metric: str) -> Target:
    """It takes the mean, in which a rare bad run counts."""
    return Target(metric, low=FLOOR, against=MAINLINE, summary=fmean,
                  speedup=metric not in MORE_IS_BETTER)


def case(name: str, text: str, cpus: int, guests: tuple[str, ...], measure: str,
         metrics: tuple[str, ...], reps: int, setup: str = "", shown: tuple[str, ...] = ()) -> Case:
    """Each of `metrics` has a target."""
    return Case(f"no-worse-{name}", text, cpus, guests, measure, tuple(map(no_loss, metrics)),
                metrics=metrics + shown, setup=setup, reps=reps)


def loaded(name: str, text: str, guests: tuple[str, ...], *loads: Load, reps: int,
           setup: str = "", how: str = "ask", more: tuple[str, ...] = (),
           shown: tuple[str, ...] = ()) -> Case:
    """Guests on 2 CPUs run the loads through `how`, which adds the metrics `more` and `shown`."""
    command = " && ".join(f"time_as {load.name} {load.command}" for load in loads)
    return case(name, f"{text} The work is {', then '.join(load.text for load in loads)}.", 2,
                guests, f"{how} '{command}'", (*(f"{load.name}_ns" for load in loads), *more),
                reps, setup, shown)


def beside(name: str, text: str, guest: str, *loads: Load, reps: int, setup: str) -> Case:
    return loaded(name, f"{text} Neighbour work is the CPU that the host's tasks get meanwhile.",
                  (guest,), *loads, reps=reps, setup=setup, how="beside_neighbour",
                  more=("neighbour_work_pct",))


def two_vms(name: str, text: str, guest: str, load: Load, reps: int) -> Case:
    return loaded(name, f"Two VMs of 2 vCPUs on 2 CPUs, {text}, work at once: their mean time, and"
                  " the slower one's.", (guest,) * 2, load, reps=reps, how="each_timed",
                  more=("slower_guest_ns",))


def on_three(case: Case) -> Case:
    """The smallest pinned VM that the policy does not leave to mainline."""
    return replace(case, name=f"{case.name}-3", description=f"{case.name} with 3 vCPUs on 3 CPUs.",
                   cpus=3, guests=("--vcpus 3 --pin",) * len(case.guests),
                   seeds=ERRATIC if "hackbench" in case.name else case.seeds)


def steal(cpus: int) -> Case:
    return case(f"steal-4on{cpus}", "A guest sends synchronous IPIs without pause. Its steal time"
                " over 0.3 s and the time that its vCPUs lacked a CPU are in percent of a CPU;"
                " the accuracy is the smaller over the larger.",
                cpus, ("--vcpus 4",), "steal_accuracy 4 300", ("steal_accuracy_pct",), 3,
                "ask ipis_for_ever", ("steal_pct", "lacked_pct"))


ALONE, PINNED, CROWDED = "--vcpus 1 --pin", "--vcpus 2 --pin", "--vcpus 4"
BUSY_TEXT = "2 vCPUs pinned 1:1, with a busy host task on each CPU."
THROTTLED_TEXT = "2 vCPUs on 2 CPUs under a cpu.max of 10 ms in 10 ms."
SHARED_TEXT = "both pinned 1:1"
LIGHT_TEXT = "a host thread that would use 20% of a CPU"

QUOTAS = (
    case("quota-sleep", "1 vCPU under a cpu.max of 30 ms in 100 ms. A SCHED_FIFO thread in it"
         " sleeps 700 µs at a time for 0.4 s: how late it wakes, and the VM's use of the CPU.",
         1, (ALONE,), "refilled host_cpu ask 'bench-sleep realtime 700 400'",
         ("latency_ns", "host_cpu_pct"), 5, "quota 30000 100000"),
    case("quota-idle", "2 vCPUs on 2 CPUs under a cpu.max of 50 ms in 100 ms. A thread in the guest"
         " sleeps 1 ms and works 0.1 ms in turn for 0.3 s: its rate, and the VM's use of a CPU.",
         2, ("--vcpus 2",), "refilled host_cpu ask 'bench-rhythm 1 1000 100 300'",
         ("rate_per_s", "host_cpu_pct"), 4, "quota 50000 100000"),
    replace(loaded("quota-busy", THROTTLED_TEXT, ("--vcpus 2",), spinlock(40000), reps=50,
                   setup="quota 10000 10000"), seeds=ERRATIC),
    replace(loaded("quota-ipis", THROTTLED_TEXT, ("--vcpus 2",), ipis(4000), reps=12,
                   setup="quota 10000 10000"), seeds=ERRATIC),
    loaded("quota-4on2", "4 vCPUs on 2 CPUs under a cpu.max of 10 ms in 10 ms.", (CROWDED,),
           hackbench(20), spinlock(10000), reps=3, setup="quota 10000 10000"),
)

PINNING: tuple[Case, ...] = (
    replace(loaded("pinned", "2 vCPUs pinned 1:1 on CPUs of their own.", (PINNED,),
                   spinlock(40000), ipis(4000), reps=5), seeds=ERRATIC, turns=TURNS),
    replace(beside("pinned-busy-hackbench", BUSY_TEXT, PINNED, hackbench(30), reps=8,
                   setup="start_busy_loops"), seeds=ERRATIC),
    beside("pinned-busy-spinlock", BUSY_TEXT, PINNED, spinlock(60000), reps=10,
           setup="start_busy_loops"),
    two_vms("pinned-vms-hackbench", SHARED_TEXT, PINNED, hackbench(30), 8),
    two_vms("pinned-vms-spinlock", SHARED_TEXT, PINNED, spinlock(60000), 10),
    replace(loaded("pinned-pairs", "4 vCPUs, two pinned to each of 2 CPUs.", (CROWDED,),
                   hackbench(20), spinlock(10000), reps=4), always="place=spread"),
    replace(two_vms("pinned-apart", "each pinned to a CPU of its own", "--vcpus 2",
                    hackbench(30), 8), always="place=stack"),
)
PINNING += tuple(on_three(case) for case in PINNING if case.guests[0] == PINNED)

FLOATING_TEXT = "2 vCPUs float on 2 CPUs, with a busy host task on each."
FLOATING = (
    replace(beside("floating-busy-hackbench", FLOATING_TEXT, "--vcpus 2", hackbench(20), reps=16,
                   setup="start_busy_loops"), seeds=ERRATIC),
    replace(beside("floating-busy-ipis", FLOATING_TEXT, "--vcpus 2", cut_short(ipis(2000), 200),
                   reps=8, setup="start_busy_loops"), seeds=ERRATIC),
    two_vms("floating-vms-ipis", "both floating", "--vcpus 2", cut_short(ipis(2000), 200), 8),
)

SCHEDULING = (
    beside("vcpu-cgroups", f"4 vCPUs on 2 CPUs, each in a cgroup of its own, beside {LIGHT_TEXT}.",
           CROWDED, hackbench(20), spinlock(10000), reps=4,
           setup="cgroup_for_each_vcpu; start_neighbour"),
    case("fifo-idle", f"1 SCHED_FIFO vCPU shares its CPU with {LIGHT_TEXT}. A thread in the guest"
         " sleeps 1 ms at a time for 0.3 s: how late it wakes, and the CPU that the host thread"
         " gets.", 1, (ALONE,), "beside_neighbour 'bench-sleep realtime 1000 300'",
         ("latency_ns", "neighbour_work_pct"), 5, "realtime_vcpus; start_neighbour"),
    replace(loaded("fifo-busy", "2 SCHED_FIFO vCPUs pinned 1:1.", (PINNED,), spinlock(40000),
                   ipis(4000), reps=5, setup="realtime_vcpus"), seeds=ERRATIC),
    replace(beside("preempt-full", "4 vCPUs on 2 CPUs of a host with preempt=full, beside"
                   f" {LIGHT_TEXT}.", CROWDED, hackbench(20), spinlock(10000), reps=4,
                   setup="start_neighbour"), append="preempt=full"),
)

OTHERS = (
    replace(case("ticket-lock", "4 vCPUs on 2 CPUs take a ticket lock in user space 3,000 times. It"
                 " waits with WFE, in a sequence that is not Linux's: the time of a round.",
                 2, (CROWDED,), "ask 'bench-ticket 3000'", ("round_ns",), 6), seeds=ERRATIC),
    steal(1),
    steal(2),
    loaded("merging", "4 vCPUs on 2 CPUs, while KSM merges the guest's memory.", (CROWDED,),
           hackbench(20), spinlock(10000), reps=4, setup="prepare_merging", how="while_merging",
           shown=("pages_merged",)),
    replace(loaded("compacting", "4 vCPUs on 2 CPUs, while the host compacts the guest's memory,"
                   " which is in small pages.", (CROWDED,), hackbench(20), spinlock(10000), reps=4,
                   setup="prepare_compacting", how="while_compacting", shown=("pages_moved",)),
            append="transparent_hugepage=never"),
    replace(loaded("vhost", "4 vCPUs, their vhost thread and a client on the host share 2 CPUs. The"
                   " rate is that of the client's TCP requests to a SCHED_FIFO server in the guest"
                   " while the guest works.", (f"{CROWDED} {VHOST}",), hackbench(20), reps=8,
                   how="with_requests", more=("rate_per_s",),
                   setup="start_network; ask 'bench-realtime $(pidof bench-request)'"),
            seeds=(*ERRATIC, 4, 5, 6)),
)

NO_WORSE = QUOTAS + PINNING + FLOATING + SCHEDULING + OTHERS
