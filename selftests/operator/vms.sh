# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034,SC2154 # The harness and the tests share variables.
#
# What the operators' tests add to the harness of selftests/guests: VMs that start
# quickly, and checks of a command's output.

# shellcheck source=selftests/guests/lib.sh
. /added/lib.sh

CLASS=/sys/class/kvm_wfx
MAINLINE='wfe_trap=stock wfi_trap=stock yield=stock spin_ns=0 park_ns=0 defer_ns=0'
MAINLINE="$MAINLINE pv=none sample_ns=0 halt_poll_ns=stock locked=0"
CONF=/etc/kvm-wfx.conf
LAST_GOOD=/var/lib/kvm-wfx/last-good.conf
mkdir -p /var/lib
# A branch to itself
LOOP='\000\000\000\024'
# PSCI's CPU_ON for vCPUs 1 to 3, which go on behind this as the first does
ALL_ON='\063\000\200\322\140\000\200\122\000\200\270\162\341\003\023\252\242\000\000\020'
ALL_ON=$ALL_ON'\002\000\000\324\163\006\000\221\177\022\000\361\041\377\377\124'

# expect STATUS COMMAND...: leaves COMMAND's output in $dir/out and $dir/err.
expect()
{
	wanted=$1 status=0
	shift
	"$@" >"$dir/out" 2>"$dir/err" || status=$?
	[ "$status" = "$wanted" ] || die "status $status, not $wanted, from $*: $(cat "$dir/err")"
}

# holds out|err PATTERN
holds()
{
	grep -qE -- "$2" "$dir/$1" || die "'$2' is not in: $(cat "$dir/$1")"
}

lacks()
{
	! grep -E -- "$2" "$dir/$1" || die "'$2' is there"
}

# has VM KNOB=VALUE...: as sysfs itself says.
has()
{
	place=$CLASS/$1
	shift
	for setting; do
		value=$(sed 's/.*\[\(.*\)\].*/\1/; s/ /,/g' "$place/${setting%%=*}")
		[ "$value" = "${setting#*=}" ] || return 1
	done
}

must_have()
{
	has "$@" || die "VM $1 has $value, not $setting"
}

has_vcpus()
{
	[ "$(cat "$CLASS/$1/vcpus" 2>/dev/null)" = "$2" ]
}

# qemu VCPUS QEMU-OPTION...: sets pid and id.
qemu()
{
	vcpus=$1
	shift
	qemu-system-aarch64 -accel kvm -cpu host -M virt,gic-version=host -m 32 -smp "$vcpus" \
		-nodefaults -display none "$@" &
	pid=$! id=$!-0
	await has_vcpus "$id" "$vcpus"
}

# paused NAME: two vCPUs that never run.
paused()
{
	qemu 2 -S -name "$1"
}

has_run()
{
	! grep -q new "$CLASS/$1/wfi_state"
}

# tid_of INDEX: of a vCPU of the newest VM.
tid_of()
{
	awk -v vcpu="$1" '$1 == vcpu { print $2 }' "$CLASS/$id/vcpu_stats"
}

has_threads()
{
	! awk '{ print $2 }' "$CLASS/$id/vcpu_stats" | grep -qx 0
}

# running NAME VCPUS CODE: the first vCPU runs CODE, which is for printf. The others are off.
running()
{
	# shellcheck disable=SC2059
	printf "$3" >"$dir/code"
	qemu "$2" -name "$1" -kernel "$dir/code"
	await has_threads
	await grep -qv new "$CLASS/$id/wfi_state"
}

# spinning NAME
spinning()
{
	running "$1" 1 "$LOOP"
}

# sleeping NAME VCPUS: PSCI's CPU_SUSPEND again and again, which uses no CPU under any policy.
sleeping()
{
	running "$1" "$2" '\040\000\200\122\000\200\260\162\002\000\000\324\375\377\377\027'
}

# start_vmm COMMAND...: one that runs the example VMM, which stays for a while.
start_vmm()
{
	rm -f "$dir/out"
	[ -p "$dir/in" ] || mkfifo "$dir/in"
	"$@" <>"$dir/in" >"$dir/out" &
	pid=$! id=$!-0
	await grep -qs 'has run' "$dir/out"
}

# enter_cgroup PATH PID
enter_cgroup()
{
	mkdir -p "/sys/fs/cgroup/$1"
	echo "$2" >"/sys/fs/cgroup/$1/cgroup.procs"
}

# limit_cgroup NAME QUOTA: of every 100,000 us.
limit_cgroup()
{
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	echo "$2" >"/sys/fs/cgroup/$1/cpu.max"
}

# pin PID CPU: all its threads.
pin()
{
	for task in /proc/"$1"/task/*; do
		taskset -pc "$2" "${task##*/}" >/dev/null
	done
}

# end PID: returns once its VM has gone.
end()
{
	kill "$1"
	wait "$1" || :
	await test ! -e "$CLASS/$1-0"
}

is_stopped()
{
	! grep -h '^State' /proc/"$1"/task/*/status | grep -qv stopped
}

freeze()
{
	kill -STOP "$1"
	await is_stopped "$1"
}

as_nobody()
{
	su nobody -c "$*"
}

# udevd asks for credentials only after it has accepted a connection. A message that comes in
# between has none, and is dropped.
udevadm()
{
	command udevadm "$@" || { [ "$1" != trigger ] && command udevadm "$@"; }
}

start_udev()
{
	mkdir -p /run/udev
	/usr/lib/systemd/systemd-udevd --resolve-names=never &
	await udevadm control --ping
}

# trigger ACTION
trigger()
{
	udevadm trigger --action="$1" --subsystem-match=kvm_wfx
	udevadm settle
}

reload_module()
{
	rmmod kvm_wfx
	modprobe kvm_wfx
}
