# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Building the checkout's own code against a cached kernel. Each checkout has
# its own directory, $BUILD, with one subdirectory for each part.

# shellcheck source=scripts/lib/kernel.sh
. "$TOP/scripts/lib/kernel.sh"

BUILD=$CACHE/build/$(digest <<<"$TOP")

# build_part NAME KERNEL-DIR KEY COMMAND...
#
# Runs COMMAND with $BUILD/NAME at /out, unless it last succeeded with this KEY.
# Compiler warnings are shown.
build_part()
{
	local OUT=$BUILD/$1

	mkdir -p "$OUT"
	is_current "$OUT.stamp" "$3" && return
	rm -rf "$OUT.stamp" "$OUT/install"
	logged "building $1" "$OUT.log" in_kernel "$2" "${@:4}"
	grep -iA4 'warning:' "$OUT.log" >&2 || true
	echo "$3" >"$OUT.stamp"
}

build_tools()
{
	build_part tools "$1" "$(digest_files scripts/vm)" \
		make -B -C /out -f /src/scripts/vm/Makefile "$JOBS"
}

build_spin_idle()
{
	build_part "spin-idle-${1##*/}" "$1" \
		"$(<"$1/build.stamp") $(digest_files scripts/vm/spin-idle)" \
		make -C /kernel/obj M=/src/scripts/vm/spin-idle MO=/out "$JOBS"
}

build_module()
{
	build_part "module-${1##*/}" "$1" "$(<"$1/build.stamp") $(digest_files Kbuild module)" \
		make -C /kernel/obj M=/src MO=/out "$JOBS"
}

build_selftests()
{
	local sources

	sources=$(digest_files selftests ! -path 'selftests/bench/*' ! -path 'selftests/tooling/*')
	build_part "selftests-${1##*/}" "$1" "$(<"$1/build.stamp") $sources" \
		make -C /src/selftests "$JOBS" KDIR=/kernel/src KOBJ=/kernel/obj OUTPUT=/out \
		ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- install INSTALL_PATH=/out/install
}

build_bench()
{
	build_part bench "$1" "$(digest_files selftests/bench)" \
		make -C /src/selftests/bench "$JOBS" OUTPUT=/out \
		CROSS_COMPILE=aarch64-linux-gnu- install INSTALL_PATH=/out/install
}
