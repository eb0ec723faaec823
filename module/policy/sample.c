// SPDX-License-Identifier: GPL-2.0-only
/*
 * When to look at a guest that may be spinning without a trap. After a wait, the
 * first sample comes when the guest was last seen to work after the wait before.
 * The next ones come at a quarter of the time that it has worked since, and no
 * closer than a switch takes. At the longest period there is no timer: only the
 * exits that end so long a run, such as a tick's, are sampled, and in time only some.
 */

#include "policy.h"

#define PERIOD_MAX_NS	WFX_US(400)
#define WORK_PER_PERIOD	4
#define LEAD_MAX_NS	WFX_MS(1)
#define FLOOR_MAX_NS	WFX_MS(10)

/* Without the timer, one more exit is left out after each so many misses, up to a few */
#define MISSES_PER_SKIP	8
#define MAX_SKIPS	3

static u32 wanted_period(const struct wfx_sampler *s, const struct wfx_settings *settings)
{
	if (settings->sample_ns > 0)
		return settings->sample_ns;
	if (!s->timed)
		return PERIOD_MAX_NS;

	return max(s->worked_ns / WORK_PER_PERIOD ?: s->lead_ns, settings->switch_ns);
}

u32 wfx_sample_period(const struct wfx_sampler *s, const struct wfx_settings *settings)
{
	return max(wanted_period(s, settings), s->floor_ns);
}

/* A period includes the way into the guest. If the way out is nearly as long, it has hardly run. */
static void keep_guest_running(struct wfx_sampler *s, u32 period_ns, u64 late_ns)
{
	if (late_ns > period_ns / 2)
		s->floor_ns = min_t(u32, 2 * period_ns, FLOOR_MAX_NS);
	else
		s->floor_ns -= s->floor_ns / 4;
}

/* Returns when to interrupt the vCPU, or 0 */
u64 wfx_sampler_enter(struct wfx_sampler *s, const struct wfx_settings *settings, u64 now)
{
	bool timed = settings->sample_ns > 0 || s->timed;

	if (!timed || now >= s->at)
		s->at = now + wfx_sample_period(s, settings);

	return timed ? s->at : 0;
}

/* At an exit */
bool wfx_sample_is_due(struct wfx_sampler *s, const struct wfx_settings *settings, u64 now)
{
	if (now < s->at)
		return false;
	if (settings->sample_ns > 0 || s->timed) {
		keep_guest_running(s, wfx_sample_period(s, settings), now - s->at);
		return true;
	}
	if (s->skipped++ < s->misses / MISSES_PER_SKIP)
		return false;

	s->skipped = 0;
	s->misses += s->misses < MAX_SKIPS * MISSES_PER_SKIP;

	return true;
}

/* The guest works, or waits in a way that takes no sample to see */
void wfx_sampler_miss(struct wfx_sampler *s, const struct wfx_settings *settings)
{
	if (!s->timed)
		return;

	s->step_ns = wfx_sample_period(s, settings);
	s->worked_ns += s->step_ns;
	if (s->worked_ns >= WORK_PER_PERIOD * PERIOD_MAX_NS)
		*s = (struct wfx_sampler){ s->at };
}

/* The last sample met a wait after all, in the kernel's part of sched_yield() */
void wfx_sampler_retract(struct wfx_sampler *s)
{
	s->worked_ns -= min(s->step_ns, s->worked_ns);
	s->step_ns = 0;
}

/* A sample has found a wait, and the host is done with it */
void wfx_sampler_waited(struct wfx_sampler *s, const struct wfx_settings *settings,
			struct wfx_sample_view view)
{
	if (view.changed ? view.slow : !view.doubtful) {
		s->lead_ns = min_t(u32, s->worked_ns ?: s->lead_ns / 2, LEAD_MAX_NS);
		s->worked_ns = 0;
		s->timed = true;
	} else if (view.changed || view.slow) {
		/* It took no help, or may have been work */
		wfx_sampler_miss(s, settings);
	} else if (!s->timed) {
		/* The tick has cut it short: look once more */
		s->worked_ns = WORK_PER_PERIOD * PERIOD_MAX_NS - 1;
		s->timed = true;
	}
}
