// SPDX-License-Identifier: GPL-2.0-only
/* What the automatic traps remember. Their choices are inline, as every entry makes them. */

#include "policy.h"

/* One burst of work can take the CPU many times */
#define SIGHTING_GAP_NS	WFX_MS(1)
#define SHARED_HOLD_NS	WFX_MS(200)

/* So many quick waits, with at most this between them, earn an untrapped WFE for this long */
#define QUICK_STREAK	4
#define QUICK_GAP_NS(s)	(4 * (s)->switch_ns)
#define QUICK_LEASE_NS	WFX_US(200)

const char *const wfx_reason_names[WFX_NR_REASONS] = {
	[WFX_NEW]		= "new",
	[WFX_STOCK]		= "stock",
	[WFX_FORCED]		= "forced",
	[WFX_ALONE]		= "alone",
	[WFX_SHARED]		= "shared",
	[WFX_LONG_IDLE]		= "long_idle",
	[WFX_SHORT_IDLE]	= "short_idle",
	[WFX_METERED]		= "metered",
};

/* A stray kernel thread does not make a CPU shared; a neighbour comes back */
void wfx_company_seen(struct wfx_company *c, u64 now)
{
	u64 oldest;

	if (c->seen[0] && now - c->seen[0] < SIGHTING_GAP_NS)
		return;

	for (int i = WFX_SIGHTINGS - 1; i; i--)
		c->seen[i] = c->seen[i - 1];
	c->seen[0] = now;

	oldest = c->seen[WFX_SIGHTINGS - 1];
	if (oldest && now - oldest <= WFX_SIGHTINGS_NS)
		c->shared_until = now + SHARED_HOLD_NS;
}

/*
 * An untrapped WFI cannot be timed, so it is granted on a lease. The lease is
 * as long as the streak that earned it: a guest that falls idle after a burst
 * wastes no more of the host's CPU than the burst lasted.
 */
void wfx_idle_ended(struct wfx_idle *idle, u64 start, u64 now)
{
	if (now - start > (wfx_idles_are_short(idle) ? WFX_IDLE_LONG_NS : WFX_IDLE_SHORT_NS)) {
		idle->streak = 0;
		return;
	}

	if (!idle->streak)
		idle->streak_start = start;
	if (idle->streak < WFX_IDLE_STREAK)
		idle->streak++;
	if (wfx_idles_are_short(idle))
		idle->lease_until = now + min_t(u64, now - idle->streak_start, WFX_LEASE_MAX_NS);
}

/*
 * Where quick waits follow each other closely, their exits are all that slows the
 * lock down. One more renews a lease that has run out. Returns true for a new lease.
 */
bool wfx_quick_wait(struct wfx_pace *pace, const struct wfx_settings *s, u64 start, u64 now)
{
	if (start > pace->last + QUICK_GAP_NS(s))
		pace->streak = 0;
	if (pace->streak < QUICK_STREAK)
		pace->streak++;

	pace->last = now;
	if (pace->streak < QUICK_STREAK)
		return false;

	wfx_gain_pace(pace, now);

	return true;
}

void wfx_gain_pace(struct wfx_pace *pace, u64 now)
{
	*pace = (struct wfx_pace){ QUICK_STREAK, now + QUICK_LEASE_NS, now + QUICK_LEASE_NS };
}
