// SPDX-License-Identifier: GPL-2.0-only
/*
 * The target of an SGI that got the sender's CPU would keep it for a whole time
 * slice, since answering an IPI does not trap. A timer takes it out of the guest
 * instead, to hand the CPU back.
 */

#include "policy.h"

/* A target gets twice as long to answer after each check */
#define MAX_CHECKS	6

/* A sender that is not eligible becomes so within about a time slice */
#define REPROMPT_NS	WFX_US(100)
#define MAX_RETRIES	40

/* @woken: the SGI found its target idle, so it mostly brings work and expects no answer */
bool wfx_wants_cpu_back(const struct wfx_sender_view *sender, bool woken)
{
	return sender->off_cpu && (sender->waiting || (sender->displaced && !woken));
}

void wfx_debt_begin(struct wfx_debt *debt, const struct wfx_settings *s, u64 now)
{
	debt->answer_ns = clamp(debt->answer_ns ?: s->switch_ns, s->switch_ns / 4, s->switch_ns);
	debt->check_at = now + debt->answer_ns;
	debt->checks = 0;
	debt->retries = 0;
}

/* A check that is late wastes the rest of its time. One that is early costs an exit and a check. */
static void learn(struct wfx_debt *debt, bool in_time)
{
	if (!debt->checks && !debt->retries)
		debt->answer_ns += in_time ? -(debt->answer_ns / 32) : debt->answer_ns / 4;
}

enum wfx_repay wfx_choose_repay(struct wfx_debt *debt, const struct wfx_debt_view *view, u64 now)
{
	if (!view->wanted)
		return WFX_DEBT_DROP;
	if (now < debt->check_at && !view->answered)
		return WFX_DEBT_KEEP;
	if (!view->searched)
		return WFX_DEBT_SEARCH;

	if (now >= debt->check_at)
		learn(debt, !view->busy && (view->other_target || !view->still_waits));

	/* Before the sender come its other targets, which it would wait for next */
	if (!view->busy && view->other_target)
		return WFX_TO_TARGET;
	if (!view->busy && !view->still_waits)
		return WFX_TO_SENDER;

	if (now >= debt->check_at)
		debt->check_at = now + (debt->answer_ns << ++debt->checks);

	return debt->checks < MAX_CHECKS ? WFX_DEBT_KEEP : WFX_DEBT_DROP;
}

/* The sender was prompted too early, and would wait for its CPU's next tick */
bool wfx_debt_retry(struct wfx_debt *debt, u64 now)
{
	if (now >= debt->check_at || !debt->retries) {
		debt->check_at = now + REPROMPT_NS;
		debt->retries++;
	}

	return debt->retries <= MAX_RETRIES;
}
