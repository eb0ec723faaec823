#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A BPF scheduler comes and goes under an overcommitted guest: scripts/rig --kernel bpf,
# with what the Makefile builds added.

# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

start_scheduler()
{
	/added/load /added/plain.bpf.o &
	scheduler=$!
	await grep -qx enabled /sys/kernel/sched_ext/state
}

stop_scheduler()
{
	# The kernel throws out a scheduler under which a task stalls.
	grep -qx enabled /sys/kernel/sched_ext/state
	kill "$scheduler"
	await grep -qx disabled /sys/kernel/sched_ext/state
}

test_wfi_traps()
{
	start_scheduler
	start --vcpus 1
	inside 'cyclictest -q -i 500 -l 2000 >/dev/null'
	same "$(cat "$vm/wfi_state") $(cat "$vm/stats/auto_short_idle")" 'trap metered 0 0'
	stop_scheduler
}

# The policy goes on parking, but gets no help from the scheduler.
test_waiters_park()
{
	start_scheduler
	start
	inside 'torture_start spin_lock'
	grows parked_ns
	stays moved gave_way
	inside torture_stop
	stop_scheduler
}

run_tests "$@"
