# SPDX-License-Identifier: GPL-2.0
"""Compares policies in the rig's counted mode, and fails if ours is worse than mainline.

Results are merged, case by case, into selftests/bench/results/bench.{json,rst,svg}.
A case that has been measured there with the same code is not run again.
A run with --policy, --reps, --without, --gic or --switch-cost is an experiment and goes to
results/tuning.json.
With LINUX=6.12, each of these files has -6.12 in its name.
The bundle's copy measures the machine that it runs on, into results/native.json.
With --program, the workload is yours, and the results are only shown.
"""

import argparse
import os
import re
import sys
import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from itertools import chain
from pathlib import Path

from . import forecast, policies, program, report, rig, sources, store
from .cases import CASES, select
from .model import BUNDLE, COLUMNS, SPEED, SWITCH_NS, TOP, BenchError, Case, Result
from .without import leaving_out

RESULTS = TOP / "selftests/bench/results/bench.json"
MANUAL = TOP / "Documentation/bench/results.json"
DEFAULT_LINUX = "7.3"
# The kernel's least is 1 ms.
MIN_QUOTA = 0.01
# The rig's limit
MAX_SWITCH_NS = 1000000

# The policies of a boot, their repetitions and its seed
Boot = tuple[dict[str, policies.Settings], int, int]


def for_this_linux(path: Path) -> Path:
    """Another version's results have it in their name."""
    if BUNDLE or rig.linux() == DEFAULT_LINUX:
        return path
    return path.with_stem(f"{path.stem}-{rig.linux()}")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def switch_ns(text: str) -> int:
    if positive(text) > MAX_SWITCH_NS:
        raise argparse.ArgumentTypeError(f"{text} is over {MAX_SWITCH_NS} ns")
    return int(text)


def cpus_worth(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)(%?)", text, re.ASCII)
    cpus = float(match[1]) / (100 if match[2] else 1) if match else 0
    if not MIN_QUOTA <= cpus <= program.MAX_CPUS:
        raise argparse.ArgumentTypeError(f"'{text}' is not {MIN_QUOTA} to {program.MAX_CPUS} CPUs,"
                                         " such as 1.5 or 150%")
    return cpus


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="selftests/bench/run", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE",
        help="names, shell patterns or 'all' (default: $ONLY, else the headline cases)")
    add("--list", action="store_true", help="describe the cases; * marks the headline ones")
    add("--policy", action="append", metavar="NAME[:ITEM,...]",
        help=f"instead of the case's policies; repeatable. {', '.join(policies.named(False))}, or"
        " a new name with items: a policy to start from (default ours), KNOB=VALUE,"
        " pv=FEATURE+..., MODULE_PARAMETER=VALUE, place=float|spread|stack,"
        " state=poll|light|deep, sched=tuned")
    add("--without", action="store_true", help="also leave each mechanism out in turn")
    add("--gic", type=int, choices=(2, 3), help="the host's GIC (default: 3)")
    add("--switch-cost", type=switch_ns, metavar="NS",
        help=f"of a switch between vCPUs (default: the case's, mostly {SWITCH_NS})")
    add("--reps", type=positive, metavar="N", help="repetitions of each policy in each boot")
    add("--seed", type=positive, action="append", metavar="N",
        help="repeatable: a boot for each seed, with the repetitions pooled (default: the"
        " case's)")
    add("--again", action="store_true", help="also run the cases whose results are current")
    add("--jobs", type=positive, metavar="N", default=len(os.sched_getaffinity(0)),
        help="boots at a time (default: one a core)")
    add("--program", type=Path, metavar="FILE", help="instead of a case: time this arm64 program")
    add("--args", metavar="TEXT", help="its arguments, quoted as for the shell")
    add("--vcpus", type=positive, metavar="N", help=f"of its guest (default: {program.VCPUS})")
    add("--cpus", type=positive, metavar="N", help=f"of its host (default: {program.CPUS})")
    add("--vms", type=positive, metavar="N", help="guests that run it at once (default: 1)")
    add("--quota", type=cpus_worth, metavar="CPUS", help="the cpu.max of each: 1.5, or 150%%")
    add("--counters", action="store_true", help="also show each counter's mean")
    add("--report", action="store_true", help="run nothing: show and redraw the kept results")
    add("--merge", type=Path, action="append", default=[], metavar="JSON",
        help="as --report, first taking in the cases of another result file")
    add("--publish", action="store_true",
        help=f"as --report, and merge the kept results into {MANUAL.relative_to(TOP)},"
        " with its .rst and .svg, if all are then of one commit")
    add("--forecast", action="store_true",
        help="put what wfxctl doctor foretells for some cases beside their published gains")
    return parser.parse_intermixed_args()


