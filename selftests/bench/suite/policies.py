# SPDX-License-Identifier: GPL-2.0
"""The named policies, and the syntax for making others."""

import re

from .model import BenchError, Case

Settings = dict[str, str]

STOCK = {"wfe_trap": "stock", "wfi_trap": "stock", "yield": "stock", "spin_ns": "0",
         "park_ns": "0", "defer_ns": "0", "halt_poll_ns": "stock", "pv": "none"}
OURS = dict.fromkeys(STOCK, "default") | {"pv": "none"}


def named(idle: bool) -> dict[str, Settings]:
    """In a case about idling, trap and notrap cover WFI as well as WFE."""
    traps = ("wfe_trap", "wfi_trap") if idle else ("wfe_trap",)
    trap = STOCK | dict.fromkeys(traps, "trap")
    return {
        "stock": STOCK,
        "trap": trap,
        "notrap": STOCK | dict.fromkeys(traps, "notrap"),
        "ours": OURS,
        "pending": OURS | {"yield": "pending"},
        "ipi": OURS | {"yield": "ipi"},
        "pv": OURS | {"pv": "preempted,defer,spinlock,idle"},
    }


def parse(spec: str, case: Case) -> tuple[str, Settings]:
    """NAME, or NAME:ITEM,... where an item is KEY=VALUE or a policy to start from (else ours)."""
    known = named(case.idle)
    name, colon, items = spec.partition(":")
    if not re.fullmatch(r"[\w.+-]+", name, re.ASCII):
        raise BenchError(f"policy '{spec}': a name is letters, digits and _.+-")
    if colon and name in known:
        raise BenchError(f"policy '{spec}': '{name}' is taken, choose another name")
    settings = dict(OURS)
    for item in filter(None, [*(items.split(",") if colon else [name]), case.always]):
        if item in known:
            settings |= known[item]
        elif match := re.fullmatch(r"(\w+)=([\w.+-]+)", item, re.ASCII):
            settings[match[1]] = match[2].replace("+", ",")
        else:
            raise BenchError(f"policy '{spec}': '{item}' is neither KEY=VALUE nor one of "
                             + ", ".join(known))
    return name, settings
