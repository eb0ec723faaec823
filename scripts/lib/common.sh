# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What every script needs: the checkout, the cache, messages, stamps.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=$(realpath -m "${KVM_WFX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kvm-wfx}")
export KVM_WFX_CACHE=$CACHE
# What this checkout builds; other checkouts may share the cache.
BUILD=$CACHE/build/$(sha256sum <<<"$TOP" | cut -c1-16)

say()
{
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die()
{
	say "$@"
	exit "${FAILURE:-1}"
}

bad_usage()
{
	say "$@"
	exit 2
}

# Prints the comment at the head of the running script.
show_help()
{
	sed -n '4,/^$/s/^# \?//p' "$0"
}

# Prints a short digest of standard input.
digest()
{
	sha256sum | cut -c1-16
}

# is_current STAMP KEY
is_current()
{
	[[ -f $1 && $(<"$1") == "$2" ]]
}

# lock FD WHAT [FLOCK-OPTION]: held until FD is closed.
lock()
{
	flock -n "${3:--x}" "$1" && return
	say "waiting for another process that is using $2"
	flock "${3:--x}" "$1"
}

# logged TITLE LOG COMMAND...
#
# Runs a long step with its output in LOG, reports on it every 20 seconds, and
# shows the end of LOG if it fails.
logged()
{
	local title=$1 log=$2 start=$SECONDS

	shift 2
	say "$title"
	"$@" 2>&1 </dev/null | tee "$log" | {
		local line next=$((SECONDS + 20))

		while IFS= read -r line; do
			((SECONDS >= next)) || continue
			say "  $((SECONDS - start)) s: ${line:0:100}"
			next=$((SECONDS + 20))
		done
	} && return
	tail -n 40 "$log" >&2
	die "$title failed; the whole log is $log"
}

need_namespaces()
{
	if ((EUID == 0)); then
		unshare --mount true 2>/dev/null ||
			die "mount namespaces are refused; a container needs CAP_SYS_ADMIN"
	else
		unshare --map-root-user --mount true 2>/dev/null ||
			die "user namespaces are refused; run as root, or allow them" \
			    "(sysctl kernel.unprivileged_userns_clone, user.max_user_namespaces)"
	fi
}

# choose_from CHOICES [ARGUMENT...]
#
# For a script whose arguments are a selection: sets CHOSEN to them, or to all
# the words of CHOICES if there are none.
choose_from()
{
	local choices=$1 word

	shift
	for word; do
		case $word in
		-h | --help) show_help; exit ;;
		esac
		[[ $word != *' '* && " $choices " == *" $word "* ]] ||
			bad_usage "'$word' is not one of: $choices"
	done
	CHOSEN=("$@")
	(($#)) || read -ra CHOSEN <<<"$choices"
}
