# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the tests run in a guest.

CPUS=/sys/devices/system/cpu

# Those that the kernel said it uses, in the order of the pv knob.
features()
{
	for feature in preempted defer spinlock idle; do
		if dmesg | grep -q "pv-wfx: using $feature"; then echo $feature; fi
	done | xargs
}

# torture_start TYPE
torture_start()
{
	echo "torture begins" >/dev/kmsg
	modprobe locktorture torture_type="$1" nwriters_stress=6 stat_interval=1 \
		long_hold=1 stutter=0 shuffle_interval=0 rt_boost=0 verbose=0
}

torture_log()
{
	dmesg | awk '/torture begins/ { n = 0 } { line[n++] = $0 }
		     END { for (i = 0; i < n; i++) print line[i] }'
}

acquisitions()
{
	torture_log | sed -n 's/.*Writes: *Total: \([0-9]*\).*/\1/p' | tail -n 1
}

# Returns once two more reports have each shown more acquisitions than the last.
torture_advances()
{
	seen=$(acquisitions) rises=0
	for _ in $(seq 240); do
		sleep 0.5
		now=$(acquisitions)
		[ "${now:-0}" -le "${seen:-0}" ] || seen=$now rises=$((rises + 1))
		[ $rises -lt 2 ] || return 0
	done
	echo "locktorture is stuck" >&2
	return 1
}

torture_stop()
{
	rmmod locktorture || return
	[ "$(acquisitions)" -gt 0 ] && torture_log | grep -q 'End of test: SUCCESS' && return
	torture_log >&2
	return 1
}

# torture TYPE...: a second or more of each.
torture()
{
	for type; do
		torture_start "$type" && sleep 1 && torture_stop || return
	done
}

# How often the CPUs have entered the idle state with this number.
idle_usage()
{
	cat $CPUS/cpu*/cpuidle/state"$1"/usage | awk '{ sum += $1 } END { print sum }'
}

# Takes all CPUs but the first down, and brings them back.
replug()
{
	for state in 0 1; do
		for file in "$CPUS"/cpu[1-9]*/online; do
			echo $state >"$file" || return
		done
	done
}
