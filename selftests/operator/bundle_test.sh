#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The bundle, in an arm64 Debian system that has the rig's module installed. Each case builds on
# the first.

export PATH="$PATH:/bin:/sbin"
ln -sfn /rig/selftests /selftests
ln -sfn /rig/bench /bench
mkdir -p /lib/modules
ln -sfn "/rig/usr/lib/modules/$(uname -r)" /lib/modules/
# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

HOME_DIR='/var/tmp/first run'
BUNDLE=$HOME_DIR/kvm-wfx-tests

state_of_host()
{
	grep -s . /sys/module/kvm_wfx/parameters/* /sys/module/kvm/parameters/halt_poll_ns \
		/sys/kernel/debug/sched/features /sys/kernel/debug/sched/base_slice_ns \
		/sys/devices/system/cpu/online /sys/fs/cgroup/cgroup.subtree_control /proc/swaps \
		/proc/mounts || :
	find /sys/fs/cgroup /sys/kernel/debug/kvm /sys/kernel/tracing/instances /run -maxdepth 1 -type d
}

is_as_before()
{
	same "$(state_of_host)" "$before"
}

is_restored()
{
	[ "$(state_of_host)" = "$before" ]
}

test_it_unpacks()
{
	mkdir -p "$HOME_DIR"
	tar -xf /added/kvm-wfx-tests.tar.gz -C "$HOME_DIR" --warning=no-timestamp
	rm /added/kvm-wfx-tests.tar.gz
	expect 0 "$BUNDLE/wfxctl" doctor
	holds out '^module: +loaded'
	[ -f "$BUNDLE/README" ] && [ -f "$BUNDLE/module/Kbuild" ]
}

test_the_parts_run_alone()
{
	cd "$BUNDLE"
	expect 0 ./run_kselftest.sh -t kvm_wfx:cap_test
	holds out '^ok 1 selftests: kvm_wfx: cap_test$'

	expect 0 bench/run --reps 1 --policy stock --policy ours cyclictest-1on1
	holds out '^cyclictest-1on1: native'
	holds out '^  latency +[0-9]'
	grep -q 'on the machine itself' bench/results/native.json
}

test_survey()
{
	echo 12345 >/sys/module/kvm_wfx/parameters/spin_ns
	before=$(state_of_host)
	expect 0 "$BUNDLE/survey" --trial
	is_as_before
	holds err '^\[4/4, [0-9]+ min\] fleet-mixed$'

	cp "$BUNDLE/kvm-wfx-results.html" "$dir/out"
	holds out '>fleet-mixed: redis</text>'
	holds out '<td>switch</td><td>[0-9]'
	holds out '<td>farthest cache line</td><td>[0-9]'
	holds out '>[1-9][0-9]* cases passed'
	holds out '^GIC: +GICv3'
	lacks out 'Missing|Emulated'
	grep -q '"redis/p99_ns": [1-9]' "$BUNDLE/kvm-wfx-results.json"
}

test_a_killed_run_is_undone()
{
	rmmod kvm_wfx
	before=$(state_of_host)
	for signal in KILL HUP; do
		setsid "$BUNDLE/bench/enter" 2 bench-host 'boot --vcpus 1' load_module \
			cgroup_for_each_vm tune_scheduler 'sleep 1000' &
		await grep -qx 100000 /sys/kernel/debug/sched/base_slice_ns
		kill -s $signal -- -$!
		await is_restored
	done
}

test_a_run_ends_in_time()
{
	before=$(state_of_host)
	expect 143 env KVM_WFX_DEADLINE=$(($(date +%s) + 10)) "$BUNDLE/bench/enter" 1 sleep 1000
	is_as_before
}

test_a_host_that_is_not_ready_is_refused()
{
	expect 1 "$BUNDLE/survey" --cpus 3 --trial
	holds err 'takes CPUs 0 to 2'

	mount -n --bind /dev /rig/dev
	chroot /rig qemu-system-aarch64 -M none -nodefaults -display none -accel kvm &
	await test -e "$CLASS/$!-0"
	expect 1 "$BUNDLE/survey" --trial
	holds err 'VMs are running'
}

run_tests "$@"
