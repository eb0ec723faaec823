# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154,SC2034 # The parts of bench-host share variables.
#
# The workloads that have a part on the host. Each prints NAME=VALUE words.

TRACING=/sys/kernel/tracing
# A documentation prefix, on a tap device that leads only to the guest.
HOST_ADDRESS=192.0.2.1
GUEST_ADDRESS=192.0.2.2

# until_done COMMAND: the time until it has ended in every guest.
until_done()
{
	timed "$vmms" ask "$1" >/dev/null
	echo "time_ns=$elapsed"
}

# host_cpu COMMAND...: the VM's use of one CPU meanwhile.
host_cpu()
{
	timed "$vmms" "$@"
	percent host_cpu "$used" "$elapsed"
}

# host_cpu_beside PROGRAM: the same over 1 s, once a guest's PROGRAM has run for as long.
host_cpu_beside()
{
	ask "$1 &"
	sleep 1
	host_cpu sleep 1
	ask "end_all $1"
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

# each_timed COMMAND: a COMMAND that prints one time, in two guests at once. Gives
# the mean, and the time of the slower guest.
each_timed()
{
	ask "$1" >"$dir/times"
	awk -F '[= ]' '{ sum += $2; if ($2 > most) most = $2 }
		END { printf "%s=%.0f slower_guest_ns=%.0f\n", $1, sum / NR, most }' "$dir/times"
}

# slowest COMMAND: one that prints a time, in all guests at once.
slowest()
{
	ask "$1" >"$dir/times"
	awk -F '[= ]' '$2 > most { most = $2; words = $0 } END { print words }' "$dir/times"
}

last_guest_computes()
{
	ask_one "$guests" busy_for_ever
}

# beside_guest COMMAND PROGRAM ARGUMENT...: COMMAND in the first guest. Then, while PROGRAM
# runs there without pause, the last guest's part of all CPUs.
beside_guest()
{
	ask_one 1 "$1"
	shift
	ask_one 1 "$* >/dev/null 2>&1 &"
	sleep 0.02
	# shellcheck disable=SC2086 # $vmms is a list.
	timed "$(printf '%s\n' $vmms | sort -n | tail -n 1)" sleep 0.06
	percent neighbour_share "$used" $((elapsed * cpus))
	ask_one 1 "end_all $1"
}

# beside_neighbour COMMAND: a guest's COMMAND, with the neighbours' work meanwhile
# and the CPU time that all took together.
# shellcheck disable=SC2086 # $hogs is a list.
beside_neighbour()
{
	first=$(bench-clock $hogs)
	timed "$vmms" ask "$1"
	last=$(bench-clock $hogs)
	worked=$((${last#* } - ${first#* }))
	percent neighbour_work $worked $((${last% *} - ${first% *}))
	echo "host_cpu_ns=$((used + worked))"
}

# steal_accuracy VCPUS MS: for a guest that never idles, whose vCPUs therefore lack a
# CPU whenever they do not run. Of that time and the guest's steal time, both in percent
# of a CPU, the accuracy is the smaller over the larger.
steal_accuracy()
{
	timed "$vmms" ask "bench-steal $2" >"$dir/steal"
	awk -F = -v lacked=$(($1 * elapsed - used)) -v elapsed="$elapsed" '{
		lacked *= 100 / elapsed
		printf "%s lacked_pct=%f steal_accuracy_pct=%f\n", $0, lacked,
		       100 * ($2 < lacked ? $2 / lacked : lacked / $2)
	}' "$dir/steal"
}

# while_merging COMMAND: a guest's COMMAND, with KSM at work on the guest's memory.
while_merging()
{
	read -r first <"$KSM/pages_sharing"
	echo 1 >"$KSM/run"
	ask "$1"
	echo 0 >"$KSM/run"
	read -r last <"$KSM/pages_sharing"
	echo "pages_merged=$((last - first))"
}

# while_compacting COMMAND: a guest's COMMAND, while the host compacts its memory. A page
# moves only into a small hole above it, and Linux gives out the highest free ones. So the
# guest first takes new pages, below two interleaved files of which one then goes.
while_compacting()
{
	for _ in $(seq 32); do
		for file in holes kept; do
			dd if=/dev/zero bs=256k count=1 >>"$dir/$file" 2>/dev/null
		done
	done
	ask "take_new_pages 8"
	rm "$dir/holes"
	: >"$TRACING/trace"
	echo 1 >"$TRACING/events/migrate/mm_migrate_pages/enable"
	echo 1 >/proc/sys/vm/compact_memory &
	compactor=$!
	ask "$1"
	echo 0 >"$TRACING/events/migrate/mm_migrate_pages/enable"
	wait "$compactor"
	awk -F ' nr_succeeded=' '{ pages += $2 } END { print "pages_moved=" pages; exit !pages }' \
		"$TRACING/trace" || die "compaction moved no page while the guest worked"
}

start_claimer()
{
	mkfifo "$dir/claimer"
	bench-claim >"$dir/claimer" &
	claimer=$!
	read -r _ <"$dir/claimer"
	find_vms
}

# shares SECONDS: the VM's and the busy loops' parts of all CPUs.
# shellcheck disable=SC2086 # $hogs is a list.
shares()
{
	sleep 0.02
	first=$(bench-clock $hogs)
	timed "$vmms" sleep "$1"
	last=$(bench-clock $hogs)
	percent vm_share "$used" $((elapsed * cpus))
	percent neighbour_share $((${last#* } - ${first#* })) $(((${last% *} - ${first% *}) * cpus))
}

# shares_and_wakeups SECONDS: then, for a fifth as long, a real-time loop of 1 ms.
shares_and_wakeups()
{
	shares "$1"
	bench-sleep realtime 1000 $(($1 * 200))
}

# stalls MS: a 1 ms timer loop on every vCPU and, at once, on every host CPU.
stalls()
{
	send 1 "bench-sleep realtime 1000 $1"
	bench-sleep fair 1000 "$1" >"$dir/neighbour"
	sed 's/[a-z]*_ns/neighbour_&/g' "$dir/neighbour"
	receive 1
}

# follow MS: how wfi_trap=auto answers a neighbour that comes for MS, and goes.
# An answer that never comes counts as all the time that it had.
follow()
{
	echo mono >$TRACING/trace_clock
	echo 1 >$TRACING/events/kvm/kvm_wfx_trap/enable
	trapped=$(grep -c '^trap' "$vms/wfi_state") || :
	times=$(bench-rhythm 600 50 80 "$1")
	sleep 0.7
	echo 0 >$TRACING/events/kvm/kvm_wfx_trap/enable
	awk -v times="$times" -v trapped="$trapped" '
		BEGIN {
			split(times, word, /[ =]/)
			start = word[4]; stop = word[6]; came = stop; went = stop + 7e8
		}
		/insn=wfi/ && trapped != ($0 ~ /trap=1/) {
			trapped = !trapped
			match($0, /[0-9]+\.[0-9]+:/)
			now = substr($0, RSTART, RLENGTH - 1) * 1e9
			if (now < start - 1000)
				ready = !trapped
			else if (trapped && now < came)
				came = now
			else if (!trapped && now > stop && now < went)
				went = now
			else
				flaps++
		}
		END {
			printf "to_trap_ns=%.0f to_notrap_ns=%.0f flaps=%d untrapped_before=%d\n",
			       came - start, went - stop, flaps, ready
		}' $TRACING/trace
}

# Starts the guest's server.
start_network()
{
	ip address add $HOST_ADDRESS/24 dev bench0
	ip link set bench0 up
	ask "serve_requests $GUEST_ADDRESS"
	grep -q ^vhost /proc/"$vmms"/task/*/comm || die "the VM has no vhost thread"
}

# requests MS
requests()
{
	taskset -c 1 bench-request ask $GUEST_ADDRESS "$1"
}

# with_requests COMMAND: a guest's COMMAND, and the rate of requests meanwhile.
with_requests()
{
	bench-request ask $GUEST_ADDRESS 2000000000 >"$dir/requests" &
	client=$!
	ask "$1"
	kill $client
	wait $client
	cat "$dir/requests"
}

# exit_cost NAME BENCH-EXIT-ARGUMENT...
exit_cost()
{
	name=$1
	shift
	cost=$(bench-exit "$@")
	cost=${cost#*=}
	echo "${name}_insns=$cost"
}

# exit_growth LOOP one|all: an exit at 4 and at 64 vCPUs, with so many running.
exit_growth()
{
	case $2 in
	one) few=1 many=1 ;;
	all) few=4 many=64 ;;
	esac
	exit_cost at_4 "$1" 4 "$few"
	small=$cost
	exit_cost at_64 "$1" 64 "$many"
	echo "growth_insns=$((cost > small ? cost - small : 0))"
}

exit_kinds()
{
	exit_cost wfe wait 1 1
	exit_cost hvc hvc 1 1
}

# growth NAME SMALL LARGE UNIT
growth()
{
	echo "$1_small_$4=$2 $1_large_$4=$3"
	awk "BEGIN { print \"$1_growth=\" $3 / $2 }"
}

# figure NAME WORD...
figure()
{
	name=$1
	shift
	for word; do
		[ "${word%%=*}" != "$name" ] || echo "${word#*=}"
	done
}

# shellcheck disable=SC2086,SC2046 # Lists of NAME=VALUE.
scale_vms()
{
	small=$(bench-scale 20 1) large=$(bench-scale 200 1)
	growth create "$(figure vm_ns $small)" "$(figure vm_ns $large)" ns
	growth exit "$(figure exit_ns $(bench-scale 19 1 bench-exit ended 1 1))" \
		"$(figure exit_ns $(bench-scale 199 1 bench-exit ended 1 1))" insns
	echo "each_bytes=$(figure bytes $large)"
}

# shellcheck disable=SC2086,SC2046 # Lists of NAME=VALUE.
scale_vcpus()
{
	small=$(bench-scale 1 25) large=$(bench-scale 1 256)
	growth create "$(figure vcpu_ns $small)" "$(figure vcpu_ns $large)" ns
	growth exit "$(figure exit_ns $(bench-exit ended 25 25))" \
		"$(figure exit_ns $(bench-exit ended 256 256))" insns
	echo "each_bytes=$((($(figure bytes $large) - $(figure bytes $small)) / (256 - 25)))"
}
