# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The harness of the tooling tests. Each function called test_* is one KTAP case,
# run under "set -e" in an empty directory. Arguments select cases by name.

set -uo pipefail
# shellcheck source=scripts/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"
# shellcheck source=scripts/lib/build.sh
. "$TOP/scripts/lib/build.sh"

KERNEL=$(kernel_dir default)

fail()
{
	echo "$*"
	tail -v -n 20 out err 2>/dev/null
	exit 1
}

# expect STATUS COMMAND...: leaves COMMAND's output in the files out and err.
expect()
{
	local status=0

	"${@:2}" >out 2>err || status=$?
	((status == $1)) || fail "exit status $status, not $1, from: ${*:2}"
}

# holds FILE PATTERN
holds()
{
	grep -qE -- "$2" "$1" || fail "$1 does not match: $2"
}

# equals FILE TEXT
equals()
{
	diff -u <(printf '%s' "${2:+$2$'\n'}") "$1" || fail "$1 is not as expected"
}

# Names, modes, times and contents of all that is in a directory.
fingerprint()
{
	tar -c -C "$1" --sort=name --format=posix \
		--pax-option='exthdr.name=x,delete=atime,delete=ctime' . | digest
}

run_tests()
{
	local cases=("$@") name dir status

	[[ -d $KERNEL/src ]] || die "there is no kernel yet; run make setup"
	# shellcheck source=/dev/null
	. "$KERNEL/src/tools/testing/selftests/kselftest/ktap_helpers.sh"
	(($#)) || mapfile -t cases < <(compgen -A function test_)

	ktap_print_header
	ktap_set_plan "${#cases[@]}"
	for name in "${cases[@]}"; do
		dir=$(mktemp -d)
		(set -e; cd "$dir"; "$name") </dev/null >"$dir.log" 2>&1
		status=$?
		if ((status == 0)); then
			ktap_test_pass "${name#test_}"
		else
			sed 's/^/# | /' "$dir.log"
			ktap_test_fail "${name#test_}"
		fi
		rm -rf "$dir" "$dir.log"
	done
	ktap_finished
}
