// SPDX-License-Identifier: GPL-2.0-only
/* Where events arrive, and move a vCPU from one state to the next */

#include "vcpu.h"

#include <linux/hash.h>

/* What is known of the calling vCPU without reading its memory */
static struct wfx_view view_of(struct wfx_vcpu *v, enum wfx_state state)
{
	unsigned int runnable = kvm_wfx_nr_runnable();
	struct kvm_vcpu *vcpu = vcpu_of(v);

	return (struct wfx_view){
		.now = ktime_get_ns(),
		.runtime = current->se.sum_exec_runtime,
		.state = state,
		.nr_vcpus = wfx_nr_vcpus(v->vm),
		.facts = wfx_if(runnable > 1, CROWDED) | wfx_if(runnable > v->runnable, ARRIVAL) |
			 wfx_if(!vcpu_mode_priv(vcpu), USER) |
			 wfx_if(wfx_parts & KVM_WFX_PART_HANDOVER, HANDOVER) |
			 wfx_if(runnable > 1 && kvm_wfx_test(vcpu, KVM_WFX_RESCHED_DUE), RESCHED),
	};
}

static bool has_unlocked(struct wfx_vcpu *v)
{
	return v->stop.size && kvm_wfx_test(vcpu_of(v), KVM_WFX_STOPPED);
}

static bool dozes(struct wfx_vcpu *v, u64 now)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	struct wfx_doze_view view = { *vcpu_pc(vcpu), now, wfx_digest(v, 0) };

	/* A protected guest's registers would all seem frozen */
	if (vcpu_is_protected(vcpu))
		view.pc = now;
	else if (view.regs != v->m.doze.regs)
		view.sibling_works = wfx_sibling_works(v);

	return wfx_dozes(&v->m.doze, &view, jiffies_to_msecs(1));
}

static unsigned long wait_facts(struct wfx_vcpu *v, unsigned long facts)
{
	facts &= WFX_WAIT_FACTS;

	return facts | wfx_if(facts && kvm_wfx_look(vcpu_of(v)) == KVM_WFX_WORD_CHANGED, OVER);
}

/* With @facts from a trap or a sample */
static void begin_wait(struct wfx_vcpu *v, unsigned long facts, struct kvm_wfx_action *answer)
{
	struct wfx_view view = view_of(v, WFX_SPINNING);
	struct kvm_vcpu *vcpu = vcpu_of(v);
	u64 key = facts & FACT(SAMPLED) ? 1 : *vcpu_pc(vcpu);

	if (facts & FACT(WORD))
		key += v->word_va * GOLDEN_RATIO_64;
	if (facts && !(*vcpu_cpsr(vcpu) & PSR_I_BIT) && kvm_wfx_test(vcpu, KVM_WFX_DIRECT_IRQS))
		facts |= FACT(DIRECT);

	v->stop = (struct wfx_place){};
	WRITE_ONCE(v->state, facts ? WFX_SPINNING : WFX_RUNNING);

	view.facts |= wait_facts(v, facts);
	wfx_wait_begin(&v->m, &view, key);
	wfx_act(v, &view, answer);
}

static void trapped(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	bool only_probed = v->trap_state[KVM_WFX_WFE] == WFX_STATE(WFX_ALONE, false);
	unsigned long facts = 0;

	if (kvm_wfx_awaits_kick(vcpu_of(v)))
		return begin_wait(v, FACT(KICK), answer);

	if (wfx_may_doze(&v->m.doze) && dozes(v, ktime_get_ns()))
		facts = FACT(IDLE);
	if (only_probed && !facts) {
		answer->verb = KVM_WFX_RESUME;
		return;
	}

	if (v->m.set.yield == WFX_BY_WAITER)
		facts |= wfx_read_wfe(v);
	begin_wait(v, facts, answer);
}

static void end_wait(struct wfx_vcpu *v)
{
	struct wfx_view view = { ktime_get_ns(), .facts = wait_facts(v, v->m.wait.facts) };
	struct kvm_vcpu *vcpu = vcpu_of(v);
	struct wfx_vcpu *next;

	view.facts |= wfx_if(!vcpu_mode_priv(vcpu), USER) |
		      wfx_if(wfx_has(&view, IDLE) && kvm_wfx_test(vcpu, KVM_WFX_IRQ_DUE), IRQ);
	/* An unlock is a store to the word of the next in the queue */
	next = wfx_wait_end(&v->m, &view, READ_ONCE(v->called_at)) ? wfx_next_in_queue(v) : NULL;
	if (next)
		v->stop = (struct wfx_place){ READ_ONCE(next->word_va),
					      hweight64(READ_ONCE(wfx_word_of(next)->mask)) / 8 };

	WRITE_ONCE(v->state, WFX_RUNNING);
}

