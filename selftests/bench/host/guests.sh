# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154 # The parts of bench-host share variables.
#
# Booting guests and running commands in them. Guest N reads from descriptor
# 2N+1 and writes to 2N+2.

guests=0

# send N COMMAND
send()
{
	echo "$2" >&$((2 * $1 + 1))
}

# receive N: passes on what the guest's command prints, until it ends.
receive()
{
	while read -r line; do
		case $line in
		"done 0"*) return ;;
		"done "*) die "a command in guest $1 failed with status ${line#done }" ;;
		*) echo "$line" ;;
		esac
	done <&$((2 * $1 + 2))
	die "guest $1 ended early"
}

# ask_one N COMMAND
ask_one()
{
	send "$1" "$2"
	receive "$1"
}

# ask COMMAND: runs it in all guests at once.
ask()
{
	n=0
	while [ $((n += 1)) -le $guests ]; do send $n "$1"; done
	n=0
	while [ $((n += 1)) -le $guests ]; do receive $n; done
}

# launch GUEST-OPTION...
launch()
{
	guests=$((guests + 1))
	mkfifo "$dir/in$guests" "$dir/out$guests"
	guest "$@" -- bench-guest <"$dir/in$guests" >"$dir/out$guests" &
	eval "exec $((2 * guests + 1))>$dir/in$guests $((2 * guests + 2))<$dir/out$guests"
}

# boot GUEST-OPTION...: returns once the guest is up.
boot()
{
	launch "$@"
	receive $guests
}
