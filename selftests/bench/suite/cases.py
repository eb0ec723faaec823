# SPDX-License-Identifier: GPL-2.0
"""The cases. "4on2" means 4 vCPUs on 2 host CPUs."""

from dataclasses import replace
from fnmatch import fnmatchcase

from .applications import APPLICATION_CASES, BESIDE, IN_CGROUPS, LONG_WINDOW, competing
from .model import ERRATIC, HOMES, WINDOW_MS, BenchError, Case, Guest

VHOST = ("--qemu '-netdev tap,id=tap,ifname=bench0,script=no,downscript=no,vhost=on"
         " -device virtio-net-device,netdev=tap'")
# The benchmark's own messages wake host threads; a pause lets that be forgotten.
SETTLE = "sleep 0.3"
HOST_SHARE = ("host/share_pct",)
LIGHT = "a host thread that would use 20% of a CPU"


def alone(name: str, load: str, vcpus: int, cpus: int) -> Case:
    return Case(f"{name}-{vcpus}on{cpus}", "One VM.", cpus, (Guest(vcpus, load),))


def two(name: str, load: str) -> Case:
    return competing(f"vms-{name}-2x4on4", "Two VMs with the same load, each in a cgroup: their"
                     " mean.", 4, 4, load, load)


def on_machine(case: Case, speed: float, switch_us: int) -> Case:
    return replace(case, name=f"machine-{case.name}-{speed}-{switch_us}us", speed=speed,
                   switch_ns=1000 * switch_us, extra=(), headline=False,
                   description=f"{case.name} at {speed} instructions a nanosecond and"
                   f" {switch_us} µs a switch.")


def idle(name: str, text: str, measure: str, *metrics: str) -> Case:
    return Case(name, text, 1, (Guest(1, pinned=True),), measure, metrics, idle=True)


HACKBENCH = replace(alone("hackbench", "hackbench", 4, 2), extra=("pv",), headline=True)
SPINLOCK = replace(alone("spinlock", "spinlock", 4, 2), extra=("pv",), headline=True)

WAITS = (
    HACKBENCH,
    SPINLOCK,
    alone("hackbench", "hackbench", 8, 1),
    replace(alone("membarrier", "ipis", 4, 1), headline=True),
    replace(alone("mutex", "mutex", 4, 1), extra=("pv",)),
    Case("debian-4on2", "One VM with Debian's own arm64 kernel.", 2,
         (Guest(4, "hackbench", options="--kernel debian"),)),
    two("hackbench", "hackbench"),
    two("spinlock", "dup"),
    two("ipis", "ipis"),
    competing("beside-spinlock-floating", BESIDE, 4, 4, "dup", "compute"),
    Case("beside-hackbench-pinned", f"{BESIDE} Both are pinned 1:1.", 4,
         (Guest(4, "hackbench", pinned=True), Guest(4, "compute", pinned=True)), setup=IN_CGROUPS,
         seeds=ERRATIC),
    replace(alone("large-spinlock", "dup", 32, 16), reps=3),
    alone("large-mmap", "mmap", 16, 4),
    *(alone(f"spin-ticket-{wait}", f"ticket-{wait}", 4, 2)
      for wait in ("wfe", "isb", "sched_yield")),
    Case("spin-hotplug-4on2", "The time to take a CPU down and bring it back four times, through"
         " stop_machine(), while all the guest's CPUs compute.", 2, (Guest(4),),
         "ask 'run_hotplug 4'", ("time_ns",)),
    Case("kthreads-4on2", "Turns at one spinlock of a kernel thread on each vCPU, by locktorture.",
         2, (Guest(4),), "ask run_locktorture", ("rate_per_s",)),
    on_machine(HACKBENCH, 4, 20),
    on_machine(SPINLOCK, 4, 20),
)

