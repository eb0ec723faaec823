#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmark's driver: its plans and reports, and the steps that it has the host take.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

# in_suite PYTHON [NAME=VALUE...]
in_suite()
{
	expect 0 "$TOP/scripts/in-root" env PYTHONPATH="$TOP/selftests/bench" "${@:2}" \
		python3 -B -X utf8 -c "
from suite import chart, growth, policies, report, rig, run
from suite.cases import CASES

def plan(name, *specs):
    case = CASES[name]
    for part in rig.by_boot(case, run.chosen_policies(case, list(specs))):
        machine = policies.machine(case, next(iter(part.values())))
        print(*part, '|', *machine.guests, '|', *machine.append.split())
        print(*rig.interleave(machine, part, 2), sep='\n')

def result(metric, **runs):
    return dict(samples={name: [{metric: v} for v in runs[name]] for name in runs},
                policies={}, defaults={}, seeds=[1], minutes=0)

$1"
}

test_mainline_takes_turns_with_the_module()
{
	in_suite 'plan("hackbench-8on1", "mainline", "ours")'
	holds out '^policy module=unloaded$'
	awk '/^sample/ { printf "%s ", $2 } END { print "" }' out >order
	equals order 'mainline ours ours mainline '
}

test_trap_is_a_boot_without_the_module()
{
	in_suite 'plan("cyclictest-1on1", "trap")'
	holds out '^trap .* kvm-arm.wfe_trap_policy=trap kvm-arm.wfi_trap_policy=trap$'
	! grep -q load_module out || fail "the module is loaded"
}

test_module_stands_in_for_a_boot_parameter()
{
	in_suite 'plan("hackbench-2on2", "mine:trap,yield=ipi")'
	holds out '^policy wfe_trap=trap .*yield=ipi'
	in_suite 'plan("hackbench-2on2", "trap")' KVM_WFX_BUNDLE=/bundle
	holds out '^policy wfe_trap=trap '
	holds err 'trap needs a boot parameter'
}

test_limit_has_a_vcpu_for_each_cpu()
{
	in_suite 'plan("two-vms", "limit"); plan("debian-4on2", "limit")'
	holds out '^limit \| --vcpus 1 --vcpus 1 \|$'
	holds out '^limit \| --vcpus 2 --kernel debian \|$'
}

test_impossible_policies_are_refused()
{
	expect 1 "$TOP/selftests/bench/run" --policy mine:mainline,yield=ipi two-vms
	holds err 'yield=ipi takes the module'
	expect 1 "$TOP/selftests/bench/run" --policy limit membarrier-4on1
	holds err 'membarrier-4on1 has no limit'
}

test_every_case_has_a_plan()
{
	in_suite 'for name in CASES: plan(name)'
}

test_results_without_mainline_are_judged_against_stock()
{
	in_suite 'old = {"hackbench-8on1": result("time_ns", stock=[3], trap=[4], ours=[2])}
print(report.rst(old), chart.svg(old))'
	holds out '^hackbench-8on1 .* stock +1.500× +met$'
	holds out '>1.50×<'
}

test_no_worse_ratios_are_below_1_for_a_loss()
{
	in_suite 'print(report.rst({
    "no-worse-ticket-lock": result("round_ns", mainline=[9, 11], ours=[20, 20]),
    "no-worse-quota-busy": result("spinlock_ns", mainline=[10, 30], ours=[20, 60]),
    "no-worse-vhost": result("rate_per_s", mainline=[100], ours=[80])}))'
	holds out '^ticket-lock +round +10 ns +20 ns +0.500 ± 0.050$'
	holds out '^quota-busy +spinlock +20 ns +40 ns +0.500 ± 0.000$'
	holds out '^vhost +rate +100/s +80/s +0.800 ± 0.000$'
}

test_mechanisms_left_out_share_one_table()
{
	in_suite 'print(report.rst({
    "without-hackbench-8on1": result("time_ns", mainline=[9], ours=[1, 2, 3],
                                     **{"no-convoy": [5, 6, 7]}),
    "without-stall-4on2": result("neighbour_stall_ns", ours=[4], **{"no-deferral": [8]})}))'
	tr -s ' ' <out | grep -E '^(case|hackbench|stall|.. rubric)' >table
	equals table '.. rubric:: With a mechanism left out
case metric mainline limit ours no-successor no-send-back no-give-way no-scheduler no-convoy no-hand-back no-deferral
hackbench-8on1 time 9 ns n/a 2 ns (1–3) n/a n/a n/a n/a 6 ns n/a n/a
stall-4on2 neighbour stall n/a n/a 4 ns n/a n/a n/a n/a n/a n/a 8 ns'
}

