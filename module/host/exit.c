// SPDX-License-Identifier: GPL-2.0-only
/* Any exit is a chance to hand back, step aside, send a sibling back, or defer a preemption */

#include "vcpu.h"

/* This comes before the SGI wakes @target, which may then preempt the sender */
void wfx_sgi(struct wfx_vcpu *v, struct wfx_vcpu *target)
{
	if (!wfx_off_cpu(target))
		return;

	wfx_lose_pace(&v->pace);

	if (!wfx_lazy_resched_due()) {
		v->sent_sgi = true;
		if (!READ_ONCE(vcpu_of(target)->ready))
			v->sleeper = target;
	}

	if (wfx_tracks_sgis(&v->settings)) {
		WRITE_ONCE(target->summoner, v);
		WRITE_ONCE(target->summoned_at, ktime_get_ns());
		wfx_mark(v->vm, target, WFX_SUMMONED, true);
	}
}

static bool wants_cpu_back(struct wfx_vm *vm, struct wfx_vcpu *sender, bool woken)
{
	return wfx_wants_cpu_back(&(struct wfx_sender_view){
		.off_cpu = wfx_off_cpu(sender),
		.waiting = wfx_waits(sender),
		.displaced = wfx_is(vm, sender, WFX_DISPLACED) && vcpu_mode_priv(vcpu_of(sender)) &&
			     !kvm_wfx_is_parked(vcpu_of(sender)),
	}, woken);
}

/* A summoned vCPU enters the guest */
void wfx_note_debt(struct wfx_vcpu *v)
{
	struct wfx_vcpu *sender = READ_ONCE(v->summoner);

	wfx_mark(v->vm, v, WFX_SUMMONED, false);

	if (sender && !v->creditor && !v->stands_back && wants_cpu_back(v->vm, sender, v->halted)) {
		v->creditor = sender;
		wfx_debt_begin(&v->debt, &v->settings, ktime_get_ns());
	}
}

/* Is this a bad moment for the vCPU to give its CPU away of its own accord? */
static bool must_stay(struct wfx_vcpu *v)
{
	return v->settings.defer_ns && kvm_wfx_test(vcpu_of(v), KVM_WFX_HOLDS_LOCK);
}

static enum wfx_call call_back(struct wfx_vcpu *v, struct wfx_vcpu *sender, struct wfx_vcpu *next,
			       u64 now)
{
	enum wfx_call call = wfx_call(v, next, KVM_WFX_BOOST_HANDBACK);

	/* A target that has not taken this CPU cannot pass it on to the sender */
	if (call != WFX_CALL_HERE && next != sender)
		call = wfx_call(v, sender, KVM_WFX_BOOST_HANDBACK);
	if (call == WFX_CALL_TOO_EARLY && wfx_debt_retry(&v->debt, now))
		v->creditor = sender;

	return call;
}

static bool hand_back(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	struct wfx_vcpu *next = NULL, *sender = v->creditor;
	enum kvm_wfx_word_state word = kvm_wfx_look(vcpu_of(sender));
	struct wfx_debt_view view = {
		.wanted = wfx_tracks_sgis(&v->settings) && wants_cpu_back(v->vm, sender, false),
		.answered = word == KVM_WFX_WORD_CHANGED,
		.still_waits = word == KVM_WFX_WORD_SAME,
	};
	struct wfx_plan plan = { WFX_YIELD_TO };
	u64 now = ktime_get_ns();
	enum wfx_repay repay;

	while ((repay = wfx_choose_repay(&v->debt, &view, now)) == WFX_DEBT_SEARCH) {
		next = wfx_find_summoned(v, sender, now);
		view.other_target = next;
		view.busy = kvm_wfx_test(vcpu_of(v), KVM_WFX_IRQS_MASKED) ||
			    kvm_wfx_test(vcpu_of(v), KVM_WFX_IRQ_DUE) || must_stay(v);
		view.searched = true;
	}

	if (repay != WFX_DEBT_KEEP)
		v->creditor = NULL;
	if (repay == WFX_DEBT_KEEP || repay == WFX_DEBT_DROP)
		return false;
	if (repay == WFX_TO_SENDER)
		next = sender;

	/* Only a guest whose waits can be read is ever parked */
	plan.ns = READ_ONCE(sender->readable) ? wfx_longest_park(v) : 0;
	if (plan.ns)
		plan = wfx_plan_passing(call_back(v, sender, next, now), plan.ns);
	wfx_answer(answer, plan, next, KVM_WFX_BOOST_HANDBACK);

	return true;
}

static enum wfx_call call_waiter(struct wfx_vcpu *v, struct wfx_vcpu *waiter)
{
	return waiter ? wfx_call(v, waiter, KVM_WFX_BOOST_WORD) : WFX_CALL_REFUSED;
}

/* A store that makes no sibling ready may have been the one that takes the lock */
static struct wfx_plan leave_queue(struct wfx_vcpu *v, u32 limit, bool after_store)
{
	struct wfx_waiters waiters = wfx_survey(v);
	struct wfx_safe_view view = {
		.waiters = bitmap_weight(v->vm->sets[WFX_WAITING], wfx_nr_vcpus(v->vm)),
		.handover = wfx_parts & KVM_WFX_PART_HANDOVER,
	};

	view.call = call_waiter(v, waiters.ready ?: after_store ? NULL : waiters.parked);

