// SPDX-License-Identifier: GPL-2.0-only
/* A vCPU that works gives its CPU up at a safe point, by one deadline */

#include "policy.h"

void wfx_turn_begin(struct wfx_memory *m)
{
	m->turn.call_at = 0;
	m->turn.slice_end = 0;
	m->turn.owes = false;
	m->lease_until = 0;

	/* Its siblings have moved on meanwhile */
	if (m->pressure > 0 && m->timer.on)
		wfx_timer_next(m, true);
	m->timer.on |= m->timer.again;
}

/* Mainline yields at every wait. A slice puts that off, and makes one of many. */
void wfx_plan_slice(struct wfx_turn *t, u64 now, u32 most_ns)
{
	t->slice_ns = clamp_t(u32, t->slice_ns, WFX_CALL_NS, most_ns);
	t->slice_end = min_not_zero(t->slice_end, now + t->slice_ns);
}

/* Slices are short while tasks come and go. Returns true if one has just ended. */
static bool end_slice(struct wfx_memory *m, const struct wfx_view *view)
{
	struct wfx_turn *t = &m->turn;

	t->owes &= view->rank >= WFX_RANK_BUSY && !wfx_has(view, GAVE);
	if (wfx_has(view, GAVE))
		t->slice_ns = 0;
	if (!t->slice_end || view->now < t->slice_end)
		return false;

	t->slice_end = 0;
	t->slice_ns += t->slice_ns / WFX_BACK_OFF;

	/* Where a program waits, no place is safe but after an unlock */
	t->owes = view->rank >= WFX_RANK_BUSY && !wfx_has(&m->wait, USER);

	return true;
}

/* A deferral that ends in a critical section is repaid by running many times as long */
static void end_deferral(struct wfx_turn *t, const struct wfx_view *view, bool overran,
			 struct wfx_action *act)
{
	if (t->ending) {
		act->news = overran ? WFX_OVERRAN : WFX_IN_TIME;
		act->news_ns = view->now - t->ending;
		if (overran)
			t->repaid_at = max(t->repaid_at, view->runtime) +
				       act->news_ns * WFX_OVERRUN_PRICE;
	}

	t->ending = 0;
}

/* The vCPU loses its CPU. A deferral that the scheduler cuts short has not ended in time. */
struct wfx_action wfx_turn_end(struct wfx_memory *m, const struct wfx_view *view)
{
	struct wfx_action act = {};

	end_deferral(&m->turn, view, view->state == WFX_PREEMPTED, &act);
	m->turn.deferred = false;
	m->turn.deadline = 0;
	m->timer.due = 0;
	if (wfx_has(view, CROWDED))
		m->idle.shared_until = view->now + WFX_SHARED_NS;

	return act;
}

/* Most locks leave no sign, so any kernel code of a vCPU that has lately waited may hold one */
static bool is_critical(const struct wfx_memory *m, const struct wfx_view *view, u64 ns)
{
	if (wfx_has(view, SAFE))
		return false;

	return wfx_has(view, CRITICAL) ||
	       (m->pressure && !wfx_has(view, COUNTED) && ns < m->set.defer_ns / 2);
}

/* The scheduler waits once in a turn, and not for a guest that keeps overrunning */
static struct wfx_action defer(struct wfx_memory *m, const struct wfx_view *view)
{
	u64 credit = (u64)m->set.defer_ns * WFX_OVERRUN_PRICE * WFX_OVERRUN_CREDIT;
	struct wfx_action act = { WFX_RESUME, WFX_RULE_WORK };
	struct wfx_turn *t = &m->turn;
	u64 ns = t->ending ? view->now - t->ending : 0;
	bool critical = is_critical(m, view, ns);

	if (!t->deferred && critical && m->set.defer_ns) {
		t->deferred = true;
		act.news = t->repaid_at > view->runtime + credit ? WFX_NOT_DEFERRED : WFX_DEFERRED;
		t->ending = act.news == WFX_DEFERRED ? view->now : 0;
	}

	if (!t->ending || !critical || ns >= m->set.defer_ns) {
		end_deferral(t, view, critical, &act);
		return act;
	}

	/* The end of a section does not trap */
	act.verb = WFX_DEFER;
	act.rule = WFX_RULE_DEFER;
	act.ns = min_t(u64, max_t(u64, WFX_SWITCH_NS, ns), m->set.defer_ns - ns);
	t->deadline = view->now + act.ns;

	return act;
}

/*
 * A queue on a fair lock shrinks only if a vCPU leaves its CPU between an unlock and its
 * next lock. Where KVM cannot stop it there, a deadline at random sooner or later hits that.
 */
static bool steps_aside(struct wfx_memory *m, const struct wfx_view *view)
{
	struct wfx_turn *t = &m->turn;

	if (!wfx_has(view, WAITERS)) {
		t->queued = wfx_has(view, COMING) ? t->queued : 0;
		return false;
	}
	if (t->queued && wfx_has(view, SAFE))
		return true;

	/* A store that makes nobody ready may have been the one that takes the lock */
	if (view->rank != WFX_RANK_READY && !wfx_has(view, COMING))
		return false;

	return wfx_has(view, UNLOCKED) ||
	       (t->queued == WFX_CONVOY_WAITS && t->deadline && view->now >= t->deadline &&
		!(wfx_has(view, COUNTED) && wfx_has(view, CRITICAL)));
}

