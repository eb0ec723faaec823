#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The promises of scripts/rig and guest.
# shellcheck disable=SC2016 # the machines' shells expand these

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

WORDS=('two  words' "it's" '"$HOME" `x` \n' '' $'line\nbreak' '*' --)

rig()
{
	"$TOP/scripts/rig" --timeout 300 "$@"
}

test_status_and_streams()
{
	expect 42 rig -- sh -c 'cat; echo err >/dev/stderr; sleep 1000 & exit 42' <<<input
	equals out input
	holds err '^err$'
}

test_large_binary_streams()
{
	head -c 3000000 /dev/urandom >data
	expect 0 rig -- cat <data
	cmp data out
}

test_shell_without_a_command()
{
	expect 3 rig <<<'uname -m; exit 3'
	equals out aarch64
}

test_quoting_and_added_files()
{
	printf '#!/bin/sh\nstat -c %%a "$0"\nprintf "<%%s>\\n" "$@"\n' >'my script'
	chmod 750 'my script'
	expect 0 rig --add 'my script' -- \
		guest --vcpus 1 --add '/added/my script' -- '/added/my script' "${WORDS[@]}"
	equals out "$('./my script' "${WORDS[@]}")"
}

test_time_out()
{
	expect 124 rig --timeout 3 -- sleep 1000
	holds err 'timed out after 3 s'
}

test_kernel_warning()
{
	expect 125 rig -- sh -c 'echo "<4>WARNING: planted" >/dev/kmsg'
	holds err 'WARNING: planted'
	equals out ''
}

# A real one: a module keeps its CPU for more than twice the watchdog's threshold.
test_soft_lockup()
{
	cat >lockup.c <<-'EOF'
		#include <linux/delay.h>
		#include <linux/module.h>

		static int __init lockup_init(void)
		{
			guard(preempt)();
			mdelay(4000);
			return 0;
		}
		module_init(lockup_init);
		MODULE_DESCRIPTION("Causes a soft lockup");
		MODULE_LICENSE("GPL");
	EOF
	expect 0 build_one_file lockup
	expect 125 rig --append watchdog_thresh=1 --add lockup.ko -- insmod /added/lockup.ko
	holds err 'soft lockup - CPU#[0-9]+ stuck .*insmod'
	holds err '^rig: the kernel reported a problem'
}

test_preemption_model()
{
	local model

	expect 0 rig -- cat /sys/kernel/debug/sched/preempt
	[[ $SERIES_VERSION == "$STABLE_LINUX" ]] && model=voluntary || model=lazy
	holds out "\($model\)"
	expect 0 rig --append preempt=full -- cat /sys/kernel/debug/sched/preempt
	holds out '\(full\)'
}

# The kernel keeps some of each node's memory for itself, and does not count it.
test_nodes()
{
	local megabytes

	expect 0 rig --nodes 3 --cpus 6 --memory 2048 -- sh -c 'cd /sys/devices/system/node
		cat node*/cpulist node*/meminfo'
	grep -v '^Node\|^$' out >cpus
	equals cpus $'0-1\n2-3\n4-5'
	awk '/MemTotal/ { print int($4 / 1024) }' out >sizes
	[[ $(wc -l <sizes) == 3 ]] || fail "not three nodes with memory"
	while read -r megabytes; do
		((megabytes > 550 && megabytes <= 683)) || fail "a node has $megabytes MB"
	done <sizes
}

test_cores()
{
	expect 0 rig --cores smt -- cat /sys/devices/system/cpu/cpu1/topology/thread_siblings_list
	equals out 0-1
	expect 0 rig --cores mixed -- sh -c 'cat /sys/devices/system/cpu/cpu?/cpu_capacity'
	equals out $'1024\n128'
	expect 2 rig --cores smt --cpus 3 -- true
	holds err 'even number of CPUs'
}

test_impossible_nodes()
{
	expect 2 rig --nodes 4 -- true
	holds err 'cpus to be a multiple of 4, not 2'
	expect 2 rig --nodes 2 --cpus 3 -- true
	holds err 'cpus to be a multiple of 2, not 3'
	expect 2 rig --nodes 8 --cpus 8 --memory 512 -- true
	holds err 'memory of at least 1024, not 512'
}

