#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmark's driver: its plans and reports, and the steps that it has the host take.
# shellcheck disable=SC2016 # Other shells expand these.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

# in_suite PYTHON [NAME=VALUE...]
in_suite()
{
	expect 0 "$TOP/scripts/in-root" env PYTHONPATH="$TOP/selftests/bench" "${@:2}" \
		python3 -B -X utf8 -c "
import sys
from pathlib import Path
from suite import chart, policies, program, report, rig, run, sources, store
from suite.cases import CASES, select
from suite.model import COLUMNS, BenchError

def plan(case, *specs):
    case = CASES.get(case, case)
    for part in rig.by_boot(case, run.chosen_policies(case, list(specs))):
        machine, steps = rig.plan(case, part, 2)
        print(*part, '|', *rig.machine_options(machine))
        print(*steps, sep='\n')

def result(metric, **runs):
    return dict(samples={name: [{metric: v} for v in runs[name]] for name in runs},
                policies={}, defaults={}, seeds=[1], minutes=0, linux='7.3.8', commit='c0ffee',
                inputs='')

def lost(case, found):
    print(case, *report.losses(CASES[case], found['samples'], ['ours']), sep='|')

$1"
}

# A repository, where results can be kept and published. It builds only what the benchmark needs.
own_checkout()
{
	need_emulator
	mkdir checkout
	cp -a "$TOP"/{.gitignore,Documentation,Kbuild,Makefile,module,patches,scripts,selftests} checkout
	rm -rf checkout/{selftests/bench/results,Documentation/bench/*}
	git init -q checkout
	commit
	export RIG_SKIP='selftests wfxctl'
	trap checkout/scripts/clean EXIT
}

commit()
{
	git -C checkout add -A
	git -C checkout -c user.name=test -c user.email=test -c commit.gpgsign=false commit -qm Test
}

test_policies_take_turns()
{
	in_suite 'plan("hackbench-8on1", "mainline", "tuned", "ours")'
	holds out '^policy module=unloaded$'
	holds out '^policy module=unloaded sched=tuned$'
	awk '/^sample/ { printf "%s ", $2 } END { print "" }' out >order
	equals order 'mainline tuned ours tuned ours mainline '
}

test_no_policy_inherits_a_placement()
{
	in_suite 'plan("beside-redis", "mainline", "homes", "ours", "mine:place=spread")'
	sed -n 's/ | .*//p' out >boots
	equals boots 'mainline ours
homes
mine'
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

test_limit_has_a_vcpu_for_each_cpu_of_the_share()
{
	in_suite '
for name in ("beside-hackbench-pinned", "fleet-web", "no-worse-quota-spinlock", "hackbench-2on2",
             "vms-ipis-2x4on4", "no-worse-floating-busy-ipis"):
    limit = CASES[name].limit
    print(limit.cpus, *(f"{g.vcpus}{chr(112) * g.pinned}" for g in limit.guests), limit.scale)
print(rig.parse_sample(CASES["vms-ipis-2x4on4"].limit, ["ipis/rate_per_s=100", "ipis/share_pct=9"]))'
	equals out "4 2 2 1
4 1 1 1 1 1
4 2 2 2 1
2 2p 1
4 4p 0.5
2 2p 0.5
{'ipis/rate_per_s': 50.0}"
}

test_impossible_policies_are_refused()
{
	expect 1 "$TOP/selftests/bench/run" --policy mine:mainline,yield=ipi hackbench-4on2
	holds err 'yield=ipi takes the module'
}

test_a_case_can_have_another_host()
{
	in_suite '
sys.argv += ["--gic", "2", "--switch-cost", "20000"]
plan(run.as_asked(CASES["mutex-4on1"], run.arguments()), "ours")'
	holds out '^ours .* --switch-cost 20000 .* --gic 2$'
	expect 2 "$TOP/selftests/bench/run" --switch-cost 1000001
	holds err 'is over 1000000 ns'
}

test_every_case_has_every_column()
{
	in_suite 'for case in select(["all"]): plan(case)'
	for policy in mainline tuned ours limit control; do
		grep -c "^sample $policy " out
	done | uniq >counts
	[[ $(wc -l <counts) == 1 ]] || fail "the columns differ"
	(($(<counts) <= 2 * 50)) || fail "there are more than 50 cases"
	holds out ' --cpus 16 --speed 32 --switch-cost 2000 '
	holds out ' --cpus 2 --speed 8 --switch-cost 20000 '
}

# With three runs, the 95% interval of a mean is 4.3 standard errors to each side.
test_ratios_favour_ours_above_1_and_have_errors()
{
	in_suite 'print(report.rst({
    "compute-4on2": result("compute/rate_per_s", mainline=[100] * 3, tuned=[50] * 3,
                           ours=[190, 200, 210], limit=[400] * 3, control=[190, 200, 210]),
    "exit-ordinary": result("exit_ns", mainline=[10] * 3, ours=[20] * 3, mine=[5] * 3)}))'
	tr -s ' ' <out | grep -E '^(compute rate|exit|mine) ' >table
	equals table 'compute rate 100/s 50/s 200/s 400/s 2.00 ± 0.25 4.00 ± 0.50 0.50 ± 0.06 1.00 ± 0.18
