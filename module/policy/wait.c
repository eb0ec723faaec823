// SPDX-License-Identifier: GPL-2.0-only
/* A trapped WFE, a wait for a kick or a halt: spin, yield or park, and for whom */

#include "policy.h"

/* Linux counts on an event this often, and the host does not see it */
#define EVENT_STREAM_NS	WFX_US(100)

/* Two WFEs at one address with no more than this between them are one wait */
#define SAME_WAIT_NS	WFX_US(10)

/* The bound of a wait for a kick, where park_ns gives none */
#define BLOCK_NS	WFX_MS(1)

enum wfx_approach wfx_choose_approach(const struct wfx_settings *s, u32 park_limit, bool kick,
				      bool stands_back)
{
	if (kick)
		return park_limit ? WFX_READ : WFX_BLOCK;
	if ((s->yield == WFX_BY_STOCK && !s->spin_ns) || (stands_back && wfx_waits_are_ours(s)))
		return WFX_AS_MAINLINE;

	return s->yield == WFX_BY_WAITER ? WFX_READ : WFX_GUESS;
}

/* A kick ends this park, so there is no oversleep to keep short */
struct wfx_plan wfx_plan_block(const struct wfx_settings *s)
{
	return (struct wfx_plan){ WFX_PARK, s->park_ns ?: BLOCK_NS };
}

enum wfx_move wfx_choose_move(const struct wfx_view *view)
{
	bool in_window = view->in_window && !view->deaf;

	if (in_window && view->fixed_window)
		return WFX_MOVE_SPIN;
	if (view->ready)
		return WFX_MOVE_TO_READY;
	if (view->summoned)
		return WFX_MOVE_TO_SUMMONED;
	if (view->help_coming && view->waited_ns < EVENT_STREAM_NS)
		return WFX_MOVE_AWAIT_HELP;

	/* Only a sibling that runs can end the wait inside the window */
	if (in_window && view->progress)
		return WFX_MOVE_SPIN;
	if (!view->searched)
		return WFX_MOVE_SEARCH;
	if (view->suspect)
		return WFX_MOVE_TO_SUSPECT;
	if (view->crowded)
		return WFX_MOVE_LEAVE;

	return view->deaf || view->doubtful ? WFX_MOVE_RESUME : WFX_MOVE_SPIN;
}

static struct wfx_plan keep_cpu(bool deaf)
{
	return (struct wfx_plan){ deaf ? WFX_RESUME : WFX_SPIN };
}

/* Where no sibling is called. @park_ns is from wfx_park_length(). */
struct wfx_plan wfx_plan_move(const struct wfx_settings *s, const struct wfx_view *view,
			      enum wfx_move move, u32 park_ns)
{
	/* It may only yield, and mainline's heuristic guesses a lock's holder as well */
	if (move >= WFX_MOVE_TO_READY)
		return (struct wfx_plan){ view->holder ? WFX_YIELD_ANY : WFX_YIELD_TO };
	if (move == WFX_MOVE_RESUME)
		return (struct wfx_plan){ WFX_RESUME };
	if (move == WFX_MOVE_AWAIT_HELP)
		return keep_cpu(view->deaf);
	if (move == WFX_MOVE_SPIN && (view->in_window || view->waited_ns < EVENT_STREAM_NS))
		return keep_cpu(view->deaf);
	if (view->kick)
		return wfx_plan_block(s);
	if (view->doubtful)
		park_ns = min_t(u32, park_ns, WFX_PARK_FIRST_NS);
	if (move == WFX_MOVE_LEAVE)
		return (struct wfx_plan){ park_ns ? WFX_PARK : WFX_YIELD_ANY, park_ns };

	return (struct wfx_plan){ WFX_RESUME };
}

/* Might a sibling that has to get a CPU of its own still end this wait soon? */
bool wfx_is_fresh(u64 waited_ns, unsigned int timeouts)
{
	return !timeouts && waited_ns < EVENT_STREAM_NS;
}

struct wfx_plan wfx_plan_after_call(const struct wfx_call_view *view, u32 park_limit, u32 park_ns)
{
	bool early = view->call == WFX_CALL_TOO_EARLY;

	if (view->call == WFX_CALL_NEEDLESS || (early && view->fresh))
		return keep_cpu(view->deaf);

	/* Nothing but another prompt starts the sibling as soon as it is eligible */
	if (view->crowded && !view->stands_back)
		return (struct wfx_plan){ WFX_PARK, early ? park_ns : park_limit };

	/* The sibling is throttled, and a spin would use up the quota that it waits for */
	if (wfx_call_failed(view->call) && view->quota)
		return (struct wfx_plan){ WFX_PARK, park_ns };

	/* It cannot come here: a park would idle this CPU, or never be ended by it */
	return (struct wfx_plan){ view->was_parked ? WFX_RESUME : WFX_YIELD_TO };
}

/*
 * No sibling may use this CPU, so a park gives it to a stranger, and leaves one more member
 * of the lock's queue without a CPU. The sibling that was called may yet come to its own.
 */
struct wfx_plan wfx_plan_apart(const struct wfx_view *view, struct wfx_plan plan,
			       unsigned int timeouts)
{
	if (plan.verb == WFX_PARK && !view->kick && wfx_is_fresh(view->waited_ns, timeouts))
		return keep_cpu(view->deaf);

	return plan;
}

/* A yield cannot wake a displaced sibling that has parked, so that needs waking first */
struct wfx_guesses wfx_choose_guesses(const struct wfx_settings *s)
{
	return (struct wfx_guesses){
		.yields = s->yield != WFX_BY_NONE,
		.wake_displaced = s->yield == WFX_BY_WAITER,
		.summoned = wfx_tracks_sgis(s),
		.pending = wfx_tracks_sgis(s) || s->yield == WFX_BY_PENDING,
	};
}

/* Without a word, each further WFE at the same place says that the wait is not over */
bool wfx_is_same_wait(const struct wfx_settings *s, bool same_pc, u64 gap_ns)
{
	return same_pc && gap_ns <= max_t(s32, s->spin_ns, SAME_WAIT_NS);
}

/* The CPU of a vCPU that halts must not idle while a sibling lacks one */
enum wfx_successor wfx_choose_successor(const struct wfx_halt_view *view)
{
	if (view->ready)
		return WFX_CALL_READY;
	if (view->displaced)
		return view->crowded ? WFX_WAKE_DISPLACED : WFX_CALL_DISPLACED;
	if (view->crowded)
		return WFX_NOBODY;
	if (view->woken)
		return WFX_CALL_WOKEN;

	/* Spinning on a CPU that is free anyway, a parked waiter sees its word change */
	return view->parked ? WFX_WAKE_PARKED : WFX_NOBODY;
}

u32 wfx_next_window(u32 window_ns, bool success)
{
	return min_t(u32, success ? window_ns + window_ns / 4 : window_ns / 2, WFX_WINDOW_MAX_NS);
}

/*
 * A running sibling can end the wait and never exit, so that only the timer
 * ends the park. Doubling keeps that oversleep in proportion to the wait.
 */
u32 wfx_park_length(u32 limit_ns, unsigned int timeouts)
{
	return min_t(u64, limit_ns, (u64)WFX_PARK_FIRST_NS << min(timeouts, 16));
}
