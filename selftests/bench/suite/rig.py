# SPDX-License-Identifier: GPL-2.0
"""Boots the rig in counted mode, has bench-host take steps, and reads its records."""

import math
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from statistics import fmean

from .loads import LOADS
from .model import BUNDLE, HOMES, PERIOD_US, TOP, BenchError, Case, Guest, Result, Sample
from .policies import STOCK, Settings, at_run_time, is_unloaded, machine
from .units import label, quantity

# Generous: it only has to end a boot that hangs.
SECONDS_A_STEP = 30
# A CPU's turn, in thousands of instructions
TURN = 0.5
HOST_MB = 1024
GUEST_MB = 512
DISK = "/applications.img" if BUNDLE else "/dev/vda"
WITH_DISK = (f"--memory {GUEST_MB} --qemu '-drive id=disk,if=none,format=raw,readonly=on,"
             f"file={DISK} -device virtio-blk-device,drive=disk'")
# The rig's status
NO_EMULATOR = 123


class NoEmulator(BenchError):
    """This QEMU did not take the patches of counted mode."""


def words_of(settings: Settings) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())


def switch_to(settings: Settings) -> str:
    return f"policy {words_of(at_run_time(settings))}"


def by_boot(case: Case, policies: dict[str, Settings]) -> list[dict[str, Settings]]:
    """Each machine needs a boot, and so does each value of pv, which a guest reads only then.

    So does each placement: threads stay where it has put them, and the next policy would gain.
    """
    boots: dict[tuple[Case, str, str], dict[str, Settings]] = {}
    for name, settings in policies.items():
        pv = settings.get("pv", "none") if case.guests else ""
        placement = HOMES if HOMES in settings else settings.get("place", "float")
        boots.setdefault((machine(case, settings), pv, placement), {})[name] = settings
    return list(boots.values())


def start(guest: Guest) -> str:
    options = f"--vcpus {guest.vcpus}{' --pin' * guest.pinned} {guest.options}".rstrip()
    if not guest.load:
        return f"boot {options}"
    load = LOADS[guest.load]
    if load.on_disk:
        return f"boot_with {guest.load} '{load.warm} in-system {load.command}' {options} {WITH_DISK}"
    return f"boot_with {guest.load} '{load.warm} {load.command}' {options}"


def prepare(case: Case, module: bool) -> list[str]:
    """The steps that bring a case to its first measurement."""
    steps = ["use_added_module"] if case.switches else []
    steps += [*map(start, case.guests), "load_module" if module else "find_vms"]
    steps += [f"cgroup_for_each_vm {round(case.quota * PERIOD_US)}"] if case.quota else []
    return steps + [case.setup or ":"]


def interleave(case: Case, policies: dict[str, Settings], reps: int) -> list[str]:
    """A warm-up, then rounds of every policy, each round starting one policy later."""
    names = list(policies)
    first = policies.get("ours", policies[names[0]])
    steps = [switch_to(first), f"{case.measure} >/dev/null"]
    for rep in range(reps):
        for turn in range(len(names)):
            name = names[(rep + turn) % len(names)]
            steps += [switch_to(policies[name]), f"sample {name} {case.measure}"]
    pv = first.get("pv", "none")
    offer = [f"offer {words_of(STOCK | {'pv': pv})}"] if pv != "none" else []
    return offer + prepare(case, module=not all(map(is_unloaded, policies.values()))) + steps


def parse_sample(case: Case, words: list[str]) -> Sample:
    """Guests with the same load give their mean. A share of another host says nothing."""
    found: dict[str, list[float]] = {}
    for name, _, value in (word.partition("=") for word in words):
        if name.endswith("_per_s"):
            found.setdefault(name, []).append(float(value) * case.scale)
        elif case.scale == 1 or not name.endswith("share_pct"):
            found.setdefault(name, []).append(float(value))
    if case.metrics[0] not in found:
        raise BenchError(f"{case.name}: the workload reported no {case.metrics[0]}")
    return {name: round(fmean(each), 3) for name, each in found.items()}


def output_of(failure: str, script: str, *arguments: str) -> str:
    done = subprocess.run([TOP / script, *arguments], stdout=subprocess.PIPE, text=True,
                          check=False)
    if done.returncode:
        raise BenchError(failure)
    return done.stdout.rstrip("\n")


