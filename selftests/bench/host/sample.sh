# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154,SC2034 # The parts of bench-host share variables.
#
# Recording a repetition: the workload's figures and the VMs' counters.

# Without the module, only KVM's own counters move.
counters()
{
	if [ "$vms" ]; then
		grep -H . "$CLASS"/*/stats/*
	elif [ "$vmms" ]; then
		for insn in wfe wfi; do
			read -r count <"$KVM/${insn}_exit_stat"
			echo "/stats/${insn}_exits:$count"
		done
	fi
}

# timed PIDS COMMAND...: sets elapsed, and used to the CPU time of the processes.
# shellcheck disable=SC2086 # PIDS is a list.
timed()
{
	pids=$1
	shift
	before=$(bench-clock $pids)
	"$@"
	after=$(bench-clock $pids)
	elapsed=$((${after% *} - ${before% *}))
	used=$((${after#* } - ${before#* }))
}

# percent NAME PART WHOLE
percent()
{
	awk "BEGIN { print \"$1_pct=\" 100 * $2 / $3 }"
}

# sample POLICY COMMAND...
sample()
{
	label=$1
	shift
	counters >"$dir/before"
	"$@" >"$dir/metrics"
	counters >"$dir/after"
	awk -F: -v label="$label" '
		FILENAME ~ /metrics$/ { words = words " " $0; next }
		{ sub(/.*\/stats/, "stats", $1); sum[$1] += FILENAME ~ /after$/ ? $2 : -$2 }
		END {
			for (name in sum)
				words = words sprintf(" %s=%.0f", name, sum[name])
			print "sample " label words
		}' "$dir/metrics" "$dir/before" "$dir/after"
}
