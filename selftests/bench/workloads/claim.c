// SPDX-License-Identifier: GPL-2.0
/*
 * A bare VM whose one vCPU uses pv=defer and claims to be in a critical section
 * for ever. Prints a line once it exists, and runs until it is killed.
 */
#include "bare.h"

#define BRANCH_TO_SELF	0x14000000

/* PAGE_WORD, as 32-bit words: the stolen-time structure, then the task's count. */
enum { WORD_USES = 5, WORD_COUNT = 16 };
#define USES_DEFER	0x57460002

int main(void)
{
	uint64_t stolen_time = ADDR(PAGE_WORD);
	struct kvm_device_attr attr = {
		.group = KVM_ARM_VCPU_PVTIME_CTRL,
		.attr = KVM_ARM_VCPU_PVTIME_IPA,
		.addr = (uintptr_t)&stolen_time,
	};
	int vm = create_vm(), vcpu;
	char *ram = add_memory(vm);
	uint32_t *words = (uint32_t *)(ram + ADDR(PAGE_WORD));

	*(uint32_t *)(ram + ADDR(PAGE_CODE)) = BRANCH_TO_SELF;
	words[WORD_USES] = USES_DEFER;
	words[WORD_COUNT] = 1;

	vcpu = add_vcpu(vm, 0, 0);
	kvm_ioctl(vcpu, KVM_SET_DEVICE_ATTR, &attr);
	set_reg(vcpu, CORE_REG(regs.sp), ADDR(PAGE_WORD) + WORD_COUNT * sizeof(*words));
	/* Interrupts are on, so that the count alone makes the claim. */
	set_reg(vcpu, CORE_REG(regs.pstate), PSR_MODE_EL1h);
	add_gic(vm);

	puts("running");
	fflush(stdout);
	kvm_ioctl(vcpu, KVM_RUN, 0);
	errx(1, "the guest left its loop");
}