	return wfx_plan_safe_point(&v->convoy, &view, limit);
}

static bool step_aside(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	u32 limit = wfx_longest_park(v);
	bool queue = limit && wfx_any(v->vm, WFX_WAITING);
	struct wfx_plan plan = { WFX_RESUME };
	struct kvm_vcpu *vcpu = vcpu_of(v);

	if (wfx_convoy_leaves(&v->convoy, queue) && kvm_wfx_test(vcpu, KVM_WFX_SAFE_POINT))
		plan = leave_queue(v, limit, false);
	else if (queue && wfx_has_unlocked(v))
		plan = leave_queue(v, limit, true);
	else if (v->convoy.armed && wfx_convoy_steps_aside(&v->convoy, *vcpu_pc(vcpu), queue) &&
		 !must_stay(v))
		plan = wfx_plan_passing(call_waiter(v, wfx_survey(v).ready), limit);

	if (plan.verb == WFX_RESUME)
		return false;

	if (v->deferral.start)
		wfx_end_deferral(v, ktime_get_ns(), false);
	wfx_convoy_stop(&v->convoy);
	vcpu->stat.wfx_step_aside++;
	wfx_answer(answer, plan, NULL, 0);
	v->aside = plan.again;

	return true;
}

/* Its park beside a queue has run out */
static void stay_aside(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	wfx_wake_ready(v);
	wfx_answer(answer, wfx_plan_renewal(wfx_any(v->vm, WFX_WAITING), wfx_crowded(),
					    wfx_longest_park(v)), NULL, 0);
}

/* Has an SGI of this exit woken a sibling, which now wants this CPU? */
static bool woke_a_rival(struct wfx_vcpu *v)
{
	struct task_struct *task = v->sleeper ? kvm_wfx_task(vcpu_of(v->sleeper)) : NULL;

	return task && READ_ONCE(vcpu_of(v->sleeper)->ready) &&
	       task_cpu(task) == smp_processor_id();
}

/* A section that the scheduler cuts short has not ended in time either */
void wfx_end_deferral(struct wfx_vcpu *v, u64 now, bool overrun)
{
	vcpu_of(v)->stat.wfx_defer_overrun += overrun;
	kvm_wfx_trace(vcpu_of(v), &(struct kvm_wfx_note){
		KVM_WFX_NOTE_DEFER, .defer = { now - v->deferral.start, overrun } });
	wfx_deferral_end(&v->deferral, !overrun && !vcpu_of(v)->preempted,
			 current->se.sum_exec_runtime, now);
}

static void defer(struct wfx_vcpu *v, bool due, struct kvm_wfx_action *answer)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	struct wfx_defer_view view = {
		.runtime = current->se.sum_exec_runtime,
		.in_kernel = due && wfx_in_kernel(v),
		.sent_sgi = v->sent_sgi,
		.counted = kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_DEFER),
		.stands_back = v->stands_back,
		.woke_rival = woke_a_rival(v),
		.contended = wfx_is_contended(v),
	};
	u32 limit = v->settings.defer_ns;
	u64 now = ktime_get_ns();
	enum wfx_defer_step step;

	/* One sign of a critical section is enough, and these two are dear */
	if (view.in_kernel && !view.sent_sgi) {
		view.masked = kvm_wfx_test(vcpu, KVM_WFX_IRQS_MASKED);
		view.holds_lock = !view.masked && kvm_wfx_test(vcpu, KVM_WFX_HOLDS_LOCK);
	}

	step = wfx_choose_deferral(&v->deferral, &view, limit, now);
	vcpu->stat.wfx_defer_granted += step == WFX_GRANTED;
	vcpu->stat.wfx_defer_refused += step == WFX_DENIED;
	if (step == WFX_ENDED || step == WFX_OVERRAN)
		wfx_end_deferral(v, now, step == WFX_OVERRAN);

	wfx_answer(answer, wfx_plan_deferral(&v->deferral, view.counted, limit, now), NULL, 0);
}

static void note_switch(struct wfx_vcpu *v)
{
	v->settings.switch_ns = wfx_next_cost(&v->cost, v->settings.switch_ns,
					      ktime_get_ns() - v->switch_start);
	v->switch_start = 0;
}

void wfx_exited(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	bool due;

	if (v->switch_start)
		note_switch(v);

	/* A lazy reschedule has cut its spin short */
	if (v->wait.recognised)
		return defer(v, true, answer);
	if (v->aside)
		return stay_aside(v, answer);

	if ((v->creditor && hand_back(v, answer)) ||
	    ((v->convoy.queued || v->convoy.armed || v->stop.size) && step_aside(v, answer)))
		return;

	if (v->sampler.on && !v->deferral.start && !v->halted && wfx_sample(v, answer))
		return;

	wfx_wake_ready(v);

	if (wfx_any(v->vm, WFX_DISPLACED) && wfx_longest_park(v) &&
	    wfx_spreads(&v->share, kvm_wfx_cpu_runnable(smp_processor_id()),
			kvm_wfx_cpu_runnable(v->other_cpu), ktime_get_ns()))
		wfx_send_back(v, wfx_find_spare(v));

	due = wfx_lazy_resched_due();
	if (v->deferral.start || (due && !v->halted && v->settings.defer_ns))
		defer(v, due, answer);
}
