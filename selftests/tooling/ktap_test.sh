#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How make check counts.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

# verdicts EXPECTED STATUS LINE...
verdicts()
{
	printf '%s\n' "${@:3}" | "$TOP/scripts/in-root" python3 "$TOP/selftests/runner/ktap.py" t "$2" |
		cut -d ' ' -f 1 | xargs >out
	equals out "$1"
}

test_kselftest_cases()
{
	verdicts 'passed skipped failed skipped' 1 1..2 '# 1..3' '# ok 1 a' '# ok 2 b # SKIP why' \
		'# not ok 3 c' 'not ok 1 selftests: x: y # exit=1' 'ok 2 selftests: x: z # SKIP'
}

test_kunit_cases()
{
	verdicts 'passed passed failed passed' 0 1..1 '    1..2' '        ok 1 p' '        ok 2 q' \
		'    ok 1 a' '    not ok 2 b' 'not ok 1 suite' 1..1 '    1..1' '    ok 1 c' 'ok 1 other'
}

test_silence_fails()
{
	verdicts failed 0 ''
	verdicts failed 0 1..1 'ok 1 selftests: x: y'
}

test_crash_fails()
{
	verdicts 'passed failed' 0 1..1 '# 1..1' '# ok 1 a' 'not ok 1 selftests: x: y # exit=139'
	verdicts 'passed failed' 125 1..1 'ok 1 a'
}

test_early_end_fails()
{
	verdicts 'passed failed' 0 1..2 'ok 1 a'
	verdicts 'passed failed' 0 'ok 1 a'
	verdicts 'passed failed' 0 1..1 '# 1..2' '# ok 1 a' 'ok 1 selftests: x: y'
}

test_skip_is_not_a_pass()
{
	verdicts skipped 4 '1..0 # SKIP no hardware'
}

run_tests "$@"
