// SPDX-License-Identifier: GPL-2.0-only
/* A vCPU that waits: spin while that pays, then hand over and sleep, for a bounded time */

#include "policy.h"

static void close_window(struct wfx_wait *w, u64 now, enum wfx_news news, struct wfx_action *act)
{
	act->news = w->spinning ? news : WFX_NO_NEWS;
	act->news_ns = now - w->start;
	w->spinning = false;
}

/* Are dry runs at a WFE worth their price? */
bool wfx_reads_loops(const struct wfx_memory *m)
{
	return !wfx_is_unread(&m->wait) || m->pressure > -WFX_PRESSURE;
}

/* At each trap or sample. Without words, the guest's last WFE is all that there is to go by. */
void wfx_wait_begin(struct wfx_memory *m, const struct wfx_view *view, u64 key)
{
	struct wfx_wait *w = &m->wait;

	if (key != w->key || view->now - w->at > WFX_AT_ONCE_NS) {
		w->start = view->now;
		w->slow = false;
		w->spinning = false;
		m->turn.call_at = 0;
	}

	wfx_plan_slice(&m->turn, view->now, view->nr_vcpus * WFX_SLICE_NS);
	m->turn.deadline = 0;
	w->facts = view->facts;
	w->key = key;
	w->at = view->now;
}

/*
 * The host is done with the trap or the sample. A vCPU that was @called has a new start.
 * Returns true if it may now have a lock in user space, for which siblings queue.
 */
bool wfx_wait_end(struct wfx_memory *m, const struct wfx_view *view, bool called)
{
	bool over = wfx_has(view, OVER);

	m->wait.at = view->now;
	m->wait.facts &= FACT(WORD) | FACT(KICK) | FACT(USER);
	if (over || called)
		m->wait.key = 0;
	if (over)
		m->doze = (struct wfx_doze){};
	else if (wfx_has(view, IDLE) && !wfx_has(view, IRQ))
		m->doze.woke_at = view->now;

	if (wfx_has(view, SAMPLED)) {
		m->timer.trusted = over;
		m->timer.on = true;
		wfx_timer_next(m, !over || m->wait.slow);
	}

	return over && m->wait.slow && wfx_has(view, USER) && view->now >= m->turn.barrier_until;
}

/* Returns true if the exits of such waits have not paid for some time */
static bool lower_pressure(struct wfx_memory *m)
{
	m->pressure = max(m->pressure - WFX_RELIEF, -WFX_PRESSURE) ?: -1;

	return m->pressure == -WFX_PRESSURE;
}

/* Mainline's heuristic guesses a lock's holder as well as the policy would */
static enum wfx_verb how_to_yield(const struct wfx_memory *m, const struct wfx_view *view)
{
	if (m->set.yield == WFX_BY_NONE)
		return WFX_RESUME;
	if (m->set.yield == WFX_BY_STOCK || view->rank < WFX_RANK_PENDING ||
	    view->rank == WFX_RANK_HOLDER)
		return WFX_YIELD_ANY;

	return WFX_YIELD_TO;
}

/* A sibling that runs may end the wait soon, so a mere guess has to wait for the window */
static enum wfx_rank rank_to_call(const struct wfx_memory *m, const struct wfx_view *view)
{
	u64 waited = view->now - m->wait.start;

	if (waited < wfx_window(m) || wfx_has(view, COMING))
		return WFX_RANK_TARGET;

	return waited < WFX_EVENT_NS || !wfx_has(view, USER) ? WFX_RANK_PENDING : WFX_RANK_BUSY;
}

/*
 * A sibling can end the wait and never exit, so that only the timer ends the park. As long
 * again as the wait so far keeps that oversleep in proportion. A sibling that has the
 * waiter's own CPU has to exit before the waiter can run.
 */
static u32 park_length(const struct wfx_memory *m, const struct wfx_view *view)
{
	u32 limit = m->set.park_ns ?: WFX_MS(1);

	if (wfx_has(view, KICK) || wfx_has(view, HERE))
		return limit;

	return min_t(u64, max_t(u64, view->now - m->wait.start, WFX_EVENT_NS), limit);
}

static enum wfx_rule choose(struct wfx_memory *m, const struct wfx_view *view, enum wfx_verb *verb)
{
	u64 waited = view->now - m->wait.start;
	bool parks = wfx_parks(&m->set), needed = view->rank >= rank_to_call(m, view);
	bool fixed = m->set.spin_ns > 0 && waited < m->set.spin_ns;
	bool sleeps = wfx_has(view, CROWDED) || wfx_has(view, KICK);
	u64 most = wfx_has(view, DIRECT) ? WFX_SWITCH_NS : max_t(s32, m->set.spin_ns, WFX_EVENT_NS);

