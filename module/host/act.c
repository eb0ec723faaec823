// SPDX-License-Identifier: GPL-2.0-only
/* Having the policy decide, and carrying that out. No other file acts on a vCPU's thread. */

#include "vcpu.h"

static_assert(WFX_YIELD_ANY == (int)KVM_WFX_YIELD && WFX_DEFER == (int)KVM_WFX_DEFER);

void wfx_report(struct wfx_vcpu *v, const struct wfx_action *act)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);

	switch (act->news) {
	case WFX_SPIN_WON:
	case WFX_SPIN_LOST:
		vcpu->stat.wfx_spin_success += act->news == WFX_SPIN_WON;
		vcpu->stat.wfx_spin_fail += act->news == WFX_SPIN_LOST;
		kvm_wfx_trace(vcpu, &(struct kvm_wfx_note){ KVM_WFX_NOTE_SPIN, .spin = {
			wfx_window(&v->m), act->news_ns, act->news == WFX_SPIN_WON } });
		break;
	case WFX_IN_TIME:
	case WFX_OVERRAN:
		vcpu->stat.wfx_defer_overrun += act->news == WFX_OVERRAN;
		kvm_wfx_trace(vcpu, &(struct kvm_wfx_note){ KVM_WFX_NOTE_DEFER, .defer = {
			act->news_ns, act->news == WFX_OVERRAN } });
		break;
	default:
		vcpu->stat.wfx_defer_granted += act->news == WFX_DEFERRED;
		vcpu->stat.wfx_defer_refused += act->news == WFX_NOT_DEFERRED;
	}
}

static void trace_decision(struct wfx_vcpu *v, const struct wfx_view *view,
			   struct wfx_vcpu *sibling, enum wfx_rule rule)
{
	kvm_wfx_trace(vcpu_of(v), &(struct kvm_wfx_note){ KVM_WFX_NOTE_DECISION, .decision = {
		.state = WFX_NAMES(WFX_STATES)[view->state],
		.rule = WFX_NAMES(WFX_RULES)[rule],
		.rank = WFX_NAMES(WFX_RANKS)[view->rank],
		.names = WFX_NAMES(WFX_FACTS),
		.facts = view->facts,
		.sibling = sibling ? vcpu_of(sibling) : NULL,
		.ns = view->state == WFX_SPINNING ? view->now - v->m.wait.start : 0,
		.pressure = v->m.pressure,
	} });
}

static enum kvm_wfx_boost reason_for(enum wfx_rule rule, enum wfx_rank rank)
{
	if (rule == WFX_RULE_HAND_BACK)
		return KVM_WFX_BOOST_HANDBACK;
	if (rank == WFX_RANK_TARGET)
		return KVM_WFX_BOOST_IPI;
	if (rank == WFX_RANK_PENDING)
		return KVM_WFX_BOOST_PENDING;

	return rank == WFX_RANK_HOLDER || rank == WFX_RANK_BUSY ? KVM_WFX_BOOST_HEURISTIC :
								  KVM_WFX_BOOST_WORD;
}

/* Returns what came of it, as a fact */
static unsigned long call(struct wfx_vcpu *v, struct wfx_vcpu *target,
			  const struct wfx_view *view, const struct wfx_action *act)
{
	enum kvm_wfx_place place = act->verb == WFX_CALL_HERE ? KVM_WFX_HERE :
				   act->verb == WFX_CALL ? KVM_WFX_NOWHERE : KVM_WFX_ELSEWHERE;

	/* Another vCPU has been quicker */
	if (!target || (s64)(view->now - xchg(&target->called_at, view->now)) < WFX_CALL_NS)
		return FACT(ELSEWHERE);

	place = kvm_wfx_boost(vcpu_of(v), vcpu_of(target), reason_for(act->rule, view->rank), place,
			      WFX_CALL_NS);
	if (place)
		return place == KVM_WFX_HERE ? FACT(HERE) : FACT(ELSEWHERE);

	WRITE_ONCE(target->called_at, 0);

	return FACT(REFUSED);
}

/* @view has the vCPU's own facts. KVM carries @answer out once the callback has returned. */
void wfx_act(struct wfx_vcpu *v, struct wfx_view *view, struct kvm_wfx_action *answer)
{
	struct wfx_vcpu *sibling = wfx_has(view, OVER) ? NULL : wfx_survey(v, view);
	struct kvm_vcpu *vcpu = vcpu_of(v);
	struct wfx_action act;

	/* These two are dear, and a vCPU that works on needs neither */
	if (view->state == WFX_RUNNING && !wfx_has(view, SAFE) &&
	    (view->rank >= WFX_RANK_PENDING || wfx_has(view, RESCHED) || wfx_has(view, ARRIVAL) ||
	     view->now >= v->m.turn.slice_end))
		view->facts |= wfx_if(kvm_wfx_test(vcpu, KVM_WFX_IRQS_MASKED) ||
				      kvm_wfx_test(vcpu, KVM_WFX_HOLDS_LOCK), CRITICAL);
	if (!wfx_has(view, OVER) && view->facts & (FACT(OWED) | WFX_WAIT_FACTS))
		view->facts |= wfx_if(kvm_wfx_test(vcpu, KVM_WFX_IRQ_DUE), IRQ);

	for (;;) {
		act = wfx_decide(&v->m, view);
		if (act.news)
			wfx_report(v, &act);
		if (act.rule != WFX_RULE_WORK &&
		    (act.verb != WFX_SPIN || view->now == v->m.wait.at))
			trace_decision(v, view, sibling, act.rule);

		if (act.verb < WFX_CALL)
			break;

		if (act.verb == WFX_GIVE_WAY) {
			view->facts &= ~FACT(ARRIVAL);
			view->facts |= wfx_if(kvm_wfx_give_way(vcpu, act.ns), GAVE);
		} else if (act.rule == WFX_RULE_STEP_ASIDE) {
			/* If the head of the queue finds another CPU, the next gets this */
			if (view->rank == WFX_RANK_READY)
				view->facts |= call(v, sibling, view, &act);
			if (!wfx_has(view, HERE) && !wfx_has(view, REFUSED)) {
				sibling = wfx_first_waiter(v);
				view->facts |= call(v, sibling, view, &act);
			}
		} else {
			view->facts |= call(v, sibling, view, &act);
		}
		view->facts |= wfx_if(kvm_wfx_test(vcpu, KVM_WFX_RESCHED_DUE), RESCHED);
	}

	answer->verb = act.verb == WFX_YIELD_TO ? KVM_WFX_YIELD : (enum kvm_wfx_verb)act.verb;
	answer->why = reason_for(act.rule, view->rank);
	answer->ns = act.ns;
	if (act.verb == WFX_YIELD_TO || act.verb == WFX_PASS)
		answer->target = vcpu_of(sibling);
	vcpu->stat.wfx_step_aside += act.rule == WFX_RULE_STEP_ASIDE && act.verb != WFX_RESUME;

	/* A yield cannot reach a sibling that has parked */
	if (sibling && answer->verb == KVM_WFX_YIELD && view->rank >= WFX_RANK_BUSY)
		kvm_wfx_unpark(vcpu_of(sibling));

	/* Before the park looks at its word; see wfx_survey() */
	if (act.verb == WFX_PARK && v->state == WFX_SPINNING && act.rule != WFX_RULE_DOZE) {
		WRITE_ONCE(v->left_at, view->now);
		WRITE_ONCE(v->state, WFX_PARKED);
		wfx_set_lacking(v->vm, v, true);
	} else if (act.rule == WFX_RULE_DOZE) {
		WRITE_ONCE(v->state, WFX_HALTED);
	}
}