def chosen_policies(case: Case, specs: list[str] | None) -> dict[str, policies.Settings]:
    chosen = dict(policies.parse(spec, case) for spec in specs or COLUMNS + case.extra)
    if specs and len(chosen) < len(specs):
        raise BenchError("two policies have the same name")
    if BUNDLE:
        for name in ("mainline", "trap", "notrap"):
            if name in chosen and not policies.is_unloaded(chosen[name]):
                print(f"bench: {case.name}: {name} needs a boot parameter; the module stands in"
                      " for it", file=sys.stderr)
    return chosen


def needs_rig(case: Case) -> str:
    """Why the bundle cannot run a case, if it cannot."""
    if (case.speed, case.switch_ns) != (SPEED, SWITCH_NS):
        return "sets the speed of the CPUs and the cost of a switch, which only the rig can"
    if case.gic != Case.gic:
        return "chooses the GIC, which only the rig can"
    if case.switches:
        return "leaves mechanisms out, which only the rig's module can"
    return case.append and f"boots with {case.append}, which only the rig can"


def without_reboots(cases: list[Case]) -> list[Case]:
    for case in filter(needs_rig, cases):
        print(f"bench: {case.name} {needs_rig(case)}", file=sys.stderr)
    if not (left := [case for case in cases if not needs_rig(case)]):
        raise BenchError("no case is left to run")
    return left


def boots_of(case: Case, args: argparse.Namespace) -> list[Boot]:
    return [(part, args.reps or case.reps, seed)
            for part in rig.by_boot(case, chosen_policies(case, args.policy))
            for seed in sorted(set(args.seed or case.seeds))]


def inputs_of(case: Case, boots: list[Boot]) -> str:
    plans = [(*rig.plan(case, part, reps), seed) for part, reps, seed in boots]
    parts = [] if BUNDLE else [f"linux-{rig.linux()}", "arm64", "debian-kernel", "qemu"]
    return sources.inputs(repr([(rig.machine_options(machine), steps, seed)
                                for machine, steps, seed in plans]),
                          parts + ["applications"] * case.needs_disk)


def measure(plans: dict[Case, list[Boot]], jobs: int) -> Iterator[tuple[Case, Result]]:
    """Each case as it ends. One that fails is left out, and stops no other."""
    executor = ThreadPoolExecutor(jobs)
    try:
        running = {case: [executor.submit(rig.measure, case, *boot) for boot in boots]
                   for case, boots in plans.items()}
        owners = {job: case for case in running for job in running[case]}
        for job in as_completed(owners):
            try:
                job.result()
            except BenchError as error:
                print(f"bench: {error}", file=sys.stderr)
            case = owners[job]
            if case in running and all(b.done() and not b.exception() for b in running[case]):
                yield case, rig.pool([boot.result() for boot in running.pop(case)])
    finally:
        executor.shutdown(cancel_futures=True)


def as_asked(case: Case, args: argparse.Namespace) -> Case:
    case = replace(case, gic=args.gic or case.gic, switch_ns=args.switch_cost or case.switch_ns)
    return leaving_out(case) if args.without else case


