#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# wfxctl place, on a host of 4 CPUs.

# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

CGROUPS=/sys/fs/cgroup
RECORD=/run/kvm-wfx/homes
HOME_CPUS='[0-3]([-,][0-3])*'
mkdir -p /run

# cpus_of VM: the affinities of its vCPUs, each once.
cpus_of()
{
	awk '{ print $2 }' "$CLASS/$1/vcpu_stats" | while read -r tid; do
		sed -n 's/^Cpus_allowed_list:\t//p' "/proc/$tid/status"
	done | sort -u | xargs
}

is_on()
{
	[ "$(cpus_of "$1")" = "$2" ]
}

# give VM CPUS
give()
{
	awk '{ print $2 }' "$CLASS/$1/vcpu_stats" | xargs -n 1 taskset -pc "$2" >/dev/null
}

# The scheduler gives threads of nice 10 a tenth of the time, while their share counts them whole.
behind()
{
	running behind 4 "$ALL_ON$LOOP"
	a=$id a_pid=$pid
	awk '{ print $2 }' "$CLASS/$a/vcpu_stats" | xargs renice -n 10 -p
	running ahead 4 "$ALL_ON$LOOP"
	b=$id b_pid=$pid
}

start_placing()
{
	wfxctl place "$@" &
	placer=$!
}

stop_placing()
{
	kill "$placer"
	wait "$placer"
}

mask_of()
{
	tid=$(awk '{ print $2; exit }' "$CLASS/$1/vcpu_stats")
	sed -n 's/^Cpus_allowed:\t/0x/p' "/proc/$tid/status"
}

# Which CPUs each gets depends on where the host's other load is.
divide_the_host()
{
	[ $(($(mask_of "$a") ^ $(mask_of "$b"))) = 15 ]
}

are_apart()
{
	await divide_the_host
}

are_free()
{
	same "$(cpus_of "$a") $(cpus_of "$b")" "${1-0-3} ${2-0-3}"
	[ ! -e $RECORD ]
}

test_homes_come_and_go()
{
	behind
	expect 1 wfxctl doctor
	holds out "^advice: VM $a .*share of [12]\... CPUs, but gets 0"
	expect 0 wfxctl place --dry-run
	holds out "^$a .* $HOME_CPUS +behind$"
	holds out "^$b .* $HOME_CPUS +ahead$"
	are_free

	start_placing
	are_apart
	expect 0 wfxctl top 0.2 1
	holds out "^$a .* [12]..\.. $HOME_CPUS +behind$"
	expect 0 wfxctl stat --prometheus
	holds out "^kvm_wfx_home_cpus.vm=\"$b\".*home=\"$HOME_CPUS\"} [1-3]$"
	holds out "^kvm_wfx_share_cpus.vm=\"$b\".*} [12]"
	expect 0 wfxctl doctor

	freeze "$a_pid"
	await is_on "$b" 0-3
	kill -CONT "$a_pid"
	are_apart
	stop_placing
	are_free
}

test_a_vm_that_exits_leaves_room()
{
	behind
	start_placing
	are_apart
	end "$b_pid"
	await is_on "$a" 0-3
	stop_placing
}

test_a_killed_run_is_undone()
{
	behind
	give "$b" 1-3
	for how in --undo ''; do
		start_placing
		await test -s $RECORD
		await eval "! is_on $b 1-3"
		expect 1 wfxctl place $how
		holds err "another 'wfxctl place' is running"
		kill -9 "$placer"
		wait "$placer" || :
		[ -s $RECORD ]

		start_placing $how
		[ "$how" ] || { sleep 0.2 && kill "$placer"; }
		wait "$placer"
		are_free 0-3 1-3
	done
}

test_an_affinity_that_is_given_meanwhile_holds()
{
	behind
	start_placing
	are_apart
	give "$a" 3
	sleep 1.5
	is_on "$a" 3
	stop_placing
	are_free 3 0-3
}

test_a_cpuset_can_shrink_and_grow()
{
	behind
	echo +cpuset >$CGROUPS/cgroup.subtree_control
	enter_cgroup place "$a_pid"
	enter_cgroup place "$b_pid"
	start_placing
	are_apart
	echo 2-3 >$CGROUPS/place/cpuset.cpus
	await eval "{ is_on $a 2 && is_on $b 3; } || { is_on $a 3 && is_on $b 2; }"
	stop_placing
	are_free 2-3 2-3
	echo 0-3 >$CGROUPS/place/cpuset.cpus
	are_free
}

test_an_affinity_outlasts_a_cpuset_that_has_left_it()
{
	behind
	give "$a" 0-2
	echo +cpuset >$CGROUPS/cgroup.subtree_control
	enter_cgroup away "$a_pid"
	start_placing
	await eval "! is_on $a 0-2"
	echo 3 >$CGROUPS/away/cpuset.cpus
	stop_placing
	echo 0-3 >$CGROUPS/away/cpuset.cpus
	expect 0 wfxctl place --undo
	are_free 0-2 0-3
}

test_a_host_cpu_can_go_and_come()
{
	online=/sys/devices/system/cpu/cpu3/online
	behind
	start_placing
	are_apart
	echo 0 >$online
	sleep 1.5
	stop_placing
	echo 1 >$online
	are_free
}

test_some_vcpus_are_left_alone()
{
	behind
	wfxctl set "$b" profile=mainline
	expect 0 wfxctl place --dry-run
	lacks out ' [0-3](-[0-3])? +(behind|ahead)$'

	wfxctl set "$b" profile=balanced vcpu_wfe_trap=notrap:0-3
	expect 0 wfxctl place --dry-run
	holds out "^$b .* - +ahead$"

	wfxctl set "$b" vcpu_wfe_trap=inherit
	expect 0 wfxctl place --dry-run behind
	holds out "^$b .* - +ahead$"

	taskset -pc 0 "$(tid_of 0)" >/dev/null
	bench-realtime "$(tid_of 2)"
	start_placing
	await test -s $RECORD
	sleep 0.2
	grep -q "^$(tid_of 1) " $RECORD
	if grep -q "^$(tid_of 0) " $RECORD; then die "a pinned vCPU has a home"; fi
	if grep -q "^$(tid_of 2) " $RECORD; then die "a real-time vCPU has a home"; fi
	stop_placing
}

test_it_needs_the_module()
{
	behind
	start_placing
	are_apart
	tid=$(tid_of 0)
	rmmod kvm_wfx
	expect 1 wait "$placer"
	grep -q '^Cpus_allowed_list:.0-3$' "/proc/$tid/status"
	expect 1 wfxctl place
	holds err 'module is not loaded'
	expect 0 wfxctl place --undo
}

test_bad_usage_changes_nothing()
{
	expect 1 wfxctl place nobody
	holds err "no VM has the name or pid 'nobody'"
	expect 2 wfxctl place --undo all
	expect 1 as_nobody wfxctl place
	holds err 'takes root'
}

run_tests "$@"
