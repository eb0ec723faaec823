# SPDX-License-Identifier: GPL-2.0
"""What a case and a result are."""

import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from .loads import LOADS

Sample = dict[str, float]
Samples = dict[str, list[Sample]]

# Every case has these. The control is ours again, and shows the noise.
COLUMNS = ("mainline", "tuned", "ours", "limit", "control")
# Ours with wfxctl place, a column of the cases with applications
HOMES = "homes"

# The standard machine: instructions a nanosecond for each CPU, and the cost of a switch of vCPUs
SPEED = 2
SWITCH_NS = 2000
# 25 ticks
WINDOW_MS = 100
# Where VMs compete, their placement lasts, so one boot differs from another.
ERRATIC = (1, 2)
# That of cpu.max
PERIOD_US = 100000

# Set in the bundle, which measures the machine that it runs on instead of the rig.
BUNDLE = os.environ.get("KVM_WFX_BUNDLE", "")
TOP = Path(BUNDLE) if BUNDLE else Path(__file__).resolve().parents[3]


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


class Result(TypedDict):
    """One case's measurements, by policy, and how they were taken."""

    samples: Samples
    policies: dict[str, dict[str, str]]
    defaults: dict[str, str]
    seeds: list[int]
    minutes: float
    # The host's kernel release, and the commit of the module and the series
    linux: str
    commit: str
    # A digest of all that decides the samples
    inputs: str


def values(samples: Samples, policy: str, metric: str) -> list[float]:
    return [s[metric] for s in samples.get(policy, []) if metric in s]


@dataclass(frozen=True)
class Guest:
    """`load` is a key of LOADS, and `options` are more for the rig's guest command."""

    vcpus: int
    load: str = ""
    pinned: bool = False
    options: str = ""


@dataclass(frozen=True)
class Case:
    """A machine and its work. `setup` and `measure` are commands for bench-host.

    Beside those of its guests' loads, a case is judged by the metrics in `more`. `extra` has
    policies beyond the columns. The rest of the host's load counts as `rivals` VMs, and
    `quota` is each VM's cpu.max in CPUs.
    """

    name: str
    description: str
    cpus: int
    guests: tuple[Guest, ...]
    measure: str = f"window {WINDOW_MS}"
    more: tuple[str, ...] = ()
    setup: str = ""
    rivals: int = 0
    quota: float = 0
    extra: tuple[str, ...] = ()
    reps: int = 5
    seeds: tuple[int, ...] = (1,)
    headline: bool = False
    # In a case about idling, trap and notrap cover WFI as well as WFE.
    idle: bool = False
    # The module is the one that can leave mechanisms out.
    switches: bool = False
    speed: float = SPEED
    switch_ns: int = SWITCH_NS
    append: str = ""
    kernel: str = "default"
    gic: int = 3
    program: Path | None = None
    # The rates that it measures count for so much. Only a limit has other than 1.
    scale: float = 1

    @property
    def loads(self) -> list[str]:
        return list(dict.fromkeys(guest.load for guest in self.guests if guest.load))

    @property
    def metrics(self) -> list[str]:
        return [*(f"{load}/{metric}" for load in self.loads for metric in LOADS[load].metrics),
                *self.more]

    @property
    def shares(self) -> list[str]:
        return [f"{load}/share_pct" for load in self.loads]

    @property
    def needs_disk(self) -> bool:
        return any(LOADS[load].on_disk for load in self.loads)

    @property
    def limit(self) -> "Case":
        """The same work with a vCPU for each CPU of a VM's share, rounded up.

        Work that grows with the vCPUs has a CPU for each instead, and counts for the share.
        """
        share = min(self.cpus / (len(self.guests) + self.rivals or 1), self.quota or math.inf)
        if all(guest.vcpus <= math.ceil(share) for guest in self.guests):
            return self
        first = self.guests[0]
        if first.load and LOADS[first.load].grows:
            return replace(self, cpus=first.vcpus, guests=(replace(first, pinned=True),), setup="",
                           quota=0, scale=share / first.vcpus)
        return replace(self, guests=tuple(replace(guest, vcpus=math.ceil(share), pinned=False)
                                          for guest in self.guests))
