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

# The selftests and benchmarks with all that they need, to copy to an arm64 host.
package_bundle()
{
	local bundle=$work/kvm-wfx-tests native=$TOP/selftests/bench/native

	"$TOP/scripts/setup" python applications
	mkdir -p "$bundle/bench/suite"
	"$TOP/scripts/rig" --unpack "$bundle/bench/root"
	rm -r "$bundle/bench/root/usr/lib/modules"
	cp --sparse=always "$CACHE/applications/disk" "$bundle/bench/root/applications.img"
	cp -a "$CACHE/python" "$bundle/bench"
	cp "$TOP"/selftests/bench/suite/*.py "$bundle/bench/suite"
	cp "$native"/{enter,guard,run} "$bundle/bench"
	cp "$native"/{README,run_kselftest.sh} "$TOP/COPYING" "$bundle"
	ln -s bench/run "$bundle/survey"

	output=$work/tools package_tools PREFIX=/usr STATIC=1 LDFLAGS=-s
	cp "$work/tools/usr/bin/wfxctl" "$bundle"
	make -s -C "$TOP" install-dkms DKMSDIR="$work/source"
	mv "$work"/source/* "$bundle/module"

	logged "compressing the bundle" "$BUILD/bundle.log" tar -cSf "$bundle.tar.gz" -I 'gzip -1' \
		-C "$work" --owner=0 --group=0 kvm-wfx-tests
	deliver "$bundle.tar.gz"
}
