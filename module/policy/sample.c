// SPDX-License-Identifier: GPL-2.0-only
/*
 * When to look at a guest that may be spinning without a trap. After a wait, the
 * first sample comes when the guest was last seen to work after the wait before.
 * The next ones come at a quarter of the time that it has worked since, and no
 * closer than a switch takes. A guest that has shown no wait for a while is
 * sampled more and more seldom, and by a timer only if a sibling lacks a CPU.
 */

#include "policy.h"

#define WORK_PER_PERIOD	4
#define WORK_MAX_NS	WFX_US(1600)
#define LEAD_MAX_NS	WFX_MS(1)
#define FLOOR_MAX_NS	WFX_MS(10)

/* With no recent wait, the period is so many switches. It doubles after so many misses. */
#define CALM_SWITCHES		16
#define MISSES_PER_DOUBLING	2
#define MAX_DOUBLINGS		8
#define CALM_MAX_NS		WFX_MS(6)

/* A guest that has been found at work runs so many times as long as that sample took */
#define RUN_PER_SAMPLE		4

static bool is_timed(const struct wfx_sampler *s, const struct wfx_settings *settings)
{
	return settings->sample_ns > 0 || s->timed;
}

static u32 wanted_period(const struct wfx_sampler *s, const struct wfx_settings *settings)
{
	unsigned int doublings = s->misses / MISSES_PER_DOUBLING;

	if (settings->sample_ns > 0)
		return settings->sample_ns;
	if (!s->timed)
		return min_t(u32, CALM_SWITCHES * settings->switch_ns << doublings, CALM_MAX_NS);
	if (!s->worked_ns)
		return max(s->lead_ns, settings->switch_ns);

	return max3(s->worked_ns / WORK_PER_PERIOD, RUN_PER_SAMPLE * s->cost_ns,
		    settings->switch_ns);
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

/* Returns when to interrupt the vCPU, or 0. @lacking: a sibling lacks a CPU. */
u64 wfx_sampler_enter(struct wfx_sampler *s, const struct wfx_settings *settings, bool lacking,
		      u64 now)
{
	if (now >= s->at)
		s->at = now + wfx_sample_period(s, settings);
	s->on = true;

	return lacking || is_timed(s, settings) ? s->at : 0;
}

/* At an exit, while the sampler is on */
bool wfx_sample_is_due(struct wfx_sampler *s, const struct wfx_settings *settings, u64 now)
{
	if (now < s->at)
		return false;

	if (is_timed(s, settings))
		keep_guest_running(s, wfx_sample_period(s, settings), now - s->at);
	else
		s->misses += s->misses < MAX_DOUBLINGS * MISSES_PER_DOUBLING;

	return true;
}

/* The guest works, or waits in a way that takes no sample to see */
void wfx_sampler_miss(struct wfx_sampler *s, const struct wfx_settings *settings)
{
	if (!s->timed)
		return;

	s->worked_ns += wfx_sample_period(s, settings);
	if (s->worked_ns >= WORK_MAX_NS)
		*s = (struct wfx_sampler){ s->at, .on = s->on };
}

/* A sample that took @ns has found work */
void wfx_sampler_worked(struct wfx_sampler *s, const struct wfx_settings *settings, u64 ns)
{
	wfx_sampler_miss(s, settings);
	s->cost_ns = min_t(u64, ns, WORK_MAX_NS / WORK_PER_PERIOD / RUN_PER_SAMPLE);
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
		s->worked_ns = WORK_MAX_NS - 1;
		s->timed = true;
	}
}