static void exited(struct wfx_vcpu *v, u32 charged_ns, struct kvm_wfx_action *answer)
{
	struct wfx_view view = view_of(v, WFX_RUNNING);
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool returned = v->stop.va && !v->stop.size && kvm_wfx_test(vcpu, KVM_WFX_STOPPED), acts;
	bool due = v->m.timer.due && view.now >= v->m.timer.due && !has_unlocked(v);
	unsigned long found = 0;

	if (!vcpu->arch.wfx.waited)
		v->m.doze.woke_at = 0;
	view.facts |= wfx_if(has_unlocked(v), UNLOCKED) | wfx_if(wfx_any_lacking(v->vm), LACKING) |
		      wfx_if(wfx_is_owing(v), OWED);

	if (due || returned || charged_ns) {
		acts = wfx_samples(&v->m, &view) && v->state != WFX_HALTED &&
		       (wfx_has(&view, LACKING) || charged_ns || v->m.set.sample_ns > 0);
		if (due)
			wfx_timer_fired(&v->m, view.now);
		if (acts || charged_ns)
			found = wfx_read_sample(v, charged_ns, acts);
		if (found & FACT(WORD))
			return begin_wait(v, found, answer);
		if (due && acts && v->m.timer.due)
			wfx_timer_fired(&v->m, ktime_get_ns());
	}

	view.facts |= found | wfx_if(kvm_wfx_test(vcpu, KVM_WFX_SAFE_POINT), SAFE) |
		      wfx_if(kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_DEFER), COUNTED);
	wfx_act(v, &view, answer);

	if (due && v->stop.va && !v->stop.size && !returned)
		v->m.timer.due = 0;
	else if (due && answer->verb != KVM_WFX_PASS)
		wfx_timer_next(&v->m, false);
}

/* What seldom changes is looked up before the sleep, and adds nothing to the wake-up */
static void halt(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	struct wfx_view view = view_of(v, WFX_HALTED);
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool waits = !kvm_wfx_test(vcpu, KVM_WFX_IRQ_PENDING);

	WRITE_ONCE(v->state, WFX_HALTED);
	v->stop = (struct wfx_place){};
	view.facts |= wfx_if(!waits, IRQ);
	v->blocked_ns = wfx_blocked_ns(v);

	/* With direct injection a trap costs a doorbell, and mainline has a rule for that */
	v->m.idle.fixed = kvm_wfx_test(vcpu, KVM_WFX_METERED) ? WFX_METERED : WFX_NEW;
	if (kvm_wfx_test(vcpu, KVM_WFX_DIRECT_IRQS))
		v->m.idle.fixed = WFX_STOCK;

	if (waits)
		v->m.doze = (struct wfx_doze){};
	else if (wfx_may_doze(&v->m.doze))
		view.facts |= wfx_if(dozes(v, view.now), IDLE);

	wfx_act(v, &view, answer);
}

/* This comes before the SGI wakes @target, which has no CPU */
static void sgi(struct wfx_vcpu *v, struct wfx_vcpu *target)
{
	if (v->m.set.yield != WFX_BY_IPI && v->m.set.yield != WFX_BY_WAITER)
		return;

	WRITE_ONCE(target->sender, v);
	if (READ_ONCE(vcpu_of(target)->stat.generic.blocking))
		wfx_set_lacking(v->vm, target, true);
	else
		wfx_raise_pressure(&v->m);
}

/* The run queue is locked */
static void sched_out(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	struct wfx_view view = { ktime_get_mono_fast_ns(), current->se.sum_exec_runtime };
	bool lacks = vcpu->preempted || kvm_wfx_is_parked(vcpu);
	struct wfx_action act;

	if (v->state == WFX_SPINNING)
		WRITE_ONCE(v->state, WFX_PARKED);
	else if (vcpu->stat.generic.blocking)
		WRITE_ONCE(v->state, WFX_HALTED);
	else if (v->state == WFX_RUNNING && lacks)
		WRITE_ONCE(v->state, WFX_PREEMPTED);

	WRITE_ONCE(v->left_facts, v->state == WFX_HALTED ? FACT(SAFE) | FACT(UNLOCKED) :
		   wfx_if(kvm_wfx_test(vcpu, KVM_WFX_SAFE_POINT), SAFE) |
		   wfx_if(has_unlocked(v), UNLOCKED));
	WRITE_ONCE(v->left_at, view.now);
	WRITE_ONCE(v->called_at, 0);
	wfx_set_lacking(v->vm, v, v->state == WFX_HALTED ? !!READ_ONCE(v->sender) :
							   v->state != WFX_RUNNING);
	if (v->state != WFX_PREEMPTED)
		v->owed = NULL;

	view.state = v->state;
	view.facts = wfx_if(kvm_wfx_nr_runnable() > task_is_running(current), CROWDED);
	act = wfx_turn_end(&v->m, &view);
	if (act.news)
		wfx_report(v, &act);
}

static void sched_in(struct wfx_vcpu *v)
{
	if (v->state == WFX_PARKED)
		WRITE_ONCE(v->state, WFX_SPINNING);
	else if (v->state == WFX_PREEMPTED)
		WRITE_ONCE(v->state, WFX_RUNNING);

	/* It counts as on its way until it enters the guest */
	if (!READ_ONCE(v->called_at))
		wfx_set_lacking(v->vm, v, false);
	v->runnable = UINT_MAX;
	wfx_turn_begin(&v->m);
}

void wfx_event(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_event ev)
{
	struct wfx_vcpu *v = wfx_current(p, vcpu);
	struct wfx_view view;

	switch (ev.type) {
	case KVM_WFX_SCHED_IN:
		return sched_in(v);
	case KVM_WFX_SCHED_OUT:
		return sched_out(v);
	case KVM_WFX_SGI:
		return sgi(v, kvm_wfx_priv(ev.target));
	case KVM_WFX_HALT:
		return halt(v, ev.answer);
	case KVM_WFX_WAIT:
		return trapped(v, ev.answer);
	case KVM_WFX_SPUN:
		/* A module that was loaded meanwhile has not seen this wait begin */
		if (!v->m.wait.facts)
			return;
		view = view_of(v, WFX_SPINNING);
		view.facts |= wait_facts(v, v->m.wait.facts);
		return wfx_act(v, &view, ev.answer);
	case KVM_WFX_WAITED:
		return end_wait(v);
	case KVM_WFX_EXITED:
		return exited(v, ev.charged_ns, ev.answer);
	}
}
