# SPDX-License-Identifier: GPL-2.0
"""Guests that wait in other ways than Linux's spinlocks do, mostly without a trap."""

from collections.abc import Iterator
from dataclasses import replace

from .model import MAINLINE, Case, Target
from .no_worse import no_loss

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


def program(name: str, language: str, arguments: str, sources: str, text: str) -> Case:
    """One from Debian's package of that name, with as many threads as it finds CPUs."""
    return Case(f"spin-{language.lower()}-4on2", f"{text} It is written in {language}.", 2,
                ("--vcpus 4 --memory 512",), f"ask 'run_program /programs/{name} {arguments}'",
                (no_loss("time_ns"),), metrics=("time_ns", "stats/sample_wait"),
                policies=(*MAINLINE, "ours", "limit"), setup=f"ask 'write_sources {sources}'",
                packaged=name)


def compute(name: str, text: str, command: str) -> Case:
    return Case(f"spin-{name}-4on2", f"No wait at all: each vCPU {text}.", 2, ("--vcpus 4",),
                f"ask 'run_on_each_cpu {command}'",
                (Target("time_ns", low=0.98, against=MAINLINE, speedup=True),),
                metrics=("time_ns", "stats/sample_work", "stats/sample_wait"))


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
    program("esbuild", "Go", "--minify --outdir=/tmp/out /tmp/sources/*.js", "16 50",
            "esbuild minifies 16 files of JavaScript."),
    program("rg", "Rust", "return /tmp/sources", "400 20", "ripgrep prints the lines of 400 files."),
    Case("spin-pgbench-4on2", "PostgreSQL 17 in memory, and pgbench's default script at scale 1:"
         " 8 clients in 4 threads make 20 transactions each.", 2,
         ("--vcpus 4 --memory 768 --add /added/postgresql.tar",), "ask 'run_pgbench 8 4 20'",
         (no_loss("time_ns"),), metrics=("time_ns", "stats/wfe_exits", "stats/sample_wait"),
         policies=(*MAINLINE, "ours", "limit"), setup="ask start_postgresql",
         packaged="postgresql"),
    compute("hashing", "hashes a program of 2 MB", "md5sum /bin/sh"),
    compute("script", "counts to 20,000 in awk", "awk \"BEGIN { for (; i < 20000; i++); }\""),
    Case("spin-idle-1on1", "A program waits in WFE for a word that never changes: the host CPU that"
         " its guest uses over 1 s, from 1 s on.", 1, ("--vcpus 1 --pin",),
         "host_cpu_beside bench-pen", (Target("host_cpu_pct", high=5),),
         metrics=("host_cpu_pct", "stats/wfe_exits"), reps=3),
)
