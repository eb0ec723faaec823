#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# make apply, make worktree and make export, with the real series on a tree that
# is cut down to the files that it touches.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

unset KDIR
export LINUX=$SERIES_VERSION
export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=test@example.org
export GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=test@example.org
read_series

# Makes "tree", without the series, and "checkout", a copy that may be changed.
prepare()
{
	local file

	mkdir tree checkout
	printf '%s\n' .gitattributes Makefile arch/arm64/kvm/arm.c | copy_files "$KERNEL/src" tree
	touched_files "${SERIES[@]}" | copy_files "$KERNEL/base" tree
	if has_series tree; then
		for file in $(printf '%s\n' "${SERIES[@]}" | tac); do
			patch_dir tree "$file" --reverse
		done
	fi
	cp -a "$TOP"/{Makefile,scripts,patches} checkout
}

commit_tree()
{
	git -C "$1" init -q
	git -C "$1" add -Af
	git -C "$1" commit -q -m "$2"
}

apply()
{
	make -s -C checkout apply KDIR="$PWD/${1:-tree}"
}

worktree()
{
	make -s -C checkout worktree KDIR="$PWD/tree" TREE="$PWD/$1"
}

export_from()
{
	make -s -C checkout export TREE="$PWD/$1" "${@:2}"
}

# refused DIR PATTERN COMMAND...: COMMAND fails, says why, and leaves DIR alone.
refused()
{
	local before

	before=$(fingerprint "$1")
	expect 2 "${@:3}"
	holds err "$2"
	[[ $(fingerprint "$1") == "$before" ]] || fail "$1 was changed"
}

# applies_like_patch DIR
applies_like_patch()
{
	cp -a "$1" wanted
	cat "${SERIES[@]}" | "$TOP/scripts/in-root" patch -s -p1 --no-backup-if-mismatch -d wanted
	expect 0 apply "$1"
	diff -r wanted "$1"
	holds "$1/arch/arm64/kvm/Kconfig" KVM_ARM_WFX_POLICY
}

test_apply_plain_tree()
{
	prepare
	applies_like_patch tree
}

test_apply_git_tree()
{
	prepare
	commit_tree tree base
	applies_like_patch tree
}

test_apply_inside_another_repository()
{
	prepare
	mkdir outer
	mv tree 'outer/my linux'
	commit_tree outer outer
	applies_like_patch 'outer/my linux'
}

test_apply_guest_part_alone()
{
	prepare
	cp -a tree before
	refused tree 'not a part of the series' make -s -C checkout apply KDIR="$PWD/tree" ONLY=x
	expect 0 make -s -C checkout apply KDIR="$PWD/tree" ONLY=guest
	holds tree/arch/arm64/Kconfig PARAVIRT_SPINLOCKS
	holds tree/drivers/cpuidle/Kconfig.arm ARM_KVM_CPUIDLE
	diff -r before/arch/arm64/kvm tree/arch/arm64/kvm
	diff -r before/kernel/sched tree/kernel/sched
}

test_apply_core_alone()
{
	prepare
	cp -a tree before
	expect 0 make -s -C checkout apply KDIR="$PWD/tree" ONLY=core
	holds tree/arch/arm64/kvm/Kconfig KVM_ARM_WFX_POLICY
	[[ -f tree/arch/arm64/kvm/wfx/park.c ]]
	diff -r before/kernel tree/kernel
	diff -r before/arch/arm64/kernel tree/arch/arm64/kernel
}

test_apply_twice()
{
	prepare
	expect 0 apply
	refused tree 'has the series already' apply
}

# The file is one that the series reaches as late as possible.
test_apply_misfit()
{
	local file

	prepare
	file=$(sed -n 's|^--- a/||p' "${SERIES[@]}" | awk '!seen[$0]++' |
		while read -r name; do [[ ! -e tree/$name ]] || echo "$name"; done | tail -n 1)
	echo 'something else' >"tree/$file"
	refused tree '[0-9]{4}-.*\.patch does not fit' apply
	holds err "$file"
}

test_apply_other_version()
{
	prepare
	sed -i 's/^PATCHLEVEL = .*/PATCHLEVEL = 30/' tree/Makefile
	refused tree 'is Linux [67]\.30\..* series for 7\.3\.y and 6\.12\.y' apply
}

# Whichever version this tree is, it is taken for the other.
test_apply_goes_by_the_tree()
{
	local other=$STABLE_LINUX

	[[ $SERIES_VERSION != "$other" ]] || other=$DEFAULT_LINUX
	prepare
	refused tree "but $other was asked for" env LINUX="$other" make -s -C checkout apply KDIR="$PWD/tree"
	refused tree "LINUX is '5.10'.* 7.3 and 6.12" env LINUX=5.10 make -s -C checkout apply KDIR="$PWD/tree"

	unset LINUX
	sed -i "s/^VERSION = .*/VERSION = ${other%.*}/; s/^PATCHLEVEL = .*/PATCHLEVEL = ${other#*.}/" tree/Makefile
	refused tree "does not fit .* made on ${other/./\\.}\." apply
}

