#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # awk expands these.
#
# wfxctl trace: scripts/rig --kernel bpf, with the guest's System.map added.

# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

# trace NAME ARGUMENT...: in the background, until finish.
trace()
{
	name=$1
	shift
	wfxctl trace --lines 1000 "$@" >"$dir/$name" 2>"$dir/$name.err" &
	tracer=$!
	await grep -q Tracing "$dir/$name.err"
}

finish()
{
	kill "$1"
	wait "$1"
}

sum()
{
	(cd "$vm/stats" && cat "$@") | awk '{ sum += $1 } END { print sum + 0 }'
}

counters()
{
	echo "$(sum wfe_exits) $(sum park_woken park_timeout)" \
		"$(sum boost_word boost_ipi boost_pending boost_heuristic handback yield_fail)" \
		"$(sum sample_wait)"
}

# total TITLE COLUMN: of the table under that title.
total()
{
	awk -v title="^$1" -v column="$2" '$0 ~ title { inside = 1; next } !NF { inside = 0 }
		inside { sum += $column } END { print sum + 0 }' "$dir/out"
}

agrees_under()
{
	start --name busy --append nokaslr
	vmm=$(cat "$vm/pid")
	wfxctl set busy "$@"
	paused quiet
	send 1 'while :; do hackbench -g 1 -l 20; done >/dev/null'
	freeze "$vmm"

	trace other quiet
	other=$tracer
	trace out --map /added/System.map busy
	before=$(counters)
	kill -CONT "$vmm"
	await is_above wfe_exits $((${before%% *} + 2000))
	freeze "$vmm"
	finish "$tracer"
	finish "$other"
	# shellcheck disable=SC2046,SC2086 # Two lists of four.
	set -- $before $(counters)
	kill -CONT "$vmm"
	exits=$(($5 - $1)) parks=$(($6 - $2)) yields=$(($7 - $3)) sampled=$(($8 - $4))
	cat "$dir/out"

	holds out "^  WFE exits +$exits +$exits +0$"
	holds out "^  parks +$parks +$parks +0$"
	holds out "^  yields +$yields +$yields +0$"
	waits=$(total Waits 4)
	same "$(total Where 4)" "$waits"
	# A sampled wait whose word cannot be read gets a short turn, and does not stay in the host.
	[ "$waits" -ge $exits ]
	[ "$waits" -le $((exits + sampled)) ]
	same "$(total Parks 4) $(total Who 4)" "$parks $yields"
	holds out "^  $vmm-0 +[0-3] +[0-3] +[1-9]"
	holds out '^Yield-to-run.*: [1-9]'
	holds out 'queued_spin_lock_slowpath\+0x'
	holds other '^  WFE exits +0 +0 +0$'
}

test_parks_and_handovers()
{
	agrees_under wfe_trap=trap
	[ "$parks" -gt 0 ]
}

test_mainline_yields()
{
	agrees_under wfe_trap=trap yield=stock spin_ns=0
	holds out nobody
}

# KVM does not call the module for such a VM's waits.
test_waits_under_mainline()
{
	start --name busy --append nokaslr
	wfxctl set busy profile=mainline
	send 1 'while :; do hackbench -g 1 -l 20; done >/dev/null'
	trace out --map /added/System.map
	await is_above wfe_exits $(($(sum wfe_exits) + 2000))
	finish "$tracer"
	holds out '^  WFE exits +[1-9][0-9]{3,} '
	holds out 'queued_spin_lock_slowpath\+0x'
}

test_ends_by_itself()
{
	paused vm
	expect 0 wfxctl trace --duration 100ms vm
	holds out '^Traced for'
	trace out vm
	end "$pid"
	wait "$tracer"
	holds out.err 'has gone'
	holds out '^Traced for'
}

test_bad_maps()
{
	expect 1 wfxctl trace --map /missing
	holds err '/missing: No such file'
	expect 1 wfxctl trace --map /etc/passwd
	holds err 'passwd:1: expected'
	head /proc/kallsyms | tr '\n' '\r' >"$dir/joined"
	expect 1 wfxctl trace --map "$dir/joined"
	holds err 'joined:1: expected'
	as_nobody head /proc/kallsyms >"$dir/hidden"
	expect 1 wfxctl trace --map "$dir/hidden"
	holds err 'no addresses'
}

run_tests "$@"