/* Why the vCPU should let the sibling have its CPU, or WFX_RULE_WORK */
static enum wfx_rule reason_to_leave(struct wfx_memory *m, const struct wfx_view *view)
{
	/* Answering an IPI does not trap, and the target would keep the CPU for a whole slice */
	if (wfx_has(view, OWED) && view->rank >= WFX_RANK_SENDER && !wfx_has(view, CRITICAL) &&
	    !wfx_has(view, IRQ))
		return WFX_RULE_HAND_BACK;
	if (!wfx_parks(&m->set))
		return WFX_RULE_WORK;
	if (steps_aside(m, view))
		return WFX_RULE_STEP_ASIDE;
	if (view->rank < WFX_RANK_BUSY)
		return WFX_RULE_WORK;
	if (view->facts & (FACT(POLLS) | FACT(SEEMS)) && !is_critical(m, view, 0))
		return WFX_RULE_SHORT_TURN;

	/* A program that enters its kernel seldom holds a lock that others spin for */
	if (m->turn.owes && wfx_has(view, SAFE) && !wfx_has(view, USER))
		return WFX_RULE_ROTATE;

	return WFX_RULE_WORK;
}

static struct wfx_action leave(struct wfx_memory *m, const struct wfx_view *view,
			       enum wfx_rule rule)
{
	struct wfx_action act = { WFX_RESUME, rule };

	if (!wfx_parks(&m->set)) {
		act.verb = WFX_YIELD_TO;
	} else if (wfx_has(view, HERE)) {
		act.verb = WFX_PASS;
		act.ns = m->set.park_ns;
		end_deferral(&m->turn, view, false, &act);
		m->turn.queued = 0;

		/* Unless the guest is sure to wait, its turns grow until one is seen to help */
		if (rule == WFX_RULE_SHORT_TURN) {
			wfx_timer_next(m, wfx_has(view, POLLS));
			m->timer.again = wfx_has(view, SEEMS);
			m->timer.on = true;
		}
	} else if (wfx_has(view, ELSEWHERE) || wfx_has(view, REFUSED)) {
		m->turn.call_at = view->now + (wfx_has(view, REFUSED) ? WFX_TURN_NS : 0);
		m->turn.owes = false;
		act.rule = WFX_RULE_WORK;
	} else {
		act.verb = WFX_CALL;
	}

	return act;
}

struct wfx_action wfx_decide_work(struct wfx_memory *m, const struct wfx_view *view)
{
	struct wfx_action act = { WFX_RESUME, WFX_RULE_WORK };
	struct wfx_turn *t = &m->turn;
	enum wfx_rule rule;

	if ((end_slice(m, view) || (m->pressure && wfx_has(view, ARRIVAL))) &&
	    wfx_parks(&m->set) && wfx_has(view, CROWDED) && !wfx_has(view, RESCHED))
		return (struct wfx_action){ WFX_GIVE_WAY, WFX_RULE_GIVE_WAY, .ns = WFX_TURN_NS };

	rule = reason_to_leave(m, view);
	if (rule != WFX_RULE_WORK) {
		act = leave(m, view, rule);
		if (act.verb != WFX_RESUME)
			return act;
	}

	if (wfx_has(view, RESCHED))
		return defer(m, view);
	end_deferral(t, view, false, &act);
	t->deferred = false;
	if (!wfx_parks(&m->set) || act.news)
		return act;

	/* An unlock does not trap either: any exit may be the first chance to notice one */
	if (view->rank >= WFX_RANK_READY && view->now >= t->call_at && rule == WFX_RULE_WORK) {
		t->call_at = view->now + WFX_SWITCH_NS;
		return (struct wfx_action){ WFX_CALL_ELSEWHERE, WFX_RULE_WAKE };
	}
	if (wfx_has(view, REFUSED))
		t->call_at = view->now + WFX_TURN_NS;

	return act;
}

/* The CPU of a vCPU that halts stays with its VM while a sibling lacks one */
struct wfx_action wfx_decide_halt(struct wfx_memory *m, const struct wfx_view *view)
{
	bool tried = wfx_has(view, HERE) || wfx_has(view, ELSEWHERE) || wfx_has(view, REFUSED);

	if (view->rank >= WFX_RANK_BUSY && wfx_parks(&m->set) && !tried)
		return (struct wfx_action){ WFX_CALL_HERE, WFX_RULE_SUCCESSOR };
	if (wfx_has(view, IDLE))
		return (struct wfx_action){ WFX_PARK, WFX_RULE_DOZE, .ns = m->set.park_ns };

	m->turn.queued = 0;
	m->wait.key = wfx_has(view, IRQ) ? 0 : WFX_HALT_KEY;
	m->wait.start = view->now;

	return (struct wfx_action){ WFX_RESUME, WFX_RULE_WORK };
}
