# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The harness of the tests with Linux guests, which run in the rig's host. Each
# function called test_* is one KTAP case, run under "set -e" with the module
# freshly loaded. Arguments select cases by name.

# shellcheck source=/dev/null
. /selftests/kselftest/ktap_helpers.sh
# shellcheck source=selftests/bench/host/guests.sh
. /bench/host/guests.sh

# shellcheck disable=SC2034
ALL='preempted defer spinlock idle'

die()
{
	echo "$*" >&2
	exit 1
}

same()
{
	[ "$1" = "$2" ] || die "'$1' is not '$2'"
}

# await COMMAND...: the limit only turns a hang into a failure.
await()
{
	for _ in $(seq 300); do
		if "$@"; then return; fi
		sleep 0.2
	done
	die "never true: $*"
}

# inside COMMAND: runs it in the newest guest, which has the functions of inside.sh.
inside()
{
	send "$guests" ". /added/inside.sh; $1"
	receive "$guests"
}

offer()
{
	echo "$1" >/sys/module/kvm_wfx/parameters/pv
}

# Four vCPUs on the host's two CPUs.
GUEST='--vcpus 4 --memory 128 --add /added/inside.sh'

# start GUEST-OPTION...: sets vm to its directory in sysfs, if it has one.
start()
{
	# shellcheck disable=SC2086 # $GUEST is a list.
	boot $GUEST "$@"
	vm=$(echo /sys/class/kvm_wfx/*)
}

stop()
{
	send "$guests" "exit 0"
	wait $! || die "the guest ended with status $?"
}

# uses FEATURES: the guest has chosen these, and no others.
uses()
{
	found=$(inside features)
	[ "$found" = "$1" ] || die "the guest uses '$found', not '$1'"
}

is_above()
{
	[ "$(cat "$vm/stats/$1")" -gt "$2" ]
}

# grows COUNTER
grows()
{
	await is_above "$1" "$(cat "$vm/stats/$1")"
}

# stays COUNTER...: not while the guest's load makes progress.
stays()
{
	inside torture_advances
	before=$(cd "$vm/stats" && grep -H . "$@")
	inside torture_advances
	same "$(cd "$vm/stats" && grep -H . "$@")" "$before"
}

start_loaded()
{
	offer "$ALL"
	start "$@"
	uses "$ALL"
	inside "torture_start spin_lock"
	is_served
}

is_served()
{
	grows pv_wait_kicked
	grows pv_preempted
}

is_not_served()
{
	stays pv_wait_kicked pv_wait_unkicked pv_kick pv_preempted
}

finish()
{
	inside "torture_advances && torture_stop && torture mutex_lock"
	stop
}

# The options of QEMU for guest N to take commands from a pipe.
monitor()
{
	mkfifo "$dir/monitor$1.in"
	touch "$dir/monitor$1.out"
	echo "-monitor pipe:$dir/monitor$1"
}

has_migrated()
{
	echo 'info migrate' >"$dir/monitor$1.in"
	! grep failed "$dir/monitor$1.out" || die "the migration has failed"
	grep -q 'tatus:.*completed' "$dir/monitor$1.out"
}

run_case()
(
	set -e
	[ ! -d /sys/module/kvm_wfx ] || rmmod kvm_wfx
	! grep -q kvm_wfx_register /proc/kallsyms || modprobe kvm_wfx
	trap 'jobs -p >"$dir/jobs"; xargs -r kill <"$dir/jobs" 2>/dev/null || :; wait' EXIT
	"$1"
)

run_tests()
{
	# shellcheck disable=SC2046 # A list of names.
	[ $# -gt 0 ] || set -- $(sed -n 's/^\(test_[a-z_]*\)()$/\1/p' "$0")

	ktap_print_header
	ktap_set_plan $#
	for name; do
		dir=$(mktemp -d)
		run_case "$name" >/tmp/case.log 2>&1
		# shellcheck disable=SC2181 # As a condition, the case would lose its "set -e".
		if [ $? = 0 ]; then
			ktap_test_pass "${name#test_}"
		else
			sed 's/^/# | /' /tmp/case.log
			ktap_test_fail "${name#test_}"
		fi
	done
	ktap_finished
}
