// SPDX-License-Identifier: GPL-2.0-only

#include <linux/minmax.h>

#include "decide.h"

enum wfx_move wfx_choose_move(const struct wfx_view *view)
{
	bool in_window = view->in_window && !view->deaf;

	if (in_window && view->fixed_window)
		return WFX_MOVE_SPIN;
	if (view->ready)
		return WFX_MOVE_TO_READY;
	if (view->summoned)
		return WFX_MOVE_TO_SUMMONED;

	/* Only a sibling that runs can end the wait inside the window */
	if (in_window && view->progress)
		return WFX_MOVE_SPIN;
	if (view->suspect)
		return WFX_MOVE_TO_SUSPECT;
	if (view->crowded)
		return WFX_MOVE_LEAVE;

	return view->deaf ? WFX_MOVE_RESUME : WFX_MOVE_SPIN;
}

/* The window never closes, or it could not find out that waits are short again */
u32 wfx_next_window(u32 window_ns, bool success)
{
	return clamp_t(u32, success ? window_ns + window_ns / 4 : window_ns / 2,
		       WFX_WINDOW_MIN_NS, WFX_WINDOW_MAX_NS);
}

/*
 * A running sibling can end the wait and never exit, so that only the timer
 * ends the park. Doubling keeps that oversleep in proportion to the wait.
 */
u32 wfx_park_length(u32 limit_ns, unsigned int timeouts)
{
	return min_t(u64, limit_ns, (u64)WFX_PARK_FIRST_NS << min(timeouts, 16));
}

/*
 * How long after the decision to enter the guest a probe should fire. One that
 * comes before the guest has moved costs an exit; one that comes after it waits
 * again wastes the whole turn.
 */
u32 wfx_next_probe(u32 delay_ns, bool late)
{
	if (late)
		return delay_ns - delay_ns / 8;

	return min_t(u32, delay_ns + delay_ns / 16 + 32, WFX_PROBE_MAX_NS);
}

/* Returns the run time at which all overruns so far are repaid */
u64 wfx_charge_overrun(u64 repaid_at, u64 runtime, u64 ns)
{
	return max(repaid_at, runtime) + ns * WFX_OVERRUN_PRICE;
}

bool wfx_may_defer(u64 repaid_at, u64 runtime, u32 limit_ns)
{
	return repaid_at <= runtime + (u64)limit_ns * WFX_OVERRUN_PRICE * WFX_OVERRUN_CREDIT;
}

/* A stray kernel thread does not make a CPU shared; a neighbour comes back */
void wfx_company_seen(struct wfx_company *c, u64 now)
{
	u64 oldest;

	if (c->seen[0] && now - c->seen[0] < WFX_SIGHTING_GAP_NS)
		return;

	for (int i = WFX_SIGHTINGS - 1; i; i--)
		c->seen[i] = c->seen[i - 1];
	c->seen[0] = now;

	oldest = c->seen[WFX_SIGHTINGS - 1];
	if (oldest && now - oldest <= WFX_SIGHTINGS_NS)
		c->shared_until = now + WFX_SHARED_HOLD_NS;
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
