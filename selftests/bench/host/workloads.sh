# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154,SC2034 # The parts of bench-host share variables.
#
# The workloads that have a part on the host. Each prints NAME=VALUE words.

# A documentation prefix, on a tap device that leads only to the guest.
HOST_ADDRESS=192.0.2.1
GUEST_ADDRESS=192.0.2.2

# A load runs this long before its window, for the scheduler and the policy to settle.
LEAD_MS=30

loads=''

# boot_with NAME LOAD GUEST-OPTION...: LOAD is the arguments of start_load. The figures
# of this guest's windows begin with NAME.
boot_with()
{
	name=$1 load=$2
	shift 2
	boot "$@"
	find_vms
	ask_one "$guests" "start_load $load"
	loads="$loads $name=${vmms##* }"
}

# window MS [BESIDE]: all guests' loads run together. BESIDE is a command for each meanwhile.
# shellcheck disable=SC2086 # $loads is a list.
window()
{
	bench-share $LEAD_MS "$1" $loads ${hog:+host=$hog} | {
		read -r _
		n=0
		for load in $loads; do
			send $((n += 1)) "${2:+$2 & }window $LEAD_MS $1${2:+ && wait \$!}"
		done
		n=0
		for load in $loads; do
			n=$((n + 1))
			receive $n >"$dir/words$n"
		done
		n=0
		for load in $loads; do
			n=$((n + 1))
			sed "s|[a-z0-9_]*=|${load%=*}/&|g" "$dir/words$n"
		done
		cat
	}
}

# host_cpu COMMAND...: the VM's use of one CPU meanwhile.
host_cpu()
{
	timed "$vmms" "$@"
	percent host_cpu "$used" "$elapsed"
}

# host_cpu_after LEAD-IN COMMAND: the same for a guest's COMMAND, without waking
# the host between the two. A run of LEAD-IN alone is subtracted.
host_cpu_after()
{
	timed "$vmms" ask "$1" >/dev/null
	lead_used=$used lead_elapsed=$elapsed
	timed "$vmms" ask "{ $1; } >/dev/null; $2"
	percent host_cpu $((used - lead_used)) $((elapsed - lead_elapsed))
}

# stalls MS: a window, with a timer loop of 1 ms on every vCPU and on every host CPU.
stalls()
{
	bench-sleep fair 1000 $((LEAD_MS + $1)) >"$dir/host" &
	window "$1" "bench-sleep realtime 1000 $((LEAD_MS + $1))"
	wait $!
	sed 's|[a-z]*_ns|host/&|g' "$dir/host"
}

# beside_timer MS: a window, with such a loop in the last guest, which has no load.
beside_timer()
{
	send "$guests" "bench-sleep realtime 1000 $((LEAD_MS + $1))"
	window "$1"
	receive "$guests" | sed 's|[a-z]*_ns|light/&|g'
}

# bursts MS REST_MS: the first guest's load runs once after a rest, and the second's throughout.
# The second's share is of the rest's last 100 ms.
bursts()
{
	send 2 "window 1 $(($1 + $2 + LEAD_MS))"
	bench-share $(($2 - 100)) 100 "${loads##* }" | grep .
	first=${loads# }
	ask_one 1 "window 1 $1" | sed "s|[a-z0-9_]*=|${first%%=*}/&|g"
	receive 2 | sed 's|^|compute/|'
}

run_costs()
{
	bench-exit hvc 1 1
	bench-switch
	bench-line
}

# Starts the guest's server.
start_network()
{
	ip address add $HOST_ADDRESS/24 dev bench0
	ip link set bench0 up
	ask "serve_requests $GUEST_ADDRESS"
	grep -q ^vhost /proc/"$vmms"/task/*/comm || die "the VM has no vhost thread"
}

# with_requests MS: a window, and the rate of the host's requests to that server meanwhile.
with_requests()
{
	bench-request ask $GUEST_ADDRESS $((LEAD_MS + $1)) >"$dir/requests" &
	window "$1"
	wait $!
	sed 's|^|requests/|' "$dir/requests"
}
