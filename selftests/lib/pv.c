// SPDX-License-Identifier: GPL-2.0
#include <linux/arm-smccc.h>

#include "pv.h"

/* Both physical and virtual. */
#define STOLEN_TIME_BASE	0x60000000UL
#define STOLEN_TIME_SIZE	64

void wfx_pv_setup(struct wfx_vm *vm)
{
	unsigned int pages = vm_calc_num_guest_pages(vm->kvm->mode, getpagesize());

	vm_userspace_mem_region_add(vm->kvm, VM_MEM_SRC_ANONYMOUS, STOLEN_TIME_BASE, WFX_PV_SLOT,
				    pages, 0);
	virt_map(vm->kvm, STOLEN_TIME_BASE, STOLEN_TIME_BASE, pages);

	for (int i = 0; i < vm->nr_vcpus; i++) {
		u64 gpa = STOLEN_TIME_BASE + i * STOLEN_TIME_SIZE;

		vcpu_device_attr_set(vm->vcpu[i].kvm, KVM_ARM_VCPU_PVTIME_CTRL,
				     KVM_ARM_VCPU_PVTIME_IPA, &gpa);
	}
}

struct kvm_wfx_shared *wfx_pv_shared(struct wfx_vm *vm, int vcpu)
{
	return addr_gpa2hva(vm->kvm, STOLEN_TIME_BASE + vcpu * STOLEN_TIME_SIZE) +
	       KVM_WFX_SHARED_OFFSET;
}

long wfx_pv_call(u32 function, u64 arg)
{
	struct arm_smccc_res res;

	smccc_hvc(function, arg, 0, 0, 0, 0, 0, 0, &res);
	return res.a0;
}

struct kvm_wfx_shared *wfx_pv_reset(void)
{
	return (void *)wfx_pv_call(ARM_SMCCC_HV_PV_TIME_ST, 0) + KVM_WFX_SHARED_OFFSET;
}

struct kvm_wfx_shared *wfx_pv_register(u32 features, const void *idle_task)
{
	struct kvm_wfx_shared *shared = wfx_pv_reset();

	shared->count_offset = offsetof(struct wfx_guest, value);
	shared->idle_task = (u64)idle_task;
	shared->uses = KVM_WFX_USES_MAGIC << 16 | features;
	wfx_pv_call(KVM_WFX_HC_VERSION, 0);
	return shared;
}