exit 10 ns 20 ns 0.500 ± 0.000 loss
mine exit 5 ns 2.000 ± 0.000 4.000 ± 0.000'
}

test_a_loss_is_beyond_its_error()
{
	in_suite '
lost("compute-4on2", result("compute/rate_per_s", mainline=[100] * 3, ours=[80, 90, 100]))
lost("compute-4on2", result("compute/rate_per_s", mainline=[100] * 3, ours=[89, 90, 91],
                            limit=[50] * 3))
lost("bursts-1on1", result("host_cpu_pct", mainline=[10] * 3, ours=[12] * 3))
lost("bursts-1on1", result("host_cpu_pct", mainline=[10] * 3, ours=[20] * 3))
for limit in 50, 70:
    lost("beside-redis", result("compute/rate_per_s", mainline=[90] * 3, ours=[60] * 3,
                                limit=[limit] * 3))'
	equals out 'compute-4on2
compute-4on2|compute-4on2: ours: compute rate 0.90 ± 0.02 loss
bursts-1on1
bursts-1on1|bursts-1on1: ours: host CPU 0.500 ± 0.000 loss
beside-redis
beside-redis|beside-redis: ours: compute rate 0.667 ± 0.000 loss'
}

test_chart_shows_the_gain()
{
	in_suite 'print(chart.svg({}), chart.svg({CASES["hackbench-4on2"]: result("hackbench/rate_per_s",
    mainline=[2], tuned=[1], ours=[3], limit=[4])}))'
	holds out '>1.5×<'
}

# The module makes an exit a little dearer, so that case is a loss.
test_results_are_kept_resumed_and_published()
{
	local run=checkout/selftests/bench/run first

	own_checkout
	first=$(git -C checkout log -1 --format=%h --abbrev=12)
	expect 1 $run exit-ordinary
	holds err '^exit-ordinary: control: '
	holds err '^  exit-ordinary: ours: exit 0\.9.* loss$'
	expect 1 $run exit-ordinary
	holds err '1 of 1 cases are already measured'
	! grep -q ': control: ' err || fail "it ran again"
	expect 0 $run --publish
	holds checkout/Documentation/bench/results.rst "$first"
	cp checkout/Documentation/bench/results.json published

	echo '/* Changed */' >>checkout/module/ui/knobs.h
	$run neighbour-50-80 >out 2>err || holds err ' loss$'
	expect 1 $run --publish
	holds err "exit-ordinary of $first.*neighbour-50-80 of uncommitted code"
	commit
	$run neighbour-50-80 >out 2>err || holds err ' loss$'
	holds err 'already measured'
	expect 1 $run --publish
	holds err "neighbour-50-80 of $(git -C checkout log -1 --format=%h --abbrev=12)"
	cmp published checkout/Documentation/bench/results.json

	sed 's/"linux": "[^"]*"/"linux": "5.10.1"/' published >other.json
	expect 1 $run --merge other.json
	holds err 'exit-ordinary is of Linux 5.10.1'

	{ $run --again exit-ordinary || :; } 2>&1 | tee err | while read -r line; do
		[[ $line != *': ours: exit '* ]] || echo >>checkout/module/ui/knobs.h
	done
	holds err 'the code changed while exit-ordinary ran'
}

