# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What every script needs: the checkout, the cache, messages, stamps.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=$(realpath -m "${KVM_WFX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kvm-wfx}")
export KVM_WFX_CACHE=$CACHE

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

# digest_files PATH...: a digest of names and contents, relative to the checkout.
digest_files()
{
	(cd "$TOP" && find "$@" -type f -print0 | LC_ALL=C sort -z |
		xargs -0r sha256sum) | digest
}

# is_current STAMP KEY
is_current()
{
	[[ -f $1 && $(<"$1") == "$2" ]]
}

# lock FD FILE [FLOCK-OPTION]: held until FD, which is open on FILE, is closed.
lock()
{
	flock -n "${3:--x}" "$1" && return
	say "waiting for another build ($2)"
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