# kdir_version: prints the version that the rig would take "tree" for.
kdir_version()
{
	env -u LINUX KDIR="$PWD/tree" checkout/scripts/series version
}

test_edited_copy_is_accepted()
{
	prepare
	expect 0 apply
	echo '/* Ported */' | tee -a tree/arch/arm64/kvm/wfx/park.c >/dev/null
	refused tree 'has the series already' apply
	expect 0 kdir_version
	equals out "$SERIES_VERSION"

	sed -i 's/^VERSION = .*/VERSION = 6/; s/^PATCHLEVEL = .*/PATCHLEVEL = 18/' tree/Makefile
	expect 0 kdir_version
	equals out 6.12
	rm tree/arch/arm64/include/asm/kvm_wfx.h
	expect 1 kdir_version
	holds err 'is Linux 6\.18\.'
}

test_apply_up_to_a_part()
{
	prepare
	cp -a tree before
	expect 0 make -s -C checkout apply KDIR="$PWD/tree" ONLY=stops
	[[ -f tree/arch/arm64/kvm/wfx/park.c && -f tree/arch/arm64/kvm/wfx/stop.c ]]
	diff -r before/kernel tree/kernel
}

# A file that the series adds is in one patch, whichever version applies it.
test_new_files_are_stored_once()
{
	local patch

	for patch in "$TOP"/patches/*/*/*.patch; do added_files "$patch"; done | sort >added
	holds added '^arch/arm64/kvm/wfx/park\.c$'
	uniq -d added >twice
	equals twice ''
}

test_references_follow_an_export()
{
	local line

	if [[ $SERIES_VERSION != "$DEFAULT_LINUX" ]]; then
		echo "no series refers to Linux $SERIES_VERSION's" >skipped
		return
	fi
	prepare
	expect 0 worktree work
	git -C work checkout -q --detach base
	echo text >work/extra
	commit_tree work 'Add an extra file'
	git -C work cherry-pick "base..@{-1}" >/dev/null
	expect 0 export_from work

	expect 1 cmp {"$TOP",checkout}/patches/"$STABLE_LINUX"/series
	while read -r line; do
		[[ -f checkout/patches/$STABLE_LINUX/$line ]] || fail "$line is gone"
	done <"checkout/patches/$STABLE_LINUX/series"
}

test_apply_without_a_tree()
{
	prepare
	refused checkout 'not a Linux source tree' apply checkout
	refused checkout 'needs KDIR' make -s -C checkout apply
}

test_round_trip()
{
	prepare
	expect 0 worktree first
	[[ $(git -C first rev-list --count base..) == "${#SERIES[@]}" ]] || fail "commits are missing"
	rm -r "checkout/patches/$SERIES_VERSION"/{core,BASE}
	expect 0 export_from first
	# On another release, blob ids and line numbers differ, but only once.
	if [[ $(kernel_version tree) == "$(<"$PATCHES/BASE")" ]]; then
		diff -ru "$TOP/patches" checkout/patches
	fi
	cp -a checkout/patches exported
	expect 0 worktree second
	expect 0 export_from second
	diff -ru exported checkout/patches
}

test_export_follows_the_commits()
{
	local dir=checkout/patches/$SERIES_VERSION count=$((${#SERIES[@]} + 1))

	prepare
	sed -i -e 's/^\(Subject: [^]]*]\).*/\1 A subject to keep/' \
		-e '0,/^$/s//\nA sentence to keep.\n/' "$dir/0000-cover-letter.patch"
	expect 0 worktree work
	echo text >work/extra
	commit_tree work 'Add an extra file'
	expect 0 export_from work
	holds "$dir/series" 'Add-an-extra-file'
	holds "$dir/0000-cover-letter.patch" "^Subject: \[PATCH 0+/$count\] A subject to keep"
	holds "$dir/0000-cover-letter.patch" '^A sentence to keep'
	holds "$dir/0000-cover-letter.patch" '^ extra +\|'

	git -C work reset -q --hard HEAD^
	expect 0 export_from work
	! grep -r 'Add.an.extra.file' "$dir" || fail "the dropped commit is still there"
}

test_bad_work_trees()
{
	prepare
	expect 0 worktree work
	refused work 'exists already' worktree work
	refused checkout 'not a git tree' export_from tree
	refused checkout "'nowhere' is not an ancestor" export_from work BASE=nowhere
	refused checkout 'no commits' export_from work BASE=HEAD
}

run_tests "$@"
