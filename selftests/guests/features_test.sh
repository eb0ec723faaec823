#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A Linux guest uses what it is offered, and its locks hold under locktorture.

# shellcheck source=selftests/guests/lib.sh
. /added/lib.sh

# tortured FEATURES TYPE...: leaves the guest running.
tortured()
{
	offer "$1"
	start
	uses "$1"
	shift
	inside "torture $*"
}

test_preempted()
{
	tortured preempted mutex_lock rwsem_lock spin_lock
	is_above pv_preempted 0
	stop
}

test_defer()
{
	tortured defer spin_lock mutex_lock
	is_above pv_holder_preempted 0
	! grep -q deferral /sys/module/kvm_wfx/host/parts || is_above defer_granted 0
	stop
}

test_spinlock()
{
	tortured spinlock spin_lock spin_lock_irq rw_lock
	is_above pv_kick 0
	is_above pv_wait_kicked 0
	stop
}

has_entered()
{
	[ "$(inside "bench-sleep fair $2 300 >/dev/null; idle_usage $1")" -gt 0 ]
}

test_idle()
{
	tortured idle spin_lock mutex_lock
	names=$(inside "cat \$CPUS/cpuidle/current_driver \$CPUS/cpu3/cpuidle/state?/name | xargs")
	[ "$names" = 'kvm_idle poll light deep' ] || die "the driver and its states are: $names"
	await has_entered 1 1000
	await has_entered 2 20000
	stop
}

# A guest may poll only while nobody wants its CPUs, which takes fewer vCPUs than CPUs.
test_idle_polling()
{
	offer idle
	start --vcpus 1
	inside "only_idle_state poll; sleep 0.5"
	await has_entered 0 1000
	stop
}

test_all()
{
	tortured "$ALL" spin_lock spin_lock_irq rw_lock mutex_lock rwsem_lock
	is_above pv_preempted 0
	is_above pv_wait_kicked 0
	stop
}

test_guest_can_decline()
{
	offer "$ALL"
	start --append 'nopvspin cpuidle.off=1 clocksource.arm_arch_timer.evtstrm=0'
	uses defer
	inside "torture spin_lock"
	[ "$(cat "$vm/stats/pv_kick" "$vm/stats/pv_preempted" | xargs)" = '0 0' ]
	stop
}

# The rig's host is the same kernel, on a machine of its own.
test_no_hypervisor()
{
	# shellcheck source=selftests/guests/inside.sh
	. /added/inside.sh
	[ -z "$(features)" ]
	torture spin_lock mutex_lock
}

run_tests "$@"