test_growth_is_drawn_against_the_limit()
{
	in_suite 'large = result("time_ns", mainline=[90], ours=[10, 30, 40], limit=[20])
large["samples"]["mainline"][0]["unfinished"] = 1
print(growth.svg({}), growth.svg({"large-spinlock-32on4": large}))'
	grep -Eo '>[^<]*[.][0-9]{2}×<' out >labels
	equals labels '>&gt;4.50×<
>1.50×<'
}

test_limit_of_ipis_is_one_guest_with_all_the_work()
{
	in_suite 'plan("vms-ipis-4x4on4", "limit"); plan("vms-spinlock-2x4on4", "limit")'
	holds out '^limit \| --vcpus 4 --pin \|$'
	holds out "^sample limit ask '.* bench-membarrier 4000'$"
	holds out '^limit \| --vcpus 2 --vcpus 2 \|$'
}

test_cases_set_the_speed_and_the_cost_of_a_switch()
{
	in_suite 'for name in "large-spinlock-64on8", "machine-hackbench-8on1-0.5-20us":
    print(*rig.command_for(CASES[name], [":"], 1, "default"))'
	holds out ' --cpus 8 --speed 16 --switch-cost 2000 '
	holds out ' --cpus 1 --speed 0.5 --switch-cost 20000 '
}

test_seeds_take_the_turns_in_rotation()
{
	in_suite 'for seed in 1, 2, 3, 4:
    print(*rig.command_for(CASES["no-worse-pinned-3"], [":"], seed, "default"))'
	grep -oP -- '--turn \K\d+' out | xargs >turns
	equals turns '4 3 5 4'
}

test_worst_repetition_meets_the_median_of_the_limit()
{
	in_suite 'print(report.rst({
    "large-spinlock-16on2": result("time_ns", ours=[10, 10, 50], limit=[10, 20, 40])}))'
	holds out '^large-spinlock-16on2 .* limit +2.500× +missed$'
}

test_time_that_was_cut_short_is_a_bound()
{
	in_suite 'cut = result("time_ns", mainline=[90, 90], ours=[10, 30], limit=[5, 90])
for sample in *cut["samples"]["mainline"], cut["samples"]["limit"][1]:
    sample["unfinished"] = 1
print(report.rst({"large-mmap-16on4": cut}), chart.svg({"large-mmap-16on4": cut}))'
	holds out '^large-mmap-16on4 .* mainline +more than 3.000× +met$'
	holds out '^mainline +more than 90 ns '
	holds out '^limit +5 ns to more than 90 ns '
	holds out '>&gt;4.50×<'
}

# shellcheck disable=SC2016 # Nothing is to expand these.
test_own_program()
{
	cat >mine.c <<-'EOF'
		#include <string.h>

		extern const unsigned int hint;

		int main(int argc, char **argv)
		{
			asm volatile(".globl hint; hint: yield");
			return argc != 3 || strcmp(argv[1], "-n") || strcmp(argv[2], "it's $(a) b") ||
			       hint != 0xd503201f;
		}
	EOF
	expect 0 "$TOP/scripts/in-root" aarch64-linux-gnu-gcc -o "$PWD/mine" "$PWD/mine.c"
	expect 0 make -s -C "$TOP" bench PROGRAM="$PWD/mine" ARGS='-n "it'\''s $(a) b"' VCPUS=1 CPUS=1
	holds out '^program-1on1: emulated, median and range of 5'
	holds out '^  mainline +[0-9]'
	holds out '^ours is [0-9.]+ times as fast as mainline$'

	expect 2 make -s -C "$TOP" bench PROGRAM="$PWD/mine.c" VCPUS=1 CPUS=1
	holds err 'mine.c is neither an arm64 program nor a script'
	expect 2 make -s -C "$TOP" bench PROGRAM="$PWD/mine" ARGS="it's"
	holds err 'No closing quotation'
	expect 2 make -s -C "$TOP" bench ARGS=-n
	holds err 'only with a program'
}

test_several_guests()
{
	expect 0 "$TOP/scripts/rig" --timeout 900 -- bench-host \
		'for _ in 1 2 3 4; do boot --vcpus 1 --memory 128; done; find_vms; cgroup_for_each_vm' \
		"ask_one 3 'time=30'; slowest 'echo time_ns=\${time-4}'" \
		"ask_one 4 'within 50 bench-spinlock dup 2000000000'" \
		"last_guest_computes; beside_guest 'within 100000 bench-mmap 100' bench-spinlock dup 2000000000"
	holds out '^time_ns=30$'
	holds out '^time_ns=50000000 unfinished=1$'
	[[ $(grep -cE '^time_ns=[0-9]+$' out) == 2 ]] || fail "bench-mmap did not finish"
	# One busy vCPU on two CPUs, where an idle guest would have next to nothing.
	holds out '^neighbour_share_pct=[1-9][0-9](\.|$)'
}

run_tests "$@"
