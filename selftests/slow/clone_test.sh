#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The README's first command, from a clone of what is committed.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/../tooling/lib.sh"

test_demo_from_a_clone()
{
	git clone -q "file://$TOP" 'another folder'
	expect 0 make -C 'another folder' demo
	holds out '^mainline '
	holds out 'times as fast'
	expect 0 make -C 'another folder' clean
}

run_tests "$@"