test_own_program()
{
	need_emulator
	cat >mine.c <<-'EOF'
		#include <string.h>
		#include <unistd.h>

		int main(int argc, char **argv)
		{
			usleep(60000);
			return argc != 3 || strcmp(argv[1], "-n") || strcmp(argv[2], "it's $(a) b");
		}
	EOF
	expect 0 "$TOP/scripts/in-root" aarch64-linux-gnu-gcc -o "$PWD/mine" "$PWD/mine.c"
	expect 0 make -s -C "$TOP" bench PROGRAM="$PWD/mine" ARGS='-n "it'\''s $(a) b"' VCPUS=1 CPUS=1 \
		VMS=2 QUOTA=50%
	holds out '^program-2x1on1: emulated, mean of 5'
	holds out '^  time( +6[0-9.]+ ms){4} '
	holds out '^ours is [0-9.]+ times as fast as mainline$'

	expect 2 make -s -C "$TOP" bench PROGRAM="$PWD/mine.c" VCPUS=1 CPUS=1
	holds err 'mine.c is neither an arm64 program nor a script'
	expect 2 make -s -C "$TOP" bench PROGRAM="$PWD/mine" ARGS="it's"
	holds err 'No closing quotation'
	expect 2 make -s -C "$TOP" bench PROGRAM="$PWD/mine" QUOTA=50000
	holds err "'50000' is not 0.01 to 64 CPUs"
	expect 2 make -s -C "$TOP" bench PROGRAM="$PWD/mine" VMS=1000
	holds err 'there can be 32 VMs'
	expect 2 make -s -C "$TOP" bench VMS=2
	holds err 'only with a program'

	in_suite 'plan(program.case_for(Path(sys.executable), "", 4, 4, 3, run.cpus_worth("1.5")), "ours")'
	holds out '^cgroup_for_each_vm 150000$'
}

# A pass of the computing load is 20,000 instructions, so a whole CPU makes 50,000 a second.
test_windows()
{
	need_emulator
	expect 0 "$TOP/scripts/rig" --timeout 300 --counted --cpus 1 -- bench-host \
		"boot_with a '1 compute' --vcpus 1" "boot_with b '1 compute' --vcpus 1" \
		'cgroup_for_each_vm; put 300 /sys/fs/cgroup/bench-vm-${vmms% *}/cpu.weight' \
		'window 200' 'host_cpu sleep 0.1' \
		'show() { hrtick; cat $SCHED/base_slice_ns; }; show' \
		'policy module=unloaded sched=tuned; show; policy module=unloaded; show'
	holds out '^a/rate_per_s=3[6-8][0-9]{3}\.'
	holds out '^b/rate_per_s=1[1-3][0-9]{3}\.'
	holds out '^a/share_pct=7[3-6]\.'
	holds out '^b/share_pct=2[3-6]\.'
	holds out '^host_cpu_pct=[0-9](\.|$)'
	tail -n 6 out | paste - - >settings
	equals settings "$(head -n 1 settings)"$'\nHRTICK\t100000\n'"$(head -n 1 settings)"
}

# One request in 50 takes 3 ms, and the others 0.1 ms.
test_percentile_of_an_unmodified_client()
{
	need_emulator
	cat >client.c <<-'EOF'
		#include <unistd.h>

		int main(void)
		{
			int ends[2];
			char byte = 0;

			for (int i = pipe(ends);; i++) {
				dup2(ends[1], 9);
				write(9, &byte, 1);
				usleep(i % 50 ? 50 : 2950);
				dup2(ends[0], 9);
				read(9, &byte, 1);
			}
		}
	EOF
	expect 0 "$TOP/scripts/in-root" aarch64-linux-gnu-gcc -o "$PWD/bench-client" "$PWD/client.c"
	expect 0 "$TOP/scripts/rig" --timeout 300 --counted --cpus 1 --program bench-client -- sh -c '
		export PATH=$PATH:/programs
		bench-guest <<-EOF
			BENCH_COUNT=replies LD_PRELOAD=/bench/lib/preload.so start_load 10 client
			window 10 200
			kill -9 \$load; window 10 200
		EOF'
	holds out '^rate_per_s=6[0-9]{3}\.[0-9] p99_ns=3[01][0-9]{5} longest_ns=3[01][0-9]{5}$'
	holds err 'the load has ended|No such process'
}

run_tests "$@"
