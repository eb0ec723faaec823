/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tests are written for the KVM selftest library of Linux 7.3. This gives an
 * older one what it lacks. The Makefile includes it in every file.
 */
#ifndef WFX_COMPAT_H
#define WFX_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_MAJOR * 100 + LINUX_VERSION_PATCHLEVEL < 703

#include <pthread.h>
#include <sched.h>

#define WFX_SUCCEEDS(call)		TEST_ASSERT(!(call), "%s failed", #call)
#define kvm_pthread_create(...)		WFX_SUCCEEDS(pthread_create(__VA_ARGS__))
#define kvm_pthread_join(...)		WFX_SUCCEEDS(pthread_join(__VA_ARGS__))
#define kvm_sched_getaffinity(...)	WFX_SUCCEEDS(sched_getaffinity(__VA_ARGS__))
#define kvm_gettid			gettid

#endif

#if LINUX_VERSION_MAJOR < 7

#include <signal.h>
#include <sys/mman.h>

#include "kvm_util.h"
#include "processor.h"

#define gva_t	vm_vaddr_t
#define gpa_t	vm_paddr_t

#define ESR_ELx_EC_SVC64	ESR_EC_SVC64
#define ESR_ELx_EC_WATCHPT_LOW	0x34
#define ESR_ELx_EC_BRK64	ESR_EC_BRK_INS
#define PTE_VALID		BIT(0)
#define PGD_TYPE_TABLE		BIT(1)
#define TCR_HA			BIT_ULL(39)

/* Such a kernel refuses all of these. */
#define KVM_CAP_ARM_EL2			240
#define KVM_CAP_GUEST_MEMFD_FLAGS	244
#define KVM_VM_TYPE_ARM_PROTECTED	BIT(31)
#define KVM_VM_TYPE_ARM_MASK		(KVM_VM_TYPE_ARM_IPA_SIZE_MASK | KVM_VM_TYPE_ARM_PROTECTED)
#define GUEST_MEMFD_FLAG_MMAP		BIT(0)
#define GUEST_MEMFD_FLAG_INIT_SHARED	BIT(1)

#define kvm_munmap(...)	WFX_SUCCEEDS(munmap(__VA_ARGS__))
#define pin_self_to_cpu	kvm_pin_this_task_to_pcpu
#define vm_alloc	vm_vaddr_alloc

/* There is none. */
static inline void test_disable_default_vgic(void)
{
}

static inline void *kvm_mmap(size_t size, int prot, int flags, int fd)
{
	void *memory = mmap(NULL, size, prot, flags, fd, 0);

	TEST_ASSERT(memory != MAP_FAILED, "mmap() failed");
	return memory;
}

static inline u64 vm_page_align(struct kvm_vm *vm, u64 size)
{
	return align_up(size, vm->page_size);
}

static inline u64 wfx_get_reg(struct kvm_vcpu *vcpu, u64 id)
{
	u64 value;

	vcpu_get_reg(vcpu, id, &value);
	return value;
}

#define vcpu_get_reg	wfx_get_reg

static inline u64 *virt_get_pte_hva_at_level(struct kvm_vm *vm, gva_t gva, int level)
{
	unsigned int shift = (vm->pgtable_levels - 1) * (vm->page_shift - 3) + vm->page_shift;

	TEST_ASSERT(!level, "Only the first level can be found");
	return (u64 *)addr_gpa2hva(vm, vm->pgd) + (gva % BIT_ULL(vm->va_bits) >> shift);
}

#endif
#endif
