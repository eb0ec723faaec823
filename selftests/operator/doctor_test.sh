#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2086 # The policies are lists.
#
# wfxctl doctor, and set's warning. Each piece of advice is followed, and has to go away.

# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

test_describes_the_host()
{
	mode=$(sed -n 's/.*kvm-arm.mode=\([a-z]*\).*/\1/p' /proc/cmdline)
	gic=3
	grep -qs gic-v3 /sys/firmware/devicetree/base/intc*/compatible || gic=2

	expect 0 wfxctl doctor
	holds out '^kernel: .*, patched$'
	holds out '^module: +loaded$'
	holds out "^KVM mode: +${mode:-vhe}$"
	holds out "^GIC: +GICv$gic$"
	if dmesg | grep 'kvm.*reduced performance'; then
		holds out "^note: the GIC's CPU interface traps"
	else
		lacks out 'CPU interface traps'
	fi
	model=$(sed 's/.*(\(.*\)).*/\1/' /sys/kernel/debug/sched/preempt)
	holds out "^preemption: +$model$"
	if grep -q ' sched_handover$' /proc/kallsyms && uname -r | grep -q '^6\.12\.'; then
		holds out '^parts: +core stops hints handover$'
		holds out '^missing: +deferral: defer_ns has no effect'
	elif grep -q ' sched_handover$' /proc/kallsyms; then
		holds out '^parts: +core stops hints handover deferral$'
		lacks out '^missing:'
	else
		holds out '^parts: +core$'
		holds out '^missing: +stops: lock convoys'
		holds out '^missing: +handover: .*gain less'
		holds out '^missing: +deferral: defer_ns has no effect'
		holds out '^missing: +hints: pv has no effect'
	fi
	holds out "^parameters: +$(grep -oE '(kvm-arm.mode|preempt)=[a-z]+' /proc/cmdline || echo none)"

	rmmod kvm_wfx
	expect 1 wfxctl doctor
	holds out '^kernel: .*, patched$'
	holds out '^module: +NOT loaded'
	holds out "^KVM mode: +${mode:-vhe}$"
}

no_advice()
{
	expect 0 wfxctl doctor
	holds out 'No advice'
}

# mends PATTERN: doctor gives that advice, and none after its commands have run.
mends()
{
	expect 1 wfxctl doctor
	holds out "^advice: VM $id .*$1"
	cp "$dir/out" "$dir/advice"
	sed -n 's/^  mend: //p' "$dir/out" | sh -e
	no_advice
}

test_emulator_beside_an_untrapped_vcpu()
{
	sleeping fast 1
	pin "$pid" 1
	no_advice
	wfxctl set fast --vcpus 0 wfi_trap=notrap
	mends "emulator thread $pid .* is pinned on CPU 1"
	lacks advice "thread $(tid_of 0) "
}

test_floating_vm_is_not_called_pinned()
{
	sleeping vm 2
	wfxctl set vm wfi_trap=notrap
	mends 'fill every CPU of the host'
	lacks advice pinned
}

test_untrapped_wfe_on_shared_cpus()
{
	sleeping vm 3
	no_advice
	wfxctl set vm --vcpus 2 wfe_trap=notrap
	mends 'share CPUs with WFE untrapped'
}

test_canary_gets_no_advice()
{
	sleeping vm 1
	wfxctl set vm profile=mainline
	no_advice

	rmmod kvm_wfx
	modprobe kvm_wfx wfe_trap=stock wfi_trap=stock yield=stock spin_ns=0 park_ns=0 defer_ns=0
	no_advice
	reload_module
	mends 'older than the module'
}

test_real_time_vcpus_on_one_cpu()
{
	sleeping vm 2
	# The other CPU is not to count as idle.
	taskset -c 0 awk 'BEGIN { for (;;); }' &
	for vcpu in 0 1; do
		taskset -pc 1 "$(tid_of $vcpu)"
		bench-realtime "$(tid_of $vcpu)"
	done
	no_advice

	for settings in wfi_trap=notrap park_ns=0 profile=mainline '--vcpus 1 wfi_trap=notrap' \
			'yield=ipi profile=latency'; do
		expect 0 wfxctl set vm $settings
		holds err "warning: in VM $id, 2 SCHED_FIFO vCPUs share CPU 1, .* hang"
		mends '2 SCHED_FIFO vCPUs share CPU 1'
	done

	expect 0 wfxctl set vm profile=frugal
	same "$(cat "$dir/err")" ''
	taskset -pc 0 "$(tid_of 0)"
	expect 0 wfxctl set vm park_ns=0 wfi_trap=notrap
	same "$(cat "$dir/err")" ''
}

is_throttled()
{
	grep -q 'nr_throttled [1-9]' "/sys/fs/cgroup/$1/cpu.stat"
}

test_throttled_vm()
{
	name="machine-qemu\\x2d1 'a'.scope"
	spinning vm
	enter_cgroup "$name/vcpu0" "$pid"
	limit_cgroup "$name" 1000000
	no_advice
	limit_cgroup "$name" 20000
	await is_throttled "$name"
	freeze "$pid"
	wfxctl doctor >"$dir/out" || :
	kill -CONT "$pid"
	holds out 'No advice'
	mends 'cpu.max allows 0.2 CPUs, and is holding back'
}

test_crowd_beside_an_idle_cpu()
{
	sleeping vm 3
	no_advice
	pin "$pid" 1
	taskset -c 0 awk 'BEGIN { for (;;); }' &
	no_advice
	kill $!
	mends '3 vCPUs are pinned to CPU 1 while other CPUs idle'
	grep -q 'Cpus_allowed_list:.0$' "/proc/$(tid_of 2)/status"
}

test_explains_a_vm()
{
	sleeping idle 1
	expect 0 wfxctl doctor idle
	holds out "^VM $id \\(idle\\)"
	holds out 'seldom lack a CPU'
	lacks out 'holds it back'

	# wfe; b .-4
	running spinner 1 '\137\40\3\325\377\377\377\27'
	pin "$pid" 1
	taskset -c 1 awk 'BEGIN { for (;;); }' &
	wfxctl set spinner profile=mainline
	expect 0 wfxctl doctor spinner
	holds out 'holds it back: yield=stock'
	lacks out '^  Sleeps'

	wfxctl set spinner profile=balanced
	expect 0 wfxctl doctor spinner
	holds out '^  Sleeps in place of spins: [0-9]+'
	lacks out 'holds it back: yield'

	expect 1 wfxctl doctor nobody
	holds err nobody
}

test_mistake_in_the_file()
{
	printf '[defaults]\nyield = fast\n' >$CONF
	expect 2 wfxctl doctor
	holds out "^file: .* has a MISTAKE, so new VMs get mainline's"
	holds err "$CONF:2: yield cannot be"
	expect 0 wfxctl stat --prometheus
	holds out '^kvm_wfx_config_valid 0$'

	printf '[defaults]\nyield = ipi\n' >$CONF
	expect 0 wfxctl stat --prometheus
	holds out '^kvm_wfx_config_valid 1$'
	ln -sf /nowhere $CONF
	expect 1 wfxctl doctor
	rm $CONF
	holds out '^file: .* new VMs get the last good'
}

run_tests "$@"
