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
	enum kvm_wfx_outcome outcome;
	int cpu;

	if (!wfx_is(v->vm, target, WFX_SUMMONED) || !wfx_is(v->vm, target, WFX_DISPLACED) ||
	    !wfx_separates(&v->separation, wfx_nr_vcpus(v->vm), ktime_get_ns()))
		return;

	wfx_unpark(v, target);
	cpu = wfx_find_vacant_cpu(v, task);
	if (cpu < 0)
		return;

	outcome = ACT(v, KVM_WFX_SEPARATE, .target = vcpu_of(target), .cpu = cpu);
	if (outcome == KVM_WFX_DONE) {
		WRITE_ONCE(target->last_cpu, cpu);
		wfx_separated(&v->separation);
	}
}

/* Try to have @target queued on a CPU that no sibling has. Returns that CPU, or -1. */
static int place_abreast(struct wfx_vcpu *v, struct wfx_vcpu *target, enum kvm_wfx_boost why)
{
	struct task_struct *task = kvm_wfx_task(vcpu_of(target));
	struct wfx_abreast_view view = {
		.for_lock = why == KVM_WFX_BOOST_WORD || why == KVM_WFX_BOOST_HEURISTIC,
		.halts = v->halted,
		.cpus_enough = wfx_has_cpus_enough(v),
		.handover = wfx_parts & KVM_WFX_PART_HANDOVER,
	};
	int cpu, here = smp_processor_id();

	if (!task || !wfx_runs_abreast(view))
		return -1;

	if (task_cpu(task) == here)
		separate(v, target, task);
	else
		wfx_unpark(v, target);

	cpu = task_cpu(task);

	return cpu == here || wfx_sibling_runs_on(v, cpu) ? -1 : cpu;
}

/* Returns true if @target, which is awake, runs on @cpu or is about to */
static bool prompt(struct wfx_vcpu *v, struct wfx_vcpu *target, enum kvm_wfx_boost why, int cpu)
{
	if (!wfx_off_cpu(target) || kvm_wfx_cpu_runnable(cpu) < 2)
		return true;

	return ACT(v, KVM_WFX_PROMPT, why, vcpu_of(target)) != KVM_WFX_REFUSED;
}

/*
 * Offer this CPU to a sibling, unless another vCPU has just done so: waiters on one
 * lock all want the same sibling, and would take it from each other's run queues.
 */
enum wfx_call wfx_call(struct wfx_vcpu *v, struct wfx_vcpu *target, enum kvm_wfx_boost why)
{
	int own_cpu, from = READ_ONCE(target->last_cpu);
	enum kvm_wfx_outcome outcome;
	u64 now;

	if (wfx_is_called(v, target))
		return WFX_CALL_NEEDLESS;

	/* Each prompt takes another CPU's lock */
	now = ktime_get_ns();
	if (now < v->prompt_at && target == v->prompted)
		return WFX_CALL_TOO_EARLY;

	WRITE_ONCE(target->called_at, now);
	if (test_and_set_bit(vcpu_of(target)->vcpu_idx, v->vm->sets[WFX_CALLED]))
		return WFX_CALL_NEEDLESS;

	if (why == KVM_WFX_BOOST_WORD &&
	    wfx_wakes_in_place(v->wait.recognised, wfx_crowded(), !kvm_wfx_cpu_runnable(from)) &&
	    wfx_unpark(v, target))
		return WFX_CALL_NEEDLESS;

	own_cpu = place_abreast(v, target, why);
	if (own_cpu >= 0) {
		if (prompt(v, target, why, own_cpu))
			return WFX_CALL_NEEDLESS;

		wfx_mark(v->vm, target, WFX_CALLED, false);
		v->prompted = target;
		v->prompt_at = now + wfx_call_ns(&v->settings);
		return WFX_CALL_TOO_EARLY;
	}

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
