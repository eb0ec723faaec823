// SPDX-License-Identifier: GPL-2.0-only
/* Carrying decisions out. No other file asks KVM to do anything to a vCPU's thread. */

#include "vcpu.h"

#define ACT(v, ...)	kvm_wfx_act(vcpu_of(v), &(struct kvm_wfx_action){ __VA_ARGS__ })

/* KVM does this once the callback has returned */
void wfx_answer(struct kvm_wfx_action *answer, struct wfx_plan plan, struct wfx_vcpu *target,
		enum kvm_wfx_boost why)
{
	static const u8 verbs[] = {
		[WFX_RESUME]	= KVM_WFX_RESUME,
		[WFX_SPIN]	= KVM_WFX_SPIN,
		[WFX_YIELD_ANY]	= KVM_WFX_YIELD,
		[WFX_YIELD_TO]	= KVM_WFX_YIELD,
		[WFX_PARK]	= KVM_WFX_PARK,
		[WFX_PASS]	= KVM_WFX_PASS,
		[WFX_DEFER]	= KVM_WFX_DEFER,
	};

	answer->verb = verbs[plan.verb];
	answer->target = plan.verb == WFX_YIELD_TO ? vcpu_of(target) : NULL;
	answer->why = why;
	answer->ns = plan.ns;
	answer->again = plan.again;
	answer->until = plan.ns;
}

/* Returns true if there is a @target, and it was parked */
bool wfx_unpark(struct wfx_vcpu *v, struct wfx_vcpu *target)
{
	return target && ACT(v, KVM_WFX_UNPARK, .target = vcpu_of(target)) == KVM_WFX_DONE;
}

/* @target has work of its own beside an SGI's, and would take turns with the caller */
static void separate(struct wfx_vcpu *v, struct wfx_vcpu *target, struct task_struct *task)
{
	int cpu;

	if (!wfx_is(v->vm, target, WFX_SUMMONED) || !wfx_is(v->vm, target, WFX_DISPLACED) ||
	    !wfx_separates(&v->separation, wfx_nr_vcpus(v->vm), ktime_get_ns()))
		return;

	cpu = wfx_find_vacant_cpu(v, task);
	if (cpu < 0)
		return;

	wfx_unpark(v, target);
	if (ACT(v, KVM_WFX_SEPARATE, .target = vcpu_of(target), .cpu = cpu) == KVM_WFX_DONE) {
		WRITE_ONCE(target->last_cpu, cpu);
		wfx_separated(&v->separation);
	}
}

/* Is @target to run beside the caller, on a CPU that no sibling has? This may move it to one. */
static bool gets_own_cpu(struct wfx_vcpu *v, struct wfx_vcpu *target, enum kvm_wfx_boost why)
{
	struct task_struct *task = kvm_wfx_task(vcpu_of(target));
	int here = smp_processor_id();

	if (!task || !wfx_runs_abreast((struct wfx_abreast_view){
			.for_lock = why == KVM_WFX_BOOST_WORD || why == KVM_WFX_BOOST_HEURISTIC,
			.halts = v->halted,
			.cpus_enough = wfx_has_cpus_enough(v),
			.handover = wfx_parts & KVM_WFX_PART_HANDOVER }))
		return false;

	if (task_cpu(task) == here)
		separate(v, target, task);

	return task_cpu(task) != here && !wfx_sibling_runs_on(v, task_cpu(task));
}

static enum wfx_call prompt(struct wfx_vcpu *v, struct wfx_vcpu *target, enum kvm_wfx_boost why)
{
	wfx_unpark(v, target);
	if (!wfx_off_cpu(target) || ACT(v, KVM_WFX_PROMPT, why, vcpu_of(target)) != KVM_WFX_REFUSED)
		return WFX_CALL_NEEDLESS;

	WRITE_ONCE(target->call_failed, true);

	return WFX_CALL_TOO_EARLY;
}

/*
 * Offer this CPU to a sibling, unless another vCPU has just done so: waiters on one
 * lock all want the same sibling, and would take it from each other's run queues.
 */
enum wfx_call wfx_call(struct wfx_vcpu *v, struct wfx_vcpu *target, enum kvm_wfx_boost why)
{
	int from = READ_ONCE(target->last_cpu);
	enum kvm_wfx_outcome outcome;

	if (wfx_is_called(v, target))
		return WFX_CALL_NEEDLESS;

	WRITE_ONCE(target->called_at, ktime_get_ns());
	WRITE_ONCE(target->call_failed, false);
	if (test_and_set_bit(vcpu_of(target)->vcpu_idx, v->vm->sets[WFX_CALLED]))
		return WFX_CALL_NEEDLESS;

	if (why == KVM_WFX_BOOST_WORD &&
	    wfx_wakes_in_place(v->wait.recognised, wfx_crowded(), !kvm_wfx_cpu_runnable(from)) &&
	    wfx_unpark(v, target))
		return WFX_CALL_NEEDLESS;

	if (gets_own_cpu(v, target, why))
		return prompt(v, target, why);

	outcome = ACT(v, KVM_WFX_BOOST, why, vcpu_of(target));
	if (outcome == KVM_WFX_DONE) {
		if (from != smp_processor_id())
			v->other_cpu = from;
		return WFX_CALL_HERE;
	}

	if (!wfx_off_cpu(target))
		return WFX_CALL_NEEDLESS;

	wfx_mark(v->vm, target, WFX_CALLED, false);

	return outcome == KVM_WFX_ELSEWHERE ? WFX_CALL_ELSEWHERE : WFX_CALL_REFUSED;
}

/* Move @target, if there is one, to the CPU that this vCPU last took from */
void wfx_send_back(struct wfx_vcpu *v, struct wfx_vcpu *target)
{
	bool moved = target && ACT(v, KVM_WFX_MOVE, .target = vcpu_of(target),
				   .cpu = v->other_cpu) == KVM_WFX_DONE;

	if (moved)
		WRITE_ONCE(target->last_cpu, v->other_cpu);
}

enum kvm_wfx_outcome wfx_give_way(struct wfx_vcpu *v)
{
	return ACT(v, KVM_WFX_GIVE_WAY);
}
