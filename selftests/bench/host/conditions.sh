# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154,SC2034 # The parts of bench-host share variables.
#
# The conditions that a case puts its VM in: neighbours, cgroups, scheduling and memory.

CGROUPS=/sys/fs/cgroup
KSM=/sys/kernel/mm/ksm

# A thread that would use a fifth of a CPU if it never had to wait for one.
start_neighbour()
{
	bench-rhythm 1 750 200 2000000000 &
	hogs=$!
}

start_busy_loops()
{
	for cpu in $(seq 0 $((cpus - 1))); do
		taskset -c "$cpu" awk 'BEGIN { for (;;); }' &
		hogs="${hogs-} $!"
	done
}

# make_cgroup NAME PID...
make_cgroup()
{
	group=$CGROUPS/$1
	shift
	echo +cpu >$CGROUPS/cgroup.subtree_control
	mkdir "$group"
	for pid; do echo "$pid" >"$group/cgroup.procs"; done
}

# Puts the VM in one cgroup, and a busy loop for each CPU in its sibling.
start_hogs()
{
	make_cgroup bench-vm "$vmms"
	start_busy_loops
	# shellcheck disable=SC2086 # $hogs is a list.
	make_cgroup bench-hogs $hogs
}

# cgroup_mode MODE: how the scheduler spreads a group's weight over the CPUs. Linux 6.12
# has only smp.
cgroup_mode()
{
	[ "$1" != smp ] || [ -e /sys/kernel/debug/sched/cgroup_mode ] || return 0
	echo "$1" >/sys/kernel/debug/sched/cgroup_mode
}

# quota RUN_US PERIOD_US
quota()
{
	make_cgroup bench-vm "$vmms"
	put "$1 $2" "$group/cpu.max"
	period_us=$2
}

# refilled COMMAND...: waits a period first, for the quota that the last run has used up.
refilled()
{
	usleep "$period_us"
	"$@"
}

cgroup_for_each_vm()
{
	for vmm in $vmms; do make_cgroup "bench-vm-$vmm" "$vmm"; done
}

cgroup_for_vcpu()
{
	mkdir "$group/vcpu$index"
	put threaded "$group/vcpu$index/cgroup.type"
	put "$tid" "$group/vcpu$index/cgroup.threads"
}

# As libvirt lays a VM out.
cgroup_for_each_vcpu()
{
	make_cgroup bench-vm "$vmms"
	each_vcpu cgroup_for_vcpu
	put +cpu "$group/cgroup.subtree_control"
}

make_vcpu_realtime()
{
	bench-realtime "$tid"
}

realtime_vcpus()
{
	each_vcpu make_vcpu_realtime
}

# Moves the VM's every thread, vhost's too, to CPU 0.
confine_vm()
{
	for task in /proc/"$vmms"/task/*; do
		taskset -pc 0 "${task##*/}" >/dev/null
	done
}

# Gives the guest pages that are all alike, and hurries KSM on until it has reached them.
# It is left stopped, and set to merge a few at each tick, so that they last.
prepare_merging()
{
	[ -d $KSM ] || die "this kernel has no KSM"
	ask "fill_with_equal_pages 80"
	read -r first <$KSM/pages_sharing
	echo 1 >$KSM/sleep_millisecs
	echo 1000 >$KSM/pages_to_scan
	echo 1 >$KSM/run
	for _ in $(seq 500); do
		sleep 0.01
		read -r last <$KSM/pages_sharing
		[ $((last - first)) -lt 2000 ] || break
	done
	echo 0 >$KSM/run
	[ $((last - first)) -ge 2000 ] || die "KSM does not merge the guest's memory"
	echo 20 >$KSM/pages_to_scan
}

# Compaction does not see the free pages on a CPU's own list, so this keeps those lists short.
prepare_compacting()
{
	put 100000 /proc/sys/vm/percpu_pagelist_high_fraction
}
