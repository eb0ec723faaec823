// SPDX-License-Identifier: GPL-2.0-only
/*
 * The one timer that looks at a running vCPU. After a wait that needed help, the first
 * look comes when the guest was last seen to work after the wait before. Each further one
 * comes after a fraction of the work so far, until the tick is as good.
 */

#include "policy.h"

/* Does a sample lead to anything? An SGI's target that is slow to answer may spin itself. */
bool wfx_samples(const struct wfx_memory *m, const struct wfx_view *view)
{
	return m->set.sample_ns && wfx_parks(&m->set) && !m->turn.ending &&
	       (wfx_has(view, CROWDED) || wfx_has(view, LACKING)) && !wfx_has(view, UNLOCKED) &&
	       !(wfx_has(view, OWED) && m->timer.worked_ns < WFX_EVENT_NS);
}

/* Returns 0 if no timer is needed. The guest gets at least twice the time that a look takes. */
u32 wfx_period(const struct wfx_memory *m)
{
	const struct wfx_timer *t = &m->timer;
	u32 ns = t->worked_ns ? t->worked_ns / WFX_BACK_OFF : t->lead_ns;

	if (m->set.sample_ns > 0)
		ns = m->set.sample_ns;
	else if (t->again)
		ns = min_t(u32, ns, WFX_SWITCH_NS);
	else if (ns >= WFX_SAMPLE_MAX_NS)
		return 0;

	return max3(ns, 2 * t->cost_ns, (u32)WFX_SWITCH_NS / 2);
}

/* The guest has just @waited for help, or else has needed none for a period */
void wfx_timer_next(struct wfx_memory *m, bool waited)
{
	struct wfx_timer *t = &m->timer;

	if (waited)
		t->lead_ns = min_t(u32, t->worked_ns ?: t->lead_ns / 2, WFX_EVENT_NS);
	t->worked_ns = waited ? 0 : min_t(u32, t->worked_ns + wfx_period(m),
					  WFX_SAMPLE_MAX_NS * WFX_BACK_OFF);
	t->again = false;
	t->on &= !!wfx_period(m);
	t->due = 0;
}

/* A look that was due is over @now. One that something else has held up counts for less. */
void wfx_timer_fired(struct wfx_memory *m, u64 now)
{
	m->timer.cost_ns = min_t(u64, now - m->timer.due, 2 * m->timer.cost_ns + WFX_SWITCH_NS);
}

/* What a sample shows. The registers that a call preserves stand for a function's progress. */
unsigned long wfx_judge(struct wfx_memory *m, const struct wfx_loop *loop, bool same_frame)
{
	struct wfx_timer *t = &m->timer;
	bool seems = loop->verdict == WFX_WAITS || (loop->verdict == WFX_UNSURE && same_frame);

	/* A program's loop that counts may be work with a stop flag, unless that moves */
	if (loop->verdict == WFX_WAITS) {
		t->trusted |= t->digest != loop->digest;
		t->digest = loop->digest;
		if (t->trusted || !loop->counts || !loop->user || !loop->nr_words)
			return FACT(POLLS);
	}

	/* The look after a turn only asks whether that has helped. A full turn is not cut short. */
	if (t->again && !seems && !same_frame)
		wfx_timer_next(m, true);
	t->again |= seems && !wfx_period(m);

	return wfx_if(seems && !t->again, SEEMS);
}
