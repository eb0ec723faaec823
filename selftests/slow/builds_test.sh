#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The objects that the series touches compile, without a warning, in other
# configurations and after each patch.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/../tooling/lib.sh"

OURS=(KVM_ARM_WFX_POLICY=y PARAVIRT_WFX=y PARAVIRT_SPINLOCKS=y ARM_KVM_CPUIDLE=y)

# The files are links to the default kernel's, and sync_source replaces what it changes.
prepare()
{
	use_kernel default
	mkdir -p "$BUILD"
	tree=$(mktemp -d "$BUILD/tree.XXXXXX")
	trap 'rm -rf "$tree"' EXIT
	cp -al "$KERNEL/src" "$tree"
	cp -a "$KERNEL"/{base,touched} "$tree"
	release_kernels
	read_series
	arch=(ARCH=arm64)
}

kmake()
{
	expect 0 in_kernel "$tree" make -s -C /kernel/src O=/kernel/obj "$JOBS" "${arch[@]}" "$@"
	! grep -i 'warning:' err | grep -v override || fail "the compiler warned"
}

# set_up OPTION=y|n...: on top of the rig's configuration.
set_up()
{
	printf 'CONFIG_%s\n' "$@" | sed 's/\(.*\)=n$/# \1 is not set/' >"$tree/changes"
	{ echo CONFIG_64BIT=y; echo CONFIG_SMP=y; cat "$FRAGMENT" "$tree/changes"; } >"$tree/fragment"
	kmake KCONFIG_ALLCONFIG=/kernel/fragment allnoconfig
}

# Prints the objects of the patches' C and assembly files that this configuration has.
objects_of()
{
	local file option

	touched_files "$@" | while read -r file; do
		case $file in
		kernel/locking/qspinlock_paravirt.h) file=kernel/locking/qspinlock.c option=SMP ;;
		*.h | Documentation/*) continue ;;
		arch/arm64/kvm/wfx/*) option=KVM_ARM_WFX_POLICY ;;
		virt/kvm/*) option=KVM ;;
		arch/arm64/kvm/*) option='ARM64 KVM' ;;
		arch/arm64/kernel/paravirt_wfx.c) option=PARAVIRT_WFX ;;
		arch/arm64/kernel/paravirt_*) option='ARM64 PARAVIRT_SPINLOCKS' ;;
		arch/arm64/*) option=ARM64 ;;
		drivers/cpuidle/*) option=ARM_KVM_CPUIDLE ;;
		*) option=SMP ;;
		esac
		for option in $option; do
			grep -qx "CONFIG_$option=y" "$tree/obj/.config" || continue 2
		done
		# Only the architecture's Makefile knows how to build these.
		[[ $file != virt/* ]] || file=arch/${arch[0]#*=}/kvm/../../../$file
		[[ $file != *.[cS] ]] || echo "${file%.?}.o"
	done
}

# builds OPTION=y|n...
builds()
{
	local objects

	[[ ${tree-} ]] || prepare
	set_up "$@"
	check_config "$tree/changes" "$tree/obj/.config"
	mapfile -t objects < <(objects_of "${SERIES[@]}")
	kmake "${objects[@]}"
	[[ -f $tree/obj/kernel/sched/fair.o ]]
}

test_options_off()
{
	builds "${OURS[@]/%y/n}"
}

test_kvm_off()
{
	builds KVM=n "${OURS[@]:1}"
}

test_16k_pages()
{
	builds ARM64_16K_PAGES=y "${OURS[@]}"
}

test_64k_pages()
{
	builds ARM64_64K_PAGES=y "${OURS[@]}"
}

test_preempt_rt()
{
	builds PREEMPT_RT=y "${OURS[@]}"
	copy_sources "$(list_sources Kbuild module ! -path '*/tests/*')" "$tree/module"
	kmake M=/kernel/module kvm_wfx.o
}

test_x86()
{
	prepare
	arch=(ARCH=x86 CROSS_COMPILE=x86_64-linux-gnu-)
	builds X86_64=y KVM=y KVM_INTEL=y HYPERVISOR_GUEST=y PARAVIRT_SPINLOCKS=y
	[[ -f $tree/obj/virt/kvm/kvm_main.o ]]
}

# A patch that has only a header or only text compiles what the one before it did.
test_each_patch_alone()
{
	local n objects=() own

	prepare
	for ((n = 1; n <= ${#SERIES[@]}; n++)); do
		echo "${SERIES[n - 1]##*/}"
		sync_source "$tree" "${SERIES[@]:0:n}"
		set_up "${OURS[@]}"
		mapfile -t own < <(objects_of "${SERIES[n - 1]}")
		((${#own[@]} == 0)) || objects=("${own[@]}")
		kmake "${objects[@]}"
	done
}

run_tests "$@"