NO_WORSE = (
    Case("hackbench-2on2", "One VM, pinned 1:1.", 2, (Guest(2, "hackbench", pinned=True),)),
    alone("compute", "compute", 4, 2),
    replace(idle("cyclictest-1on1", "cyclictest's mean over 300 periods of 1 ms.",
                 f"ask '{SETTLE}; run_cyclictest 300'", "latency_ns"),
            extra=("long-poll", "notrap")),
    replace(idle("neighbour-50-80", "The rate of a host thread that sleeps 50 µs and works 80 µs,"
                 " on the CPU of an idle vCPU.", "bench-rhythm 500 50 80 200", "rate_per_s"),
            extra=("long-poll", "notrap")),
    replace(idle("sleep-1000-1on1", "A guest that sleeps 1 ms at a time: how late it wakes, and its"
                 " use of a host CPU.",
                 f"host_cpu_after '{SETTLE}' 'bench-sleep realtime 1000 300'",
                 "latency_ns", "host_cpu_pct"), extra=("long-poll",)),
    idle("bursts-1on1", "A guest that sleeps 100 µs at a time for 5 ms, and then for 50 ms: its use"
         " of a host CPU.", "host_cpu ask 'for _ in $(seq 20); do bench-sleep realtime 100 5;"
         " sleep 0.05; done >/dev/null'", "host_cpu_pct"),
    Case("stall-4on2", "The latest wake-up of a timer loop of 1 ms, real-time on each vCPU and"
         " fair on each host CPU.", 2, (Guest(4, "hackbench"),), f"stalls {WINDOW_MS}",
         ("hackbench/stall_ns", "host/stall_ns")),
    Case("exit-ordinary", "The time of a hypercall in a bare VM that is alone on its CPU.", 1, (),
         "bench-exit hvc 1 1", ("exit_ns",)),
    Case("no-worse-quota-spinlock", "Three VMs of 4 vCPUs on 4 CPUs, each under a cpu.max of two"
         " CPUs.", 4, (Guest(4, "dup"),) * 3, LONG_WINDOW, quota=2, reps=3),
    Case("no-worse-quota-4on2", "4 vCPUs on 2 CPUs, throttled by a cpu.max of one CPU.", 2,
         (Guest(4, "hackbench"),), LONG_WINDOW, quota=1),
    Case("no-worse-pinned-3", "3 vCPUs pinned 1:1 on CPUs of their own.", 3,
         (Guest(3, "ipis", pinned=True),)),
    Case("no-worse-floating-busy-ipis", "2 vCPUs on 2 CPUs, with a busy host thread on each.", 2,
         (Guest(2, "ipis"),), more=HOST_SHARE, setup="start_busy_threads", rivals=1,
         seeds=(1, 2, 3)),
    Case("no-worse-vcpu-cgroups", f"4 vCPUs on 2 CPUs, each in a cgroup, beside {LIGHT}.", 2,
         (Guest(4, "hackbench"),), more=HOST_SHARE, setup="cgroup_for_each_vcpu; start_neighbour"),
    Case("no-worse-fifo-busy", "2 SCHED_FIFO vCPUs, pinned 1:1.", 2,
         (Guest(2, "spinlock", pinned=True),), setup="realtime_vcpus"),
    Case("no-worse-preempt-full", f"4 vCPUs on 2 CPUs with preempt=full, beside {LIGHT}.", 2,
         (Guest(4, "spinlock"),), more=HOST_SHARE, setup="start_neighbour", append="preempt=full"),
    Case("no-worse-vhost", "4 vCPUs and their vhost thread on 2 CPUs, while the host makes TCP"
         " requests of a SCHED_FIFO server in the guest.", 2,
         (Guest(4, "hackbench", options=VHOST),), f"with_requests {WINDOW_MS}",
         ("requests/rate_per_s",), "start_network; ask 'bench-realtime $(pidof bench-request)'"),
)

COSTS = Case("more-costs", "What the rig assumes: the time of a hypercall; of a switch between two"
             " VMs, and what their working sets add to that; and of a cache line's way to another"
             " CPU.", 2, (), "run_costs",
             ("exit_ns", "switch_ns", "refill_of_64_kB_ns", "refill_of_1_MB_ns",
              "nearest_cache_line_ns", "farthest_cache_line_ns"), reps=3)

# "all" leaves these out.
MORE = (
    COSTS,
    *(replace(case, name=f"more-{case.name.removeprefix('vms-')}", reps=3)
      for load in ("libomp", "libgomp", "openblas", "mpi", "barrier", "java", "mcs", "ring")
      for case in (alone(load, load, 4, 2), two(load, load))),
    replace(two("ticket", "ticket-wfe"), name="more-ticket-2x4on4", reps=3),
    *(replace(competing(f"more-weights-{weight}", f"{BESIDE} That has a cpu.weight of {weight}, and"
                        " the other 100.", 4, 4, "dbench", "compute"), extra=(HOMES,),
              setup=f"{IN_CGROUPS}; put {weight} $group/cpu.weight") for weight in (33, 300)),
    *(replace(competing(f"more-bursts-{ms}", f"{BESIDE} The other works for {ms} ms and rests for"
                        " 300.", 4, 4, "redis", "compute"), measure=f"bursts {ms} 300",
              extra=(HOMES,)) for ms in (50, 250, 1000)),
    Case("more-pipe-2on2", "One VM, not pinned.", 2, (Guest(2, "pipe"),), extra=("pv", "stock")),
    Case("more-ticket-stall-4on2", "One VM.", 2, (Guest(4, "timed-ticket"),)),
    Case("more-light-vm", "The latest wake-up of a timer loop of 1 ms in a VM of one vCPU, beside 4"
         " vCPUs on 2 CPUs.", 2, (Guest(4, "spinlock"), Guest(1)), f"beside_timer {WINDOW_MS}",
         ("light/stall_ns",)),
    Case("more-exit-to-vmm", "The time of an exit to the VMM in a bare VM that is alone on its CPU.",
         1, (), "bench-exit mmio 1 1", ("exit_ns",), extra=("stock",)),
)

GROUPS = {"Applications": APPLICATION_CASES, "Kinds of wait": WAITS, "No worse": NO_WORSE,
          "More": MORE}
CASES = {case.name: case for cases in GROUPS.values() for case in cases}


def select(patterns: list[str]) -> list[Case]:
    """The cases that the names or shell patterns match; the headline ones if there are none."""
    if not patterns:
        return [case for case in CASES.values() if case.headline]
    chosen: dict[str, Case] = {}
    for pattern in patterns:
        found = {name: case for name, case in CASES.items()
                 if (pattern == "all" and case not in MORE) or fnmatchcase(name, pattern)}
        if not found:
            raise BenchError(f"no case '{pattern}'; there are: all, " + ", ".join(CASES))
        chosen |= found
    return list(chosen.values())