def run(cases: list[Case], args: argparse.Namespace) -> int:
    tuning = bool(args.policy or args.reps or args.without or args.gic or args.switch_cost)
    path = for_this_linux(RESULTS.with_name("tuning.json") if tuning else RESULTS)
    pages = not tuning and not BUNDLE
    cases = [as_asked(case, args) for case in cases]
    if BUNDLE:
        path, args.jobs = TOP / "results/native.json", 1
        cases = without_reboots(cases)
    plans = {case: boots_of(case, args) for case in cases}
    code = sources.files_digest()
    kept = {} if args.again else store.kept(path)
    current = {case: kept[case.name] for case in cases
               if case.name in kept
               and kept[case.name]["inputs"] == inputs_of(case, plans[case]) != ""}
    if current:
        print(f"bench: {len(current)} of {len(cases)} cases are already measured; --again runs them",
              file=sys.stderr)

    done, losses = set(), []
    left = {case: boots for case, boots in plans.items() if case not in current}
    for case, result in chain(current.items(), measure(left, args.jobs)):
        if sources.files_digest() != code:
            raise BenchError(f"the code changed while {case.name} ran; run again to go on")
        result["commit"], result["inputs"] = sources.commit(), inputs_of(case, plans[case])
        store.merge(path, {case.name: result}, pages)
        print(report.case_text(case, result, args.counters), flush=True)
        losses += report.losses(case, result["samples"],
                                list(result["samples"]) if args.policy else ["ours"])
        done.add(case)

    if done:
        print(f"Results: {path}" + (", .rst and .svg" if pages else ""), flush=True)
    if losses:
        print("bench: worse than mainline beyond the error:", *losses, sep="\n  ", file=sys.stderr)
    if failed := [case.name for case in cases if case not in done]:
        raise BenchError("these cases did not run to their end: " + ", ".join(failed))
    return 1 if losses else 0


def run_program(args: argparse.Namespace) -> int:
    if BUNDLE:
        raise BenchError("--program is for the rig; on this machine, use wfxctl compare")
    if args.cases or os.environ.get("ONLY"):
        raise BenchError("a program takes the place of a case: name none")
    case = program.case_for(args.program.expanduser(), args.args or "", args.vcpus or program.VCPUS,
                            args.cpus or program.CPUS, args.vms or 1, args.quota or 0)
    case = as_asked(case, args)
    for _, result in measure({case: boots_of(case, args)}, args.jobs):
        print(report.case_text(case, result, args.counters))
        print(program.ratios(result), end="")
        return 0
    return 1


def redraw(args: argparse.Namespace) -> int:
    kept, manual = for_this_linux(RESULTS), for_this_linux(MANUAL)
    if not args.merge and not kept.exists():
        raise BenchError(f"no results in {kept}: run a case first")
    taken = {name: result for path in args.merge for name, result in store.load(path).items()}
    for name, result in taken.items():
        if not result["linux"].startswith(f"{rig.linux()}."):
            raise BenchError(f"{name} is of Linux {result['linux']}, not of {rig.linux()}")
    results = store.merge(kept, taken)
    for name, result in results.items():
        print(report.case_text(CASES[name], result, args.counters))
    if args.publish:
        store.publish(manual, results, charts=manual == MANUAL)
        print(f"Published: {manual} and its pages")
    return 0


def main() -> int:
    args = arguments()
    if args.list:
        for case in CASES.values():
            print(textwrap.fill(report.describe(case), 100, subsequent_indent=" " * 36,
                                initial_indent=f"{'*' if case.headline else ' '} {case.name:33} "))
        return 0
    if args.program:
        return run_program(args)
    if args.args or args.vcpus or args.cpus or args.vms or args.quota:
        raise BenchError("arguments, vCPUs, CPUs, VMs and a quota can be given only with a program")
    if args.report or args.merge or args.publish or args.forecast:
        if BUNDLE:
            raise BenchError("--report, --merge, --publish and --forecast are for the rig's results")
        if args.cases:
            raise BenchError("--report, --merge, --publish and --forecast take no case: name none")
        if args.forecast:
            forecast.publish(MANUAL, args.jobs)
            return 0
        return redraw(args)
    names = " ".join(args.cases or [os.environ.get("ONLY", "")])
    return run(select(names.replace(",", " ").split()), args)
