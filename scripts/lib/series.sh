# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Reading the series, and applying it to a copy of the files that it touches.

# shellcheck source=scripts/lib/linux.sh
. "$TOP/scripts/lib/linux.sh"

# Sets SERIES to the patches' paths, in order. The directory of each names its part.
read_series()
{
	local name

	command -v git >/dev/null || die "git is needed; as root: apt-get install git"
	SERIES=()
	[[ -f $PATCHES/series ]] || die "$PATCHES/series is missing"
	while read -r name _ || [[ $name ]]; do
		[[ $name && $name != '#'* ]] || continue
		[[ -f $PATCHES/$name ]] || die "the series lists $name, which does not exist"
		SERIES+=("$PATCHES/$name")
	done <"$PATCHES/series"
	((${#SERIES[@]})) || die "$PATCHES/series lists no patches"
}

# part_of PATCH
part_of()
{
	basename "$(dirname "$1")"
}

# part_patches PART: lists those of SERIES up to the end of PART. The guest's need no others.
part_patches()
{
	if [[ $1 == guest ]]; then
		printf '%s\n' "${SERIES[@]}" | grep '/guest/[^/]*$'
	else
		printf '%s\n' "${SERIES[@]}" | tac | sed -n "\|/$1/[^/]*\$|,\$p" | tac
	fi
}

# Prints the parts of SERIES, in order.
series_parts()
{
	local patch

	for patch in "${SERIES[@]}"; do part_of "$patch"; done | uniq | xargs
}

# touched_files PATCH...
touched_files()
{
	(($# == 0)) || sed -n 's|^diff --git a/\(\S*\) b/\(\S*\)$|\1\n\2|p' "$@" | LC_ALL=C sort -u
}

# added_files PATCH...
added_files()
{
	sed -n '\|^--- /dev/null$|{n;s|^+++ b/||p}' "$@"
}

# copy_files FROM TO: copies those files named on standard input that exist.
copy_files()
{
	local file

	while read -r file; do
		[[ -e $1/$file ]] || continue
		mkdir -p "$(dirname "$2/$file")"
		cp -p "$1/$file" "$2/$file"
	done
}

# update_files FROM TO: makes the files named on standard input in TO what they
# are in FROM, present or not. One that is right already keeps its time.
update_files()
{
	local file

	while read -r file; do
		if [[ ! -e $1/$file ]]; then
			rm -f "$2/$file" || return
		elif ! cmp -s "$1/$file" "$2/$file"; then
			install -D -m "$(stat -c %a "$1/$file")" "$1/$file" "$2/$file" || return
		fi
	done
}

# patch_dir DIR PATCH [OPTION...]: DIR is plain files, even inside a repository.
patch_dir()
{
	GIT_DIR=/dev/null git -C "$1" apply --whitespace=nowarn "${@:3}" "$2"
}

# apply_patches DIR PATCH...: on failure, MISFIT names the patch.
apply_patches()
{
	for MISFIT in "${@:2}"; do
		patch_dir "$1" "$MISFIT" || return
	done
}

# has_series TREE: whether the whole series can be taken out of TREE.
has_series()
(
	copy=$(mktemp -d)
	trap 'rm -rf "$copy"' EXIT
	touched_files "${SERIES[@]}" | copy_files "$1" "$copy"
	for ((i = ${#SERIES[@]} - 1; i >= 0; i--)); do
		patch_dir "$copy" "${SERIES[i]}" --reverse 2>/dev/null || exit
	done
)
