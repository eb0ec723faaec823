# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/package sets $work.
#
# What the tests add to the rig's host and to the packages; see scripts/lib/build.sh.

PARTS+=(selftests bench)
PACKAGES+=(bundle)

build_selftests()
{
	local groups

	mapfile -t groups < <(list_sources selftests -name '*_test.c' | xargs dirname | uniq)
	build_part selftests "$1" \
		"$(list_sources selftests -maxdepth 1; list_sources Documentation/examples \
			selftests/lib "${groups[@]}")" \
		make -C /out/src/selftests "$JOBS" KDIR=/kernel/src KOBJ=/kernel/obj OUTPUT=/out/obj \
		ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- install INSTALL_PATH=/out/install
}

build_bench()
{
	build_part bench "$1" "$(list_sources selftests/bench ! -path '*/results/*')" \
		make -C /out/src/selftests/bench "$JOBS" OUTPUT=/out/obj \
		CROSS_COMPILE=aarch64-linux-gnu- install INSTALL_PATH=/out/install
}

pack_selftests()
{
	wanted patches || return 0
	build_selftests "$2"
	pack+=(--selftests "$BUILD/selftests-${2##*/}/install")
}

pack_bench()
{
	build_bench "$1"
	pack+=(--bench "$BUILD/bench-${1##*/}/install")
}

# The selftests and benchmarks, to copy to an arm64 host.
package_bundle()
{
	local bundle=$work/kvm-wfx-tests

	"$TOP/scripts/rig" --unpack "$work/root"
	mv "$work/root/selftests" "$bundle"
	rm -r "$work/root/usr/lib/modules"
	mkdir -p "$bundle/bench/suite"
	mv "$work/root" "$bundle/bench"
	cp "$TOP"/selftests/bench/suite/*.py "$bundle/bench/suite"
	cp "$TOP"/selftests/bench/native/* "$bundle/bench"
	tar -c -C "$work" --owner=0 --group=0 kvm-wfx-tests | gzip -1 >"$bundle.tar.gz"
	deliver "$bundle.tar.gz"
}
