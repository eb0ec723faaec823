# SPDX-License-Identifier: GPL-2.0
"""The named policies, and the syntax for making others."""

import re
from dataclasses import replace

from .model import BUNDLE, BenchError, Case

Settings = dict[str, str]

STOCK = {"wfe_trap": "stock", "wfi_trap": "stock", "yield": "stock", "spin_ns": "0",
         "park_ns": "0", "defer_ns": "0", "sample_ns": "0", "halt_poll_ns": "stock", "pv": "none"}
OURS = dict.fromkeys(STOCK, "default") | {"pv": "none"}
UNLOADED = {"module": "unloaded"}
LIMIT = {"vcpus": "limit"}

TRAPS = ("wfe_trap", "wfi_trap")
# What can be set without the module, and to which values.
WITHOUT_MODULE = {**dict.fromkeys(TRAPS, "trap|notrap"), "halt_poll_ns": r"\d+", "place": ".*",
                  "state": ".*", "sched": "tuned", **UNLOADED, **LIMIT}


def named(idle: bool) -> dict[str, Settings]:
    traps = TRAPS if idle else TRAPS[:1]
    mainline = STOCK | UNLOADED
    return {
        "mainline": mainline,
        "tuned": mainline | {"sched": "tuned"},
        "trap": mainline | dict.fromkeys(traps, "trap"),
        "notrap": mainline | dict.fromkeys(traps, "notrap"),
        "limit": mainline | LIMIT,
        "stock": STOCK,
        "ours": OURS,
        "control": OURS,
        "homes": OURS | {"homes": "on"},
        "long-poll": OURS | {"halt_poll_ns": "2000000"},
        "pending": OURS | {"yield": "pending"},
        "ipi": OURS | {"yield": "ipi"},
        "pv": OURS | {"pv": "preempted,defer,spinlock,idle"},
    }


def without(settings: Settings, *keys: str) -> Settings:
    return {key: value for key, value in settings.items() if key not in keys}


def is_unloaded(settings: Settings) -> bool:
    return UNLOADED.items() <= settings.items()


def unload(spec: str, base: str, settings: Settings) -> Settings:
    """Leaves what differs from mainline. If that takes the module, trap and notrap load it."""
    own = {key: value for key, value in settings.items() if STOCK.get(key) != value}
    knobs = [f"{key}={value}" for key, value in own.items()
             if not re.fullmatch(WITHOUT_MODULE.get(key, ""), value)]
    if knobs and base not in ("trap", "notrap"):
        raise BenchError(f"policy '{spec}': {knobs[0]} takes the module, which this policy"
                         " unloads; start from stock instead")
    # The bundle cannot give the machine a boot parameter.
    if knobs or (BUNDLE and own.keys() & TRAPS):
        return without(settings, *UNLOADED)
    return own


def parse(spec: str, case: Case) -> tuple[str, Settings]:
    """NAME, or NAME:ITEM,... where an item is KEY=VALUE or a policy to start from (else ours)."""
    known = named(case.idle)
    name, colon, items = spec.partition(":")
    if not re.fullmatch(r"[\w.+-]+", name, re.ASCII):
        raise BenchError(f"policy '{spec}': a name is letters, digits and _.+-")
    if colon and name in known:
        raise BenchError(f"policy '{spec}': '{name}' is taken, choose another name")
    base, settings = "ours", dict(OURS)
    for item in filter(None, items.split(",") if colon else [name]):
        if item in known:
            base, settings = item, without(settings, *UNLOADED, *LIMIT) | known[item]
        elif match := re.fullmatch(r"(\w+)=([\w.+-]+)", item, re.ASCII):
            settings[match[1]] = match[2].replace("+", ",")
        else:
            raise BenchError(f"policy '{spec}': '{item}' is neither KEY=VALUE nor one of "
                             + ", ".join(known))
    return name, unload(spec, base, settings) if is_unloaded(settings) else settings


def machine(case: Case, settings: Settings) -> Case:
    """The case with the boot parameters and the guests that a policy needs."""
    if not is_unloaded(settings):
        return case
    words = [f"kvm-arm.{key}_policy={settings[key]}" for key in TRAPS if key in settings]
    if LIMIT.items() <= settings.items():
        case = case.limit
    return replace(case, append=" ".join([*case.append.split(), *words]))


def at_run_time(settings: Settings) -> Settings:
    """What machine() leaves for bench-host to set."""
    return without(settings, *TRAPS, *LIMIT) if is_unloaded(settings) else settings
