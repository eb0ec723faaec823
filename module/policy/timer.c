// SPDX-License-Identifier: GPL-2.0-only
/*
 * The one timer that looks at a running vCPU. After a wait that needed help, the first
 * look comes when the guest was last seen to work after the wait before. Each further one
 * comes after a fraction of the work so far, until the tick is as good.
 */

#include "policy.h"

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

void wfx_timer_restart(struct wfx_memory *m)
{
	struct wfx_timer *t = &m->timer;

	t->lead_ns = min_t(u32, t->worked_ns ?: t->lead_ns / 2, WFX_EVENT_NS);
	t->worked_ns = 0;
	t->again = false;
	t->due = 0;
}

/* The guest has needed no help for a period */
void wfx_timer_back_off(struct wfx_memory *m)
{
	struct wfx_timer *t = &m->timer;

	t->worked_ns = min_t(u32, t->worked_ns + wfx_period(m), WFX_SAMPLE_MAX_NS * WFX_BACK_OFF);
	t->again = false;
	t->on &= !!wfx_period(m);
	t->due = 0;
}

/* A look that was due is over @now. One that something else has held up counts for less. */
void wfx_timer_fired(struct wfx_memory *m, u64 now)
{
	struct wfx_timer *t = &m->timer;

	t->cost_ns = min_t(u64, now - t->due, 2 * t->cost_ns + WFX_SWITCH_NS);
}
