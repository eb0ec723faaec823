#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A guest under lock load is saved to the rig's --disk, and runs on in a later boot. Each
# case takes a boot. On a host without the series, the guest uses no feature.

# shellcheck source=selftests/guests/lib.sh
. /added/lib.sh

# The newest PSCI that Linux 6.12 has
CPU='-cpu host,kvm-psci-version=1.1'

is_patched()
{
	[ -d /sys/module/kvm_wfx ]
}

test_save()
{
	if is_patched; then
		start_loaded --qemu "$CPU $(monitor 1)"
	else
		start --qemu "$CPU $(monitor 1)"
		inside "torture_start spin_lock"
	fi
	printf '%s\n' stop 'migrate_set_parameter max-bandwidth 100G' 'migrate -d file:/tmp/saved' \
		>"$dir/monitor1.in"
	await has_migrated 1
	dd if=/tmp/saved of=/dev/vda bs=1M conv=fsync
}

is_paused()
{
	kill -0 $! || die "QEMU has refused the saved guest"
	# Opened for writing alone, the pipe would block if QEMU has just gone.
	echo 'info status' 1<>"$dir/monitor1.in"
	grep -q 'status: paused[^ ]*$' "$dir/monitor1.out"
}

test_restore()
{
	! is_patched || offer "$ALL"
	# shellcheck disable=SC2086 # $GUEST is a list.
	launch $GUEST --qemu "$CPU $(monitor 1) -incoming file:/dev/vda"
	await is_paused
	echo cont >"$dir/monitor1.in"
	inside torture_advances
	if is_patched; then
		vm=$(echo /sys/class/kvm_wfx/*)
		is_served
	fi
	finish
}

run_tests "$@"
