#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# wfxctl without the module, on 2 CPUs: under Debian's kernel, which has BTF, or one that has none.

# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

# wfe, and a branch back
WAIT='\137\040\003\325\377\377\377\027'
# Three registers that count, and a branch back
COUNT='\000\004\000\221\041\004\000\221\102\004\000\221\375\377\377\027'
# add, madd and eor, and a branch back
COMPUTE='\000\004\000\221\041\000\000\233\102\000\001\312\375\377\377\027'
BTF=$(ls /sys/kernel/btf/vmlinux 2>/dev/null) || :

threads_in_guests()
{
	[ "$(awk '{ sub(/.*\) /, "") } $41 > 0' /proc/"$pid"/task/*/stat | wc -l)" = "$1" ]
}

# stock NAME VCPUS CODE: as "running", with CODE on all the vCPUs.
stock()
{
	[ ! -d $CLASS ] || rmmod kvm_wfx
	code=$3
	[ "$2" = 1 ] || code=$ALL_ON$3
	# shellcheck disable=SC2059
	printf "$code" >"$dir/$1"
	qemu-system-aarch64 -accel kvm -cpu host -M virt,gic-version=host -m 32 -smp "$2" \
		-nodefaults -display none -name "$1" -kernel "$dir/$1" &
	pid=$! id=$!-0
	await threads_in_guests "$2"
}

test_vms_are_listed()
{
	stock web 4 "$LOOP"
	expect 0 wfxctl list
	holds out "^$id +$pid +4 stock .* mainline +web$"
	holds err 'module is not loaded'
	same "$(wfxctl list --json | jq -c '.[] | [.name, .vcpus, .uid, .comm]')" \
		'["web",4,0,"qemu-system-aar"]'

	expect 1 wfxctl set web yield=ipi
	holds err 'module is not loaded'
	expect 1 as_nobody wfxctl list
	holds err 'takes root'
}

test_waits_are_counted()
{
	stock waiter 4 "$WAIT"
	expect 0 wfxctl stat --vm waiter
	holds out '^  wfe_exits +[1-9]'
	holds out '^  run_delay_ns +[1-9]'
	expect 0 wfxctl stat --vm "$pid" 0.5 1
	holds out "^$id +[1-9][0-9]* +0 +- "

	expect 0 wfxctl top 0.5 1
	holds out '^VM +TID '
	awk -v id="$id" -v btf="$BTF" '$1 == id && $2 == 4 {
		ok = (btf ? $3 > 50 : $3 == "-") && $4 > 50 && $6 > 50 && $9 > 100
	} END { exit !ok }' "$dir/out" || die "$(cat "$dir/out")"

	expect 0 wfxctl doctor waiter
	holds out "kvm-wfx would help ${BTF:+much: it spins}"
	lacks out 'kvm-wfx would help not'
}

test_spins_are_told_from_work()
{
	stock spinner 4 "$LOOP"
	stock counter 4 "$COUNT"
	stock worker 4 "$COMPUTE"
	expect 0 wfxctl doctor --duration 2 worker
	holds out 'kvm-wfx would help not at all'
	for name in spinner counter; do
		expect 0 wfxctl doctor --duration 2 $name
		if [ "$BTF" ]; then
			holds out 'kvm-wfx would help much: it spins'
		else
			holds out 'unless it spins without WFE'
		fi
	done
}

test_a_host_with_room_gains_nothing()
{
	stock alone 1 "$LOOP"
	expect 1 wfxctl doctor
	holds out '^module: +NOT loaded'
	holds out "^VM $id \(alone\)"
	holds out 'kvm-wfx would help not at all'
	holds out 'Homes would help not at all: it gets its share'
}

test_a_vm_under_its_share_wants_a_home()
{
	stock behind 4 "$COMPUTE"
	for task in /proc/"$pid"/task/*; do renice -n 10 -p "${task##*/}"; done
	stock ahead 4 "$COMPUTE"
	expect 0 wfxctl doctor behind
	holds out 'Homes would help much: it has work for its share'
	expect 0 wfxctl doctor ahead
	holds out 'Homes would help not at all: it would give up'
}

test_a_vm_can_exit_meanwhile()
{
	stock brief 1 "$LOOP"
	{ sleep 2 && kill "$pid"; } &
	expect 1 wfxctl stat --vm brief 0.2
	holds err "VM $id has gone$"
}

# This lasts for the rest of the boot, and so comes last.
test_lockdown_leaves_the_vms_visible()
{
	stock waiter 4 "$WAIT"
	if [ "$BTF" ]; then
		mount -t securityfs securityfs /sys/kernel/security
		echo integrity >/sys/kernel/security/lockdown
		expect 1 cat /sys/kernel/debug/kvm/wfe_exit_stat
	fi
	expect 0 wfxctl stat --vm waiter 0.5 1
	holds out "^$id +[1-9]"
}

run_tests "$@"
