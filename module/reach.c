// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether the policy can do anything for a vCPU. Its gains come from giving a
 * CPU to a sibling. Where that cannot be done, a park gives the CPU to a
 * stranger instead, and reading a wait only makes the exit longer.
 */

#include "wfx.h"

/* Affinities seldom change. This is for each eight vCPUs, as a comparison may visit all. */
#define RECHECK_JIFFIES	(HZ / 50)

/* Short enough that a neighbour is still sighted often enough to count as company */
#define REST_JIFFIES	max(HZ / 60, 1)

/* So many exits of one kind in a row are likely to be followed by more */
#define HABIT		16

static bool may_meet(struct kvm_vcpu *sibling)
{
	struct task_struct *task = kvm_wfx_task(sibling);

	if (task)
		return cpumask_intersects(&task->cpus_mask, &current->cpus_mask);

	/* It is in the VMM */
	return vcpu_has_run_once(sibling) &&
	       cpumask_test_cpu(READ_ONCE(wfx_vcpu(sibling)->last_cpu), &current->cpus_mask);
}

static bool can_help(struct wfx_vm *vm, struct kvm_vcpu *me, enum kvm_wfx_sched sched)
{
	struct kvm_vcpu *vcpu;
	unsigned long i;

	if (sched == KVM_WFX_SCHED_OTHER)
		return false;

	/* With CPUs enough, real-time siblings do not queue, and throttled ones lack only quota */
	if (sched != KVM_WFX_SCHED_FAIR && current->nr_cpus_allowed >= wfx_nr_vcpus(vm))
		return false;

	kvm_for_each_vcpu(i, vcpu, vm->kvm) {
		if (vcpu != me && may_meet(vcpu))
			return true;
	}

	return false;
}

/* Is the calling vCPU to be treated as under mainline? Only wfe_trap=auto leaves that to us. */
bool wfx_stands_back(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (wfx_knob(vm, WFX_WFE_TRAP) != KVM_WFX_TRAP_AUTO) {
		WRITE_ONCE(v->reach.stands_back, false);
		v->reach.check_at = jiffies;
	} else if (time_after_eq(jiffies, v->reach.check_at)) {
		enum kvm_wfx_sched sched = kvm_wfx_sched();

		/* One rest can follow another, with no halt seen in between */
		v->metered = sched != KVM_WFX_SCHED_FAIR;
		WRITE_ONCE(v->reach.stands_back, !can_help(vm, vcpu, sched));
		v->reach.check_at = jiffies + RECHECK_JIFFIES * DIV_ROUND_UP(wfx_nr_vcpus(vm), 8);
	}

	return v->reach.stands_back;
}

/* @helped: the wait was read, or its yield had a target of the policy's choosing */
void wfx_note_wait(struct kvm_vcpu *vcpu, bool helped)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	v->reach.vain_wait = !helped;
	v->reach.vain_waits = helped ? 0 : min(v->reach.vain_waits + 1, HABIT);
}

/* In a rest KVM would obey none of the others */
static bool knobs_allow_rest(struct wfx_vm *vm)
{
	int wfi = wfx_knob(vm, WFX_WFI_TRAP);

	return wfx_knob(vm, WFX_WFE_TRAP) == KVM_WFX_TRAP_AUTO &&
	       (wfi == KVM_WFX_TRAP_AUTO || wfi == KVM_WFX_TRAP_STOCK) &&
	       wfx_waits_are_ours(vm) && !wfx_knob(vm, WFX_PV);
}

static bool wants_rest(struct wfx_vm *vm, struct kvm_vcpu *vcpu, bool crowded)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (v->reach.vain_wait) {
		v->reach.vain_wait = false;
		return wfx_stands_back(vm, vcpu) ||
		       (v->reach.vain_waits == HABIT && !wfx_any(vm, WFX_WAITING));
	}

	/* What is left to gain is an untrapped WFI, which a metered or crowded vCPU does not get */
	if (v->halted || !crowded) {
		v->reach.crowded_exits = 0;
		return v->metered && wfx_stands_back(vm, vcpu);
	}

	return !(++v->reach.crowded_exits % HABIT) && wfx_stands_back(vm, vcpu);
}

/* For a vCPU that is alone on its CPU. An untrapped WFI must stop as soon as it is not. */
static bool nothing_to_watch(struct wfx_vm *vm, const struct kvm_wfx_entry *entry)
{
	return !entry->trap[KVM_WFX_WFE] && entry->trap[KVM_WFX_WFI] && !wfx_knob(vm, WFX_PV) &&
	       !wfx_any(vm, WFX_WAITING) && !wfx_any(vm, WFX_DISPLACED);
}

/* Even callbacks that decide nothing make an exit a quarter longer */
void wfx_spare_callbacks(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry,
			 bool crowded)
{
	if (wants_rest(vm, vcpu, crowded) && knobs_allow_rest(vm)) {
		entry->rest = REST_JIFFIES;
		if (!wfx_vcpu(vcpu)->reach.stands_back)
			WRITE_ONCE(vm->resting_until, jiffies + REST_JIFFIES);
		if (crowded)
			wfx_company_seen(&wfx_vcpu(vcpu)->company, ktime_get_ns());
	} else if (!crowded) {
		entry->quiet = nothing_to_watch(vm, entry);
	}
}