test_sudden_power_off()
{
	expect 125 rig -- poweroff -f
	holds err 'stopped unexpectedly'
}

test_bad_options()
{
	local option

	for option in '--cpus 0' '--cpus 2x' '--memory 1' '--mode el3' '--gic 4' '--seed -1' \
		      '--add missing' '--disk missing' '--image missing' '--unpack .' '--timeout' \
		      '--nodes 0' '--nodes 17' '--nodes two' '--cores big' \
		      '--speed 0' '--speed 65' '--speed 1.234' '--speed 1,5' \
		      '--switch-cost -1' '--switch-cost 2us' '--switch-cost 2000' \
		      '--turn 0' '--turn 1001' '--turn 4' \
		      '--frobnicate'; do
		# shellcheck disable=SC2086
		expect 2 rig $option
		holds err "${option% *}"
	done
}

test_guest_bad_options()
{
	expect 0 rig --cpus 1 -- sh -c 'for options in "--vcpus 0" "--vcpus 2 --pin" "--kernel x" \
		"--add missing" "--name a,b" -x; do guest $options -- true; echo $?; done; ls /tmp'
	equals out $'2\n2\n2\n2\n2\n2'
	holds err 'pin needs a host CPU'
}

# Like QEMU before 11.1, this emulator runs WFE as NOP.
test_emulator_without_wfe_trap()
{
	cat >qemu <<-'EOF'
		#!/bin/bash
		perl -0777 -pe 's/\x5f\x20\x03\xd5/\x1f\x20\x03\xd5/g' "${@: -1}" >"$0.bin"
		exec qemu-system-aarch64 "${@:1:$#-1}" "$0.bin"
	EOF
	chmod +x qemu
	RIG_QEMU=$PWD/qemu expect 125 rig -- echo booted
	holds err 'does not trap WFE'
	equals out ''
}

