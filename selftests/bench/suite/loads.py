# SPDX-License-Identifier: GPL-2.0
"""The loads that guests run without end. See workloads/bench-load."""

from dataclasses import dataclass

RATE = ("rate_per_s",)
SERVER = (*RATE, "p99_ns")


@dataclass(frozen=True)
class Load:
    """`command` is for bench-load, which is warm once it has counted to `warm`."""

    command: str
    # What it counts
    text: str
    warm: int
    metrics: tuple[str, ...] = RATE
    on_disk: bool = False
    # Its work grows with the vCPUs.
    grows: bool = False


APPLICATIONS = {
    "postgresql": Load("postgresql", "statements of pgbench's simple-update script at scale 1, from"
                       " 8 clients, on PostgreSQL 17", 2000, SERVER, on_disk=True),
    "redis": Load("redis", "SET commands from 8 clients of redis-benchmark", 2000, SERVER,
                  on_disk=True),
    "nginx": Load("nginx", "requests for 1 kB from 8 connections of wrk, with a worker for each"
                  " vCPU", 2000, SERVER, on_disk=True),
    "dbench": Load("dbench", "files closed by 4 clients that replay the start of its trace", 4000),
    "build": Load("build", "runs of gcc, cc1 and as, under make with a job for each vCPU", 24,
                  on_disk=True),
    "vips": Load("vips", "images of 320 by 320 scaled by libvips", 8, on_disk=True),
    "rocksdb": Load("rocksdb", "writes of 64 bytes, from a thread on each vCPU", 8000,
                    on_disk=True),
    "openblas": Load("openblas", "products of two matrices of 96 by 96", 10, on_disk=True),
    "libgomp": Load("libgomp", "barriers of GCC's OpenMP runtime, 100,000 instructions apart", 5),
    "libomp": Load("libomp", "the barriers of libgomp's program, in LLVM's runtime", 5, on_disk=True),
}

LOADS = APPLICATIONS | {
    "mpi": Load("mpi", "calls of Open MPI's all-reduce, 100,000 instructions apart", 20,
                on_disk=True),
    "java": Load("java", "collections of a young generation of 4 MB, by OpenJDK 21's parallel"
                 " collector", 200, on_disk=True),
    "barrier": Load("barrier", "barriers that read the clock while they spin, 100,000 instructions"
                    " apart", 5),
    "mcs": Load("mcs", "turns at an MCS lock in user space", 8),
    "ring": Load("ring", "items that a thread on each vCPU passes on, through rings of 256", 1000),
    "compute": Load("compute", "20,000 instructions of arithmetic, on each vCPU", 10),
    "hackbench": Load("hackbench", "messages of hackbench -g 1", 4000),
    "spinlock": Load("spinlock getrlimit", "calls of getrlimit() on each vCPU, which take one hot"
                     " spinlock", 100),
    "dup": Load("spinlock dup", "pairs of dup() and close() on each vCPU, which take one hot"
                " spinlock", 100),
    "mutex": Load("mutex", "reads of a page on each vCPU, through one file position", 100),
    "mmap": Load("mmap", "rounds of mmap() and munmap() on each vCPU, in one process", 100),
    "pipe": Load("pipe", "round trips of a byte through a pipe to each vCPU", 10),
    "timed-ticket": Load("ticket wfe timed", "turns at a ticket lock, each of which is timed", 8,
                         (*RATE, "longest_ns")),
    "ipis": Load("membarrier", "synchronous IPIs to all other vCPUs, which compute", 2, grows=True),
    **{f"ticket-{wait}": Load(f"ticket {wait}", "turns at a ticket lock in user space, whose"
                              f" waiters use {text}", 8)
       for wait, text in (("wfe", "WFE"), ("isb", "ISB"), ("sched_yield", "sched_yield()"))},
}
