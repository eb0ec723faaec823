#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The properties of wfxctl place's assignment; see assign.c. WFX_SEED varies the hosts.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

holds_everywhere()
{
	local w=$TOP/scripts/wfxctl

	expect 0 "$TOP/scripts/in-root" gcc -O1 -D_GNU_SOURCE -fsanitize=address,undefined \
		-fno-sanitize-recover=all -I"$w" -o "$PWD/assign" "$TOP/selftests/tooling/assign.c" \
		"$w"/place/{homes,shares}.c "$w"/lib/{clock,cpus,escape,util}.c
	expect 0 "$TOP/scripts/in-root" env ASAN_OPTIONS=detect_leaks=0 "$PWD/assign" "$1" \
		"${WFX_SEED:-1}"
}

test_shares_follow_weights_and_quotas()
{
	holds_everywhere shares
}

test_nobody_is_confined_without_need()
{
	holds_everywhere room
}

test_homes_stay_inside_what_is_allowed()
{
	holds_everywhere bounds
}

test_no_cpu_is_unused_while_a_vm_is_short()
{
	holds_everywhere unused
}

test_homes_move_seldom()
{
	holds_everywhere stability
}

test_homes_follow_caches_nodes_and_capacities()
{
	holds_everywhere topology
}

run_tests "$@"
