# SPDX-License-Identifier: GPL-2.0
"""Boots the rig in counted mode, has bench-host take steps, and reads its records."""

import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from .model import BUNDLE, BenchError, Case, Result, Sample
from .policies import STOCK, Settings, at_run_time, is_unloaded, machine
from .units import label, quantity

TOP = Path(BUNDLE) if BUNDLE else Path(__file__).resolve().parents[3]
# Generous: it only has to end a boot that hangs.
SECONDS_A_STEP = 120


def words_of(settings: Settings) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())


def switch_to(settings: Settings) -> str:
    return f"policy {words_of(at_run_time(settings))}"


def by_boot(case: Case, policies: dict[str, Settings]) -> list[dict[str, Settings]]:
    """Each machine needs a boot, and so does each value of pv, which a guest reads only then."""
    boots: dict[tuple[Case, str], dict[str, Settings]] = {}
    for name, settings in policies.items():
        pv = settings.get("pv", "none") if case.guests else ""
        boots.setdefault((machine(case, settings), pv), {})[name] = settings
    return list(boots.values())


def prepare(case: Case, module: bool) -> list[str]:
    """The steps that bring a case to its first measurement."""
    steps = ["use_added_module"] if case.switches else []
    steps += [f"boot {options}" for options in case.guests]
    return steps + ["load_module" if module else "find_vms", case.setup or ":"]


def interleave(case: Case, policies: dict[str, Settings], reps: int) -> list[str]:
    """A warm-up, then rounds of every policy, each round starting one policy later."""
    names = list(policies)
    first = policies.get("ours", policies[names[0]])
    sizes = case.sizes or (case.measure,)
    steps = [switch_to(first), f"{case.measure} >/dev/null"]
    for rep in range(reps):
        for turn in range(len(names)):
            name = names[(rep + turn) % len(names)]
            steps += [switch_to(policies[name]), f"sample {name} {sizes[rep % len(sizes)]}"]
    pv = first.get("pv", "none")
    offer = [f"offer {words_of(STOCK | {'pv': pv})}"] if pv != "none" else []
    return offer + prepare(case, module=not all(map(is_unloaded, policies.values()))) + steps


def parse_words(words: list[str]) -> dict[str, str]:
    return dict(word.split("=", 1) for word in words if "=" in word)


def parse_sample(case: Case, words: list[str]) -> Sample:
    sample = {name: float(value) for name, value in parse_words(words).items()}
    if sample.get("stats/wait_recognised") or sample.get("stats/wait_fallback"):
        sample["recognised_pct"] = 100 * sample["stats/wait_recognised"] / sample["stats/wfe_exits"]
    if case.metrics[0] not in sample:
        raise BenchError(f"{case.name}: the workload reported no {case.metrics[0]}")
    return sample


def output_of(failure: str, script: str, *arguments: str) -> str:
    done = subprocess.run([TOP / script, *arguments], stdout=subprocess.PIPE, text=True,
                          check=False)
    if done.returncode:
        raise BenchError(failure)
    return done.stdout.rstrip("\n")


def module_with_switches() -> str:
    return output_of("the module with switches does not build", "selftests/bench/without/build")


def options_for_packaged(name: str) -> list[str]:
    path = output_of(f"{name} cannot be fetched", "selftests/bench/fetch", name)
    return ["--add" if path.endswith(".tar") else "--program", path]


@cache
def linux() -> str:
    """The version that the rig boots."""
    return output_of("there is no Linux to measure", "scripts/series", "version")


def command_for(case: Case, steps: Sequence[str], seed: int, kernel: str) -> list[str]:
    if BUNDLE:
        return [str(TOP / "enter"), str(case.cpus), *steps]
    return [str(TOP / "scripts/rig"), "--counted", "--seed", str(seed), "--kernel", kernel,
            "--cpus", str(case.cpus), "--speed", f"{case.speed:g}",
            "--switch-cost", str(case.switch_ns),
            *(["--turn", str(case.turns[(seed - 1) % len(case.turns)])] if case.turns else []),
            *(["--program", str(case.program)] if case.program else
              ["--timeout", str(int(SECONDS_A_STEP * len(steps) * max(case.speed, 1)))]),
            *(options_for_packaged(case.packaged) if case.packaged else []),
            *(["--add", module_with_switches()] if case.switches else []),
            *(["--append", case.append] if case.append else []), "--", "bench-host", *steps]


def boot(case: Case, steps: Sequence[str], seed: int, kernel: str = "default") -> Result:
    """Runs one boot, showing each repetition as it ends."""
    result = Result(samples={}, policies={}, defaults={}, seeds=[seed], minutes=0)
    command = command_for(case, steps, seed, kernel)
    start = time.monotonic()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          text=True, errors="replace") as rig:
        try:
            for line in rig.stdout or ():
                if line == "started\n":
                    start = time.monotonic()
                else:
                    take_record(case, line.split(), result)
        except BenchError:
            rig.terminate()
            raise
    if rig.returncode:
        raise BenchError(f"{case.name}: {'the run' if BUNDLE else 'the rig'} failed with"
                         f" status {rig.returncode}")
    result["minutes"] = round((time.monotonic() - start) / 60, 1)
    return result


def take_record(case: Case, words: list[str], result: Result) -> None:
    match words:
        case ["defaults", *rest]:
            result["defaults"] = parse_words(rest)
        case ["sample", policy, *rest]:
            sample = parse_sample(case, rest)
            result["samples"].setdefault(policy, []).append(sample)
            figures = ", ".join(f"{label(m)} {quantity(m, sample[m])}"
                                for m in case.metrics if m in sample)
            gave_up = " (gave up)" if "unfinished" in sample else ""
            sys.stderr.write(f"{case.name}: {policy}: {figures}{gave_up}\n")
        case ["say", *rest]:
            print(*rest, flush=True)
        case _:
            sys.stderr.write(f"{case.name}: {' '.join(words)}\n")


def measure(case: Case, policies: dict[str, Settings], reps: int, seed: int) -> Result:
    if not case.kernels:
        case = machine(case, next(iter(policies.values())))
        result = boot(case, interleave(case, policies, reps), seed, case.kernel)
        result["policies"] = policies
        return result
    steps = prepare(case, module=False)
    return pool([boot(case, steps + [f"sample {kernel} {case.measure}"] * reps, seed, kernel)
                 for kernel in case.kernels])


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
