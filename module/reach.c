// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether the policy can do anything for a vCPU. Its gains come from giving a
 * CPU to a sibling. Where that cannot be done, a park gives the CPU to a
 * stranger instead, and reading a wait only makes the exit longer.
 */

#include "wfx.h"

/* Affinities seldom change, and comparing them may visit every sibling */
#define RECHECK_JIFFIES	(HZ / 50)

static bool shares_a_cpu(struct wfx_vm *vm, struct kvm_vcpu *me)
{
	struct kvm_vcpu *vcpu;
	unsigned long i;

	kvm_for_each_vcpu(i, vcpu, vm->kvm) {
		struct task_struct *task = kvm_wfx_task(vcpu);

		if (vcpu != me && task && cpumask_intersects(&task->cpus_mask, &current->cpus_mask))
			return true;
	}

	return false;
}

/* Is the calling vCPU to be treated as under mainline? Only wfe_trap=auto leaves that to us. */
bool wfx_stands_back(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (wfx_knob(vm, WFX_WFE_TRAP) != KVM_WFX_TRAP_AUTO)
		return false;

	if (time_after_eq(jiffies, v->reach_until)) {
		v->reach_until = jiffies + RECHECK_JIFFIES;
		v->stands_back = kvm_wfx_sched() == KVM_WFX_SCHED_OTHER || !shares_a_cpu(vm, vcpu);
	}

	return v->stands_back;
}