def module_with_switches() -> str:
    return output_of("the module with switches does not build", "selftests/bench/without/build")


@cache
def applications() -> str:
    """The path of their disk."""
    return output_of("the applications cannot be fetched", "selftests/bench/fetch")


@cache
def linux() -> str:
    """The version that the rig boots."""
    return output_of("there is no Linux to measure", "scripts/series", "version")


def machine_options(case: Case) -> list[str]:
    return ["--cpus", str(case.cpus), "--speed", f"{case.speed * case.cpus:g}",
            "--switch-cost", str(case.switch_ns), "--turn", str(math.ceil(TURN * case.cpus)),
            "--memory", str(HOST_MB + GUEST_MB * len(case.guests)),
            *(["--append", case.append] if case.append else []),
            *(["--kernel", case.kernel] if case.kernel != Case.kernel else []),
            *(["--gic", str(case.gic)] if case.gic != Case.gic else [])]


def command_for(case: Case, steps: Sequence[str], seed: int) -> list[str]:
    if BUNDLE:
        return [str(TOP / "enter"), str(case.cpus), "bench-host", *steps]
    return [str(TOP / "scripts/rig"), "--counted", "--seed", str(seed), *machine_options(case),
            *(["--program", str(case.program)] if case.program else
              ["--timeout", str(SECONDS_A_STEP * len(steps) * case.cpus)]),
            *(["--disk", applications(), "--read-only"] if case.needs_disk else []),
            *(["--add", module_with_switches()] if case.switches else []),
            "--", "bench-host", *steps]


def boot(case: Case, steps: Sequence[str], seed: int) -> Result:
    """Runs one boot, showing each repetition as it ends."""
    result = Result(samples={}, policies={}, defaults={}, seeds=[seed], minutes=0, linux="",
                    commit="", inputs="")
    command = command_for(case, steps, seed)
    began = time.monotonic()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          text=True, errors="replace") as rig:
        try:
            for line in rig.stdout or ():
                if line.startswith("started "):
                    began, result["linux"] = time.monotonic(), line.split()[1]
                else:
                    take_record(case, line.split(), result)
        except BenchError:
            rig.terminate()
            raise
    if rig.returncode:
        kind = NoEmulator if rig.returncode == NO_EMULATOR else BenchError
        raise kind(f"{case.name}: {'the run' if BUNDLE else 'the rig'} failed with"
                   f" status {rig.returncode}")
    result["minutes"] = round((time.monotonic() - began) / 60, 1)
    return result


def take_record(case: Case, words: list[str], result: Result) -> None:
    match words:
        case ["defaults", *rest]:
            result["defaults"] = dict(word.split("=", 1) for word in rest)
        case ["sample", policy, *rest]:
            sample = parse_sample(case, rest)
            result["samples"].setdefault(policy, []).append(sample)
            figures = ", ".join(f"{label(m)} {quantity(m, sample[m])}"
                                for m in case.metrics if m in sample)
            sys.stderr.write(f"{case.name}: {policy}: {figures}\n")
        case ["say", *rest]:
            print(*rest, flush=True)
        case _:
            sys.stderr.write(f"{case.name}: {' '.join(words)}\n")


def plan(case: Case, policies: dict[str, Settings], reps: int) -> tuple[Case, list[str]]:
    """The machine and the steps of one boot."""
    case = machine(case, next(iter(policies.values())))
    return case, interleave(case, policies, reps)


def measure(case: Case, policies: dict[str, Settings], reps: int, seed: int) -> Result:
    result = boot(*plan(case, policies, reps), seed)
    result["policies"] = policies
    return result


def pool(results: list[Result]) -> Result:
    """Several boots of one case as one result."""
    pooled = results[0].copy()
    pooled["samples"] = {}
    pooled["policies"] = {}
    for result in results:
        pooled["policies"] |= result["policies"]
        pooled["defaults"] = pooled["defaults"] or result["defaults"]
        for policy, samples in result["samples"].items():
            pooled["samples"].setdefault(policy, []).extend(samples)
    pooled["seeds"] = sorted({seed for result in results for seed in result["seeds"]})
    pooled["minutes"] = round(sum(result["minutes"] for result in results), 1)
    return pooled
