#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The objects that the series touches compile, without a warning, in other
# configurations and after each patch. Modules find the symbols that they need.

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
	{ echo CONFIG_64BIT=y; echo CONFIG_SMP=y; kernel_fragment unpatched; cat "$tree/changes"; } >"$tree/fragment"
	kmake KCONFIG_ALLCONFIG=/kernel/fragment allnoconfig
}

# Prints the objects of the patches' C and assembly files that this configuration has.
objects_of()
{
	local file option

	touched_files "$@" | while read -r file; do
		case $file in
		kernel/locking/qspinlock_paravirt.h) file=kernel/locking/qspinlock.c option=SMP ;;
		kernel/sched/handover.c) file=kernel/sched/fair.c option=SMP ;;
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
	done | sort -u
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

# A module of any licence can use these inline functions under mainline.
test_guest_inlines_link_in_a_module()
{
	cat >inlines.c <<-'EOF'
		#include <linux/module.h>
		#include <linux/sched.h>
		#include <linux/spinlock.h>

		static arch_spinlock_t lock = __ARCH_SPIN_LOCK_UNLOCKED;

		static int __init inlines_init(void)
		{
			arch_spin_lock(&lock);
			arch_spin_unlock(&lock);
			return vcpu_is_preempted(0) + owner_on_cpu(current);
		}
		module_init(inlines_init);
		MODULE_DESCRIPTION("Uses what the guest's patches put inline");
		MODULE_LICENSE("Proprietary");
	EOF
	expect 0 build_one_file inlines
	expect 0 "$TOP/scripts/in-root" aarch64-linux-gnu-nm -u inlines.ko
	holds out pv_wfx
}

# Copies the default kernel's objects, and lists the module's imports in "imports".
prepare_trimming()
{
	prepare
	use_kernel default
	cp -a --reflink=auto "$KERNEL/obj" "$tree"
	release_kernels
	copy_sources "$(list_sources Kbuild module ! -path '*/tests/*')" "$tree/module"
	kmake M=/kernel/module
	imports_of_module >imports
	holds imports '^kvm_wfx_register$'
	# The objects of an external module do not follow a change of configuration.
	find "$tree/module" -name '*.o' -delete
}

imports_of_module()
{
	in_kernel "$tree" aarch64-linux-gnu-nm -uj /kernel/module/kvm_wfx.ko | sort
}

# build_trimmed [WHITELIST]: builds the module, with CONFIG_TRIM_UNUSED_KSYMS set.
#
# The option changes no object, only what modpost exports from them, so this runs
# modpost again as the kernel's build would.
build_trimmed()
{
	[[ -z ${1-} ]] || cp "$1" "$tree/whitelist"
	in_kernel "$tree" /kernel/src/scripts/config --file /kernel/obj/.config \
		-e TRIM_UNUSED_KSYMS --set-str UNUSED_KSYMS_WHITELIST "${1:+/kernel/whitelist}"
	kmake olddefconfig syncconfig
	holds "$tree/obj/include/config/auto.conf" '^CONFIG_TRIM_UNUSED_KSYMS=y'
	expect 0 in_kernel "$tree" env -C /kernel/obj scripts/mod/modpost -M -t \
		${1:+-u /kernel/whitelist} -o Module.symvers -T modules.order vmlinux.o

	built=1
	in_kernel "$tree" make -s -C /kernel/obj M=/kernel/module "$JOBS" >out 2>err || built=''
}

# exported_or_refused PATTERN: a weak import that is missing links, and is NULL when called.
exported_or_refused()
{
	if [[ $built ]]; then
		imports_of_module | comm -23 - <(cut -f 2 "$tree/obj/Module.symvers" | sort) >missing
		equals missing ''
	else
		holds err "$1"
	fi
}

test_trimmed_exports()
{
	prepare_trimming
	build_trimmed
	exported_or_refused TRIM_UNUSED_KSYMS
}

test_trimmed_exports_with_a_whitelist()
{
	local forgotten

	prepare_trimming
	build_trimmed imports
	[[ $built ]] || fail "the module does not build with all its imports in the whitelist"

	forgotten=$(grep '^kvm_wfx_' imports | grep -m 1 -v register)
	grep -vx "$forgotten" imports >most
	build_trimmed most
	exported_or_refused "$forgotten"
}

run_tests "$@"