test_guest_dialogue_pinning_and_warning()
{
	expect 125 rig -- sh -c 'mkfifo /tmp/in /tmp/out
		guest --vcpus 2 --pin -- sh </tmp/in >/tmp/out &
		exec 3>/tmp/in 4</tmp/out
		echo nproc >&3
		read -r answer <&4
		echo "$answer"
		for task in /proc/$(pidof qemu-system-aarch64)/task/*; do
			grep -q KVM "$task/comm" || continue
			echo $(cat "$task/comm") $(grep Cpus_allowed_list "$task/status")
		done | sort
		echo "echo \"<4>WARNING: planted\" >/dev/kmsg" >&3
		exec 3>&-
		wait $!'
	equals out $'2\nCPU 0/KVM Cpus_allowed_list: 0\nCPU 1/KVM Cpus_allowed_list: 1'
	holds err '^guest: the kernel reported a problem'
}

test_debian_guest_on_nvhe()
{
	expect 0 rig --mode nvhe --gic 2 -- sh -c 'dmesg | grep "mode initialized"
		guest --vcpus 1 --kernel debian -- cat /proc/version'
	holds out 'nVHE mode'
	holds out '^Linux version .*Debian.*Debian'
}

test_counted_runs_repeat()
{
	local job=(-- sh -c 'grep "now at" /proc/timer_list; head -c 16 /dev/urandom | xxd')

	expect 0 rig --counted --cpus 1 --seed 5 "${job[@]}"
	mv out first
	expect 0 rig --counted --cpus 1 --seed 5 "${job[@]}"
	diff first out
	expect 0 rig --counted --cpus 1 --seed 6 "${job[@]}"
	! cmp -s first out || fail "the seed makes no difference"
}

# A spinning CPU takes half of the instructions, so the other needs twice as long.
test_counted_corrections()
{
	local alone held in_guest after yields

	cat >job <<-'EOF'
		now() { awk '/now at/ { print $3; exit }' /proc/timer_list; }
		work() {
			start=$(now)
			"$@" taskset 1 awk 'BEGIN { while (i++ < 20000); }'
			echo $(($(now) - start))
		}
		work
		work spin-idle
		mkfifo /tmp/in /tmp/out
		guest --vcpus 1 -- sh -c 'echo up; cat' </tmp/in >/tmp/out &
		exec 3>/tmp/in 4</tmp/out
		read -r _ <&4
		work
		exec 3>&-
		wait
		work
		head -c 262144 /guest/patched/Image | hexdump -ve '1/4 "%08x\n"' | grep -c d503203f || :
	EOF
	expect 0 rig --counted --cpus 2 --add job -- sh /added/job
	read -r alone held in_guest after yields < <(xargs <out)
	((held > alone * 3 / 2)) || fail "idle CPUs do not spin under spin-idle"
	((in_guest > alone * 3 / 2)) || fail "idle CPUs do not spin during a guest's command"
	((after < alone * 5 / 4)) || fail "idle CPUs still spin after the guest"
	head -c 262144 "$KERNEL/obj/arch/arm64/boot/Image" | od -An -v -tx4 >words
	holds words d503203f
	((yields == 0)) || fail "the guest's image has YIELD instructions"
}

# near FIGURE EXPECTED WHAT: within 5%.
near()
{
	(($1 * 100 >= $2 * 95 && $1 * 100 <= $2 * 105)) || fail "$3: $1, and not about $2"
}

# The host's kernel and a guest's each read the counter's rate for themselves.
test_speed()
{
	local speed

	cat >job <<-'EOF'
		start=$(bench-clock)
		awk 'BEGIN { while (i++ < 100000); }'
		echo $(($(bench-clock) - start))
	EOF
	for speed in 1 0.5 4; do
		expect 0 rig --counted --cpus 1 --speed $speed --add job -- sh -c 'sh /added/job
			guest --vcpus 1 --add /added/job -- sh /added/job'
		mv out "at-$speed"
	done
	paste at-1 at-0.5 at-4 >figures
	[[ $(wc -w <figures) == 6 ]] || fail "not a time for the host and for the guest"
	while read -r usual slow fast; do
		near "$slow" $((usual * 2)) "the time at speed 0.5"
		near "$fast" $((usual / 4)) "the time at speed 4"
	done <figures
}

# Two vCPUs that do nothing but exit share one of two CPUs, under mainline and then under our
# policy. The trace has the mean time since the last entry, with a switch in between and without.
test_switch_cost()
{
	local cost free_switch free_same switch same

	cat >job <<-'EOF'
		cd /sys/kernel/tracing
		echo 64 >buffer_size_kb
		echo noirq-info >trace_options
		echo 1 >events/kvm/kvm_entry/enable
		for _ in mainline ours; do
			: >trace
			spin-idle taskset 1 bench-exit bare 2 2 >/dev/null
			awk '/kvm_entry/ {
				if (last) { n[$1 != last]++; sum[$1 != last] += ($3 - at) * 1e9 }
				last = $1; at = $3
			} END { printf "%d %d\n", sum[1] / n[1], sum[0] / n[0] }' trace
			modprobe kvm_wfx
		done
	EOF
	for cost in 1 50001; do
		expect 0 rig --counted --speed 2 --switch-cost $cost --add job -- sh /added/job
		mv out "at-$cost"
	done
	paste at-1 at-50001 | tee figures
	[[ $(wc -w <figures) == 8 ]] || fail "not two times for each policy"
	while read -r free_switch free_same switch same; do
		near $((switch - free_switch)) 50000 "what a switch loses"
		((same - free_same < 2500)) || fail "an entry of the same vCPU takes longer"
	done <figures
}

# With turns this long, an IPI and its answer are nearly all waiting for the other CPU's.
test_turn()
{
	local turn

	for turn in 20 40; do
		expect 0 rig --counted --turn $turn -- bench-membarrier 200
		sed 's/.*call_ns=//' out >"at-$turn"
	done
	near "$(<at-40)" $(($(<at-20) * 2)) "an IPI with turns twice as long"
}

run_tests "$@"
