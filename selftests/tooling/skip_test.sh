#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Where the kselftests cannot run they skip and say why, but never in make check.
# shellcheck disable=SC2016 # the host's shell expands these

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

# all_skip REASON PREPARATION USER RIG-OPTION...
all_skip()
{
	local count

	count=$(find "$TOP/selftests" -name '*_test.c' | wc -l)
	expect 0 "$TOP/scripts/rig" --timeout 300 "${@:4}" -- sh -c "$2"'
		for test in /selftests/kvm_wfx/*_test; do
			su -s /bin/sh -c "$test" "$0"
			echo "status $?"
		done' "$3"
	(($(grep -c "^1\.\.0 # SKIP .*$1" out) == count)) || fail "not all $count skip with: $1"
	(($(grep -cx 'status 4' out) == count)) || fail "not all $count exit as skipped"
}

test_without_the_series()
{
	all_skip 'lacks the kvm-wfx series' : root --kernel debian
}

test_without_the_module()
{
	RIG_SKIP=module all_skip 'module is not installed' : root
}

test_without_kvm()
{
	all_skip 'KVM is not available' : root --append kvm-arm.mode=none
}

test_without_root()
{
	all_skip 'must run as root' 'chmod 666 /dev/kvm' nobody
}

test_module_that_does_not_load_fails()
{
	expect 254 "$TOP/scripts/rig" --timeout 300 --append module_blacklist=kvm_wfx -- \
		/selftests/kvm_wfx/cap_test
	holds err 'Cannot load kvm_wfx'
	! grep SKIP out || fail "it skipped"
}

test_make_check_fails_without_the_module()
{
	RIG_SKIP=module expect 1 "$TOP/selftests/check" selftests
	holds out '^failed .*module is not installed'
	holds out '^0 passed, [1-9][0-9]* failed, 0 skipped$'
}

run_tests "$@"
