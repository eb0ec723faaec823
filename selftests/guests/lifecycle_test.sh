#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A guest under lock load runs on while its features go, come back, or are set up anew.

# shellcheck source=selftests/guests/lib.sh
. /added/lib.sh

test_pv_cleared_and_module_unloaded()
{
	start_loaded
	echo none >"$vm/pv"
	is_not_served
	echo default >"$vm/pv"
	is_served

	rmmod kvm_wfx
	inside torture_advances
	modprobe kvm_wfx
	echo "$ALL" >"$vm/pv"
	is_served
	finish
}

has_one_vm()
{
	vm=$(echo /sys/class/kvm_wfx/*)
	[ -d "$vm" ]
}

# migrate FEATURES: to a new QEMU, whose VM is offered these.
migrate()
{
	from=$guests sender=$! socket=$dir/socket$guests
	offer "$1"
	# shellcheck disable=SC2086 # $GUEST is a list.
	launch $GUEST --qemu "$(monitor $((from + 1))) -incoming unix:$socket"
	await test -S "$socket"
	printf '%s\n' 'migrate_set_parameter downtime-limit 100000' \
		'migrate_set_parameter max-bandwidth 100G' "migrate -d unix:$socket" \
		>"$dir/monitor$from.in"
	await has_migrated "$from"
	echo quit >"$dir/monitor$from.in"
	# To vm-run, a guest that moves away has stopped unexpectedly.
	wait "$sender" || :
	await has_one_vm
	inside torture_advances
}

test_migration_away_and_back()
{
	start_loaded --qemu "$(monitor 1)"
	migrate none
	is_not_served
	migrate "$ALL"
	is_served
	finish
}

test_migration_of_a_plain_guest()
{
	start --qemu "$(monitor 1)"
	inside "torture_start spin_lock"
	migrate "$ALL"
	is_not_served
	uses ''
	finish
}

# restart COMMAND: one that boots the guest again.
restart()
{
	inside "touch /tmp/old; $1"
	inside "test ! -e /tmp/old && torture_start spin_lock"
}

test_reboot()
{
	start_loaded --qemu '-action reboot=reset'
	echo preempted,spinlock >"$vm/pv"
	restart 'reboot -f'
	uses 'preempted spinlock'
	is_served
	finish
}

# The second kernel does not use the flag. Without EFI, it would not know where
# the first one has put the tables of an ITS.
test_kexec()
{
	start_loaded --qemu '-M msi=off' --memory 256 --add /guest/patched/Image
	inside "cd / && find . -xdev ! -name Image | cpio -o -H newc >/tmp/initrd 2>/dev/null"
	inside "kexec -s -l /added/Image --initrd /tmp/initrd --reuse-cmdline \
		--append clocksource.arm_arch_timer.evtstrm=0"
	restart 'kexec -e'
	uses 'defer spinlock idle'
	grows pv_wait_kicked
	stays pv_preempted
	finish
}

has_flagged()
{
	grep -q "vcpu=$1 preempted=1" /sys/kernel/tracing/trace
}

test_cpu_hotplug()
{
	start_loaded
	inside "replug && replug"
	echo 1 >/sys/kernel/tracing/events/kvm/kvm_wfx_flags/enable
	for vcpu in 0 1 2 3; do await has_flagged $vcpu; done
	echo 0 >/sys/kernel/tracing/events/kvm/kvm_wfx_flags/enable
	is_served
	finish
}

# stop_machine() spins without WFE, and under mainline its sibling would never run.
test_cpu_hotplug_with_real_time_vcpus()
{
	start --vcpus 2
	for task in /proc/"$(cat "$vm/pid")"/task/*; do
		grep -q '^CPU ' "$task/comm" || continue
		taskset -pc 1 "${task##*/}" >/dev/null
		bench-realtime "${task##*/}"
	done
	inside replug
	is_above sample_wait 0
	stop
}

# stays_asleep THREAD
stays_asleep()
{
	ran=$(cat "/proc/$1/schedstat") || return
	sleep 0.5
	[ "$(cat "/proc/$1/schedstat")" = "$ran" ]
}

# each_vcpu_halts_or_has_parked TIMES: a CPU that Linux has stopped loops over WFE and WFI, and
# halts unless an interrupt is pending.
each_vcpu_halts_or_has_parked()
{
	while read -r _ thread _ _ _ _ parks _; do
		[ "$parks" -ge "$1" ] || stays_asleep "$thread" || return
	done <"$vm/vcpu_stats"
}

# It finds no root, and then stays in mdelay().
test_panicked_guest_gives_its_cpu_up()
{
	qemu-system-aarch64 -accel kvm -cpu host -M virt,gic-version=host -m 64 -smp 2 -nodefaults \
		-display none -serial "file:$dir/console" -kernel /guest/patched/Image \
		-append console=ttyAMA0 &
	await grep -qs 'end Kernel panic' "$dir/console"
	await has_one_vm
	await each_vcpu_halts_or_has_parked 500
}

run_tests "$@"
