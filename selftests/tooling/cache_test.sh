#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How a cached kernel follows the series and the configuration, on a toy tree.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

# change FILE OLD NEW: prints a patch. Without OLD, it adds the file.
change()
{
	echo "diff --git a/$1 b/$1"
	if [[ $2 ]]; then
		printf -- '--- a/%s\n+++ b/%s\n@@ -1 +1 @@\n-%s\n' "$1" "$1" "$2"
	else
		printf 'new file mode 100644\n--- /dev/null\n+++ b/%s\n@@ -0,0 +1 @@\n' "$1"
	fi
	echo "+$3"
}

prepare()
{
	mkdir -p k/src
	echo old | tee k/src/{Makefile,kept,edited,dropped} >/dev/null
	{ change kept old new; change edited old new; change dropped old new; } >1.patch
	change dir/added '' new >2.patch
	sync_source "$PWD/k" "$PWD"/{1,2}.patch
	equals k/src/dir/added new
	find k/src -type f -exec touch -d @0 {} +
}

test_only_changes_are_rewritten()
{
	prepare
	{ change kept old new; change edited old newer; } >3.patch
	sync_source "$PWD/k" "$PWD/3.patch"
	(cd k/src && grep -r . | sort) >contents
	equals contents $'Makefile:old\ndropped:old\nedited:newer\nkept:new'
	find k/src -type f -newermt @1 -printf '%P\n' | sort >rewritten
	equals rewritten $'dropped\nedited'
}

test_misfit_leaves_the_source()
{
	local before

	prepare
	before=$(fingerprint k/src)
	change edited other newer >3.patch
	expect 1 eval "(sync_source '$PWD/k' '$PWD/2.patch' '$PWD/3.patch')"
	holds err '3.patch does not apply'
	[[ $(fingerprint k/src) == "$before" ]] || fail "the source was changed"
}

test_own_tree_is_imported()
{
	prepare
	mkdir own
	echo old | tee own/{Makefile,kept,dropped,built.o} >/dev/null
	echo mine | tee own/{edited,extra} >/dev/null
	echo '*.o' >own/.gitignore
	echo stale >k/src/stale
	change kept old new >3.patch
	KDIR=$PWD/own import_kdir "$PWD/k"
	sync_source "$PWD/k" "$PWD/3.patch"
	(cd k/src && grep -r --exclude=.gitignore . | sort) >contents
	equals contents $'Makefile:old\ndropped:old\nedited:mine\nextra:mine\nkept:new'
	find k/src/{Makefile,kept} -newermt @1 >rewritten
	equals rewritten ''
}

test_tree_from_debian_is_imported()
{
	prepare
	mkdir -p own/kernel
	echo mine | tee own/{Makefile,vmlinux,kernel/fork.{c,o}} >/dev/null
	printf '%s\n' '*.o' '/*' '!/debian/' >own/.gitignore
	KDIR=$PWD/own import_kdir "$PWD/k"
	sync_source "$PWD/k"
	(cd k/src && grep -r . | sort) >contents
	equals contents $'Makefile:mine\nkernel/fork.c:mine'
}

test_a_port_gets_the_settings_of_every_version()
{
	use_linux "$STABLE_LINUX"
	printf '%s\n' 'VERSION = 6' 'PATCHLEVEL = 12' 'SUBLEVEL = 1' >Makefile
	port_settings . >out
	equals out ''
	sed -i s/12/18/ Makefile
	port_settings . | grep ^CONFIG_PREEMPT >out
	equals out $'CONFIG_PREEMPT_VOLUNTARY=y\nCONFIG_PREEMPT_LAZY=y'
}

# release TEXT TIME: Debian's source, in a cache of its own.
release()
{
	CACHE=$PWD
	mkdir -p tree "linux-$SERIES_VERSION" kernel
	echo "$1" >tree/Makefile
	tar -cf "$(source_archive)" tree
	touch -d "@$2" "$(source_archive)"
}

test_update_replaces_every_variant()
{
	local variant

	release old 1
	create_variant "$(debian_dir default)" ''
	create_variant "$(debian_dir rt)" ''
	is_usable "$(debian_dir rt)" ''

	release new 2
	for variant in "$(debian_dir rt)" "$(debian_dir default)"; do
		! is_usable "$variant" '' || fail "$variant would be kept"
		create_variant "$variant" ''
		equals "$variant/src/Makefile" new
	done
}

test_lost_settings_are_errors()
{
	printf '%s\n' CONFIG_A=y CONFIG_B=m CONFIG_C=y '# CONFIG_D is not set' >config
	printf '%s\n' '# Comment' CONFIG_A=y '# CONFIG_'{D,E}' is not set' >good
	printf '%s\n' CONFIG_A=y CONFIG_B=y '# CONFIG_C is not set' CONFIG_D=y >bad
	expect 0 eval '(check_config good config)'
	expect 1 eval '(check_config bad config)'
	sed 1d err >lost
	equals lost "$(sed 1d bad)"
}

test_variant_overrides_settings()
{
	printf '%s\n' '# Comment' CONFIG_{A,AB,B}=y '# CONFIG_C is not set' >base
	printf '%s\n' '# Comment' '# CONFIG_A is not set' CONFIG_B=m CONFIG_C=y >variant
	override_config variant <base >merged
	equals merged $'# Comment\nCONFIG_AB=y\n'"$(<variant)"

	printf '%s\n' CONFIG_AB=y CONFIG_B=m CONFIG_C=y >config
	expect 0 eval '(check_config merged config)'
	echo CONFIG_B=m >config
	expect 1 eval '(check_config merged config)'
	sed 1d err >lost
	equals lost $'CONFIG_AB=y\nCONFIG_C=y'
}

run_tests "$@"
