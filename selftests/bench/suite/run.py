# SPDX-License-Identifier: GPL-2.0
"""Compares policies in the rig's counted mode, and says which targets are met.

Results are merged, case by case, into selftests/bench/results/bench.{json,rst,svg}.
A run with --policy or --reps is an experiment and goes to results/tuning.json instead.
With LINUX=6.12, each of these files has -6.12 in its name.
The bundle's copy measures the machine that it runs on, into results/native.json.
With --program, the workload is yours, and the results are only shown.
"""

import argparse
import os
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from . import policies, program, report, rig, store
from .cases import CASES, select
from .model import BUNDLE, BenchError, Case, Result

RESULTS = rig.TOP / "selftests/bench/results/bench.json"
MANUAL = rig.TOP / "Documentation/bench/results.json"
DEFAULT_LINUX = "7.3"


def for_this_linux(path: Path) -> Path:
    """Another version's results have it in their name."""
    if BUNDLE or rig.linux() == DEFAULT_LINUX:
        return path
    return path.with_stem(f"{path.stem}-{rig.linux()}")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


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
        " state=poll|light|deep")
    add("--reps", type=positive, metavar="N", help="repetitions of each policy in each boot")
    add("--seed", type=positive, action="append", metavar="N",
        help="repeatable: a boot for each seed, with the repetitions pooled (default: the"
        " case's seeds, which for most is 1)")
    add("--jobs", type=positive, metavar="N", default=len(os.sched_getaffinity(0)),
        help="boots at a time (default: one a core)")
    add("--program", type=Path, metavar="FILE", help="instead of a case: time this arm64 program")
    add("--args", metavar="TEXT", help="its arguments, quoted as for the shell")
    add("--vcpus", type=positive, metavar="N", help=f"of its guest (default: {program.VCPUS})")
    add("--cpus", type=positive, metavar="N", help=f"of its host (default: {program.CPUS})")
    add("--counters", action="store_true", help="also show each counter's median")
    add("--report", action="store_true", help="run nothing: show and redraw the kept results")
    add("--merge", type=Path, action="append", default=[], metavar="JSON",
        help="as --report, first taking in the cases of another result file")
    add("--publish", action="store_true",
        help=f"as --report, and merge the kept results into {MANUAL.relative_to(rig.TOP)},"
        " with its .rst and .svg")
    return parser.parse_intermixed_args()


def chosen_policies(case: Case, specs: list[str] | None) -> dict[str, policies.Settings]:
    if specs and case.kernels:
        raise BenchError(f"{case.name} compares kernels and takes no --policy")
    chosen = dict(policies.parse(spec, case) for spec in specs or case.policies)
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
    if case.kernels:
        return "compares kernels, which only the rig can"
    if case.kernel != "default":
        return f"is for the rig's {case.kernel} kernel"
    if case.speed != 1 or case.switch_ns:
        return "sets the speed of the CPUs and the cost of a switch, which only the rig can"
    if case.packaged:
        return f"runs {case.packaged}, which the bundle lacks"
    if case.switches:
        return "leaves mechanisms out, which only the rig's module can"
    return case.append and f"boots with {case.append}, which only the rig can"


def without_reboots(cases: list[Case]) -> list[Case]:
    for case in filter(needs_rig, cases):
        print(f"bench: {case.name} {needs_rig(case)}", file=sys.stderr)
    if not (left := [case for case in cases if not needs_rig(case)]):
        raise BenchError("no case is left to run")
    return left


def run(cases: list[Case], args: argparse.Namespace) -> int:
    """Reports and keeps each case as it ends, so that a failure loses no other."""
    tuning = bool(args.policy or args.reps)
    path = for_this_linux(RESULTS.with_name("tuning.json") if tuning else RESULTS)
    pages = not tuning and not BUNDLE
    if BUNDLE:
        path, args.jobs = rig.TOP / "results/native.json", 1
        cases = without_reboots(cases)
    plans = [(case, chosen_policies(case, args.policy)) for case in cases]
    results: dict[str, Result] = {}

    executor = ThreadPoolExecutor(args.jobs)
    try:
        boots = {case.name: [executor.submit(rig.measure, case, part, args.reps or case.reps, seed)
                             for part in rig.by_boot(case, chosen)
                             for seed in sorted(set(args.seed or case.seeds))]
                 for case, chosen in plans}
        jobs = {job: name for name in boots for job in boots[name]}
        for job in as_completed(jobs):
            name = jobs[job]
            try:
                job.result()
            except BenchError as error:
                print(f"bench: {error}", file=sys.stderr)
            if name not in results and all(b.done() and not b.exception() for b in boots[name]):
                results[name] = rig.pool([boot.result() for boot in boots[name]])
                print(report.case_text(CASES[name], results[name], args.counters), flush=True)
                store.merge(path, {name: results[name]}, pages)
    finally:
        executor.shutdown(cancel_futures=True)

    print(report.targets_text({n: results[n] for n in boots if n in results}, tuning), end="")
    if results:
        print(f"Results: {path}" + (", .rst and .svg" if pages else ""))
    if failed := [name for name in boots if name not in results]:
        raise BenchError("these cases did not run to their end: " + ", ".join(failed))
    return 0


def run_program(args: argparse.Namespace) -> int:
    if BUNDLE:
        raise BenchError("--program is for the rig; on this machine, use wfxctl compare")
    if args.cases or os.environ.get("ONLY"):
        raise BenchError("a program takes the place of a case: name none")
    case = program.case_for(args.program.expanduser(), args.args or "", args.vcpus or program.VCPUS,
                            args.cpus or program.CPUS)
    with ThreadPoolExecutor(args.jobs) as executor:
        boots = [executor.submit(rig.measure, case, part, args.reps or case.reps, seed)
                 for part in rig.by_boot(case, chosen_policies(case, args.policy))
                 for seed in sorted(set(args.seed or case.seeds))]
    result = rig.pool([boot.result() for boot in boots])
    print(report.case_text(case, result, args.counters))
    print(program.ratios(result), end="")
    return 0


def redraw(args: argparse.Namespace) -> int:
    kept, manual = for_this_linux(RESULTS), for_this_linux(MANUAL)
    if not args.merge and not kept.exists():
        raise BenchError(f"no results in {kept}: run a case first")
    results = store.merge(kept, {name: result for path in args.merge
                                 for name, result in store.load(path).items()})
    for name, result in results.items():
        print(report.case_text(CASES[name], result, args.counters))
    print(report.targets_text(results, False), end="")
    if args.publish:
        store.merge(manual, results, charts=manual == MANUAL)
        print(f"Published: {manual} and its pages")
    return 0


def main() -> int:
    args = arguments()
    if args.list:
        for case in CASES.values():
            print(textwrap.fill(report.describe(case), 100, subsequent_indent=" " * 34,
                                initial_indent=f"{'*' if case.headline else ' '} {case.name:31} "))
        return 0
    if args.program:
        return run_program(args)
    if args.args or args.vcpus or args.cpus:
        raise BenchError("arguments, vCPUs and CPUs can be given only with a program")
    if args.report or args.merge or args.publish:
        if BUNDLE:
            raise BenchError("--report, --merge and --publish are for the rig's results")
        if args.cases:
            raise BenchError("--report, --merge and --publish run no case: name none")
        return redraw(args)
    names = " ".join(args.cases or [os.environ.get("ONLY", "")])
    return run(select(names.replace(",", " ").split()), args)
