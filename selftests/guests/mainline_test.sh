#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The patched guest on a host without the series: scripts/rig --kernel debian.

# shellcheck source=selftests/guests/lib.sh
. /added/lib.sh

test_mainline_kvm()
{
	grep -q Debian /proc/version || die "the host is not Debian's kernel"
	start --kernel patched
	inside "dmesg | grep -q 'using stolen time PV'"
	uses ''
	inside "torture spin_lock mutex_lock"
	stop
}

run_tests "$@"
