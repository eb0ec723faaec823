#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The libFuzzer targets. FUZZ_OPTIONS replaces the short, seeded run.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

# fuzz TARGET RUNS
fuzz()
{
	expect 0 "$TOP/scripts/in-root" make -C "$TOP/selftests/fuzz" KDIR="$KERNEL/src" \
		OUTPUT="$PWD" "$PWD/fuzz-$1"
	# shellcheck disable=SC2086 # A list.
	expect 0 "$TOP/scripts/in-root" "$PWD/fuzz-$1" -close_fd_mask=2 -use_value_profile=1 \
		-artifact_prefix="$BUILD/fuzz-$1-" ${FUZZ_OPTIONS:--seed=1 -runs=$2} "$PWD/corpus-$1"
	holds err '^Done [0-9]+ runs'
}

test_decoder()
{
	fuzz decode 500000
}

test_dry_runs()
{
	fuzz loop 200000
}

test_parsers_of_wfxctl()
{
	fuzz wfxctl 20000
}

run_tests "$@"
