// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether the policy can do anything for a vCPU. Its gains come from giving a
 * CPU to a sibling. Where that cannot be done, a park gives the CPU to a
 * stranger instead, and reading a wait only makes the exit longer.
 */

#include "wfx.h"

/* Affinities seldom change, and comparing them may visit every sibling */
#define RECHECK_JIFFIES	(HZ / 50)

/* Short enough that a neighbour is still sighted often enough to count as company */
#define REST_JIFFIES	max(HZ / 60, 1)

/* So many waits in a row that went to mainline's heuristic are a guest's habit */
#define VAIN_WAITS	16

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

	if (time_after_eq(jiffies, v->reach.check_at)) {
		v->reach.check_at = jiffies + RECHECK_JIFFIES;
		v->reach.stands_back = kvm_wfx_sched() == KVM_WFX_SCHED_OTHER ||
				       !shares_a_cpu(vm, vcpu);
	}

	return v->reach.stands_back;
}

/* @helped: the wait was read, or its yield had a target of the policy's choosing */
void wfx_note_wait(struct kvm_vcpu *vcpu, bool helped)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	v->reach.vain_wait = !helped;
	v->reach.vain_waits = helped ? 0 : min(v->reach.vain_waits + 1, VAIN_WAITS);
}

/* In a rest KVM would obey none of the others */
static bool knobs_allow_rest(struct wfx_vm *vm)
{
	int wfi = wfx_knob(vm, WFX_WFI_TRAP);

	return wfx_knob(vm, WFX_WFE_TRAP) == KVM_WFX_TRAP_AUTO &&
	       (wfi == KVM_WFX_TRAP_AUTO || wfi == KVM_WFX_TRAP_STOCK) &&
	       wfx_waits_are_ours(vm) && !wfx_knob(vm, WFX_PV);
}

/*
 * Even callbacks that do nothing make an exit a quarter longer. Returns for how
 * many jiffies KVM is to leave them out, or 0.
 */
unsigned int wfx_rest(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	bool waited = v->reach.vain_wait;

	v->reach.vain_wait = false;
	if (!knobs_allow_rest(vm))
		return 0;
	if (!(waited && v->reach.vain_waits == VAIN_WAITS) && !wfx_stands_back(vm, vcpu))
		return 0;

	wfx_mark(vm, vcpu, WFX_RESTING, true);
	if (wfx_crowded())
		wfx_company_seen(&v->company, ktime_get_ns());

	return REST_JIFFIES;
}