	*verb = WFX_RESUME;
	if (wfx_has(view, OVER) || wfx_has(view, IRQ))
		return WFX_RULE_OVER;

	*verb = WFX_PARK;
	if (wfx_has(view, IDLE) && view->rank < WFX_RANK_BUSY)
		return WFX_RULE_DOZE;
	if (wfx_has(view, KICK) && !parks)
		return WFX_RULE_SLEEP;

	/* The host sees neither the event stream nor what a GIC injects: the guest has to run */
	*verb = wfx_is_unread(&m->wait) || view->now - m->wait.at >= most ? WFX_RESUME : WFX_SPIN;
	if (fixed)
		return WFX_RULE_WINDOW;
	if (wfx_is_unread(&m->wait)) {
		*verb = how_to_yield(m, view);
		return WFX_RULE_UNREAD;
	}

	if (wfx_has(view, HERE) || (needed && !parks)) {
		*verb = parks ? WFX_PARK : how_to_yield(m, view);
		return WFX_RULE_HAND_OVER;
	}
	if (needed && view->now >= m->turn.call_at) {
		*verb = WFX_CALL;
		return WFX_RULE_CALL;
	}

	/* Without the scheduler's help, only a yield reaches another CPU */
	if (wfx_has(view, REFUSED) && !wfx_has(view, HANDOVER)) {
		*verb = sleeps ? WFX_PARK : WFX_YIELD_TO;
		return WFX_RULE_HAND_OVER;
	}

	if (waited < wfx_window(m))
		return WFX_RULE_WINDOW;
	if (waited < max_t(u64, WFX_EVENT_NS, view->nr_vcpus * WFX_CALL_NS) ||
	    wfx_has(view, COMING) || wfx_has(view, ELSEWHERE) || !(sleeps || needed))
		return WFX_RULE_SPIN;

	*verb = parks ? WFX_PARK : how_to_yield(m, view);

	return WFX_RULE_SLEEP;
}

struct wfx_action wfx_decide_wait(struct wfx_memory *m, const struct wfx_view *view)
{
	struct wfx_action act = {};

	act.rule = choose(m, view, &act.verb);

	/* It spins on through a reschedule only for as long as it could defer that */
	if (act.verb == WFX_SPIN && wfx_has(view, RESCHED) &&
	    view->now - m->wait.at >= min(wfx_window(m), m->set.defer_ns / 2))
		act.verb = WFX_RESUME;

	switch (act.rule) {
	case WFX_RULE_OVER:
		if (!wfx_has(view, OVER))
			break;
		/* Exits are all that slows a hot lock down if its waits end by themselves */
		if (!m->wait.slow && lower_pressure(m) && m->set.wfe == WFX_TRAP_AUTO &&
		    m->set.spin_ns <= 0)
			m->lease_until = m->turn.slice_end;
		close_window(&m->wait, view->now, WFX_SPIN_WON, &act);
		break;
	case WFX_RULE_WINDOW:
		m->wait.spinning |= !m->wait.slow;
		break;
	case WFX_RULE_UNREAD:
		close_window(&m->wait, view->now, WFX_SPIN_LOST, &act);
		if (act.verb == WFX_YIELD_TO || wfx_has(view, WAITERS))
			wfx_raise_pressure(m);
		else
			lower_pressure(m);
		break;
	case WFX_RULE_DOZE:
		act.ns = m->set.park_ns;
		return act;
	case WFX_RULE_CALL:
		m->turn.call_at = view->now + WFX_SWITCH_NS;
		fallthrough;
	case WFX_RULE_HAND_OVER:
	case WFX_RULE_SLEEP:
		if (!m->wait.slow && !wfx_has(view, USER) && m->turn.queued < WFX_CONVOY_WAITS)
			m->turn.queued++;
		m->wait.slow = true;
		wfx_raise_pressure(m);
		fallthrough;
	default:
		if (view->now - m->wait.start >= wfx_window(m))
			close_window(&m->wait, view->now, WFX_SPIN_LOST, &act);
		m->wait.spinning = false;
	}

	if (act.verb == WFX_PARK)
		act.ns = park_length(m, view);

	return act;
}
