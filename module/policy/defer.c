// SPDX-License-Identifier: GPL-2.0-only
/* Deferring a preemption that would land in a guest's critical section */

#include "policy.h"

/* The end of a section does not trap. More frequent looks would leave it no time to end. */
#define LOOK_NS		WFX_US(8)

/* Without the count, the first look would not see the lock that an SGI was sent under */
#define BLIND_LOOK_NS	WFX_US(50)

/* Returns the run time at which all overruns so far are repaid */
u64 wfx_charge_overrun(u64 repaid_at, u64 runtime, u64 ns)
{
	return max(repaid_at, runtime) + ns * WFX_OVERRUN_PRICE;
}

bool wfx_may_defer(u64 repaid_at, u64 runtime, u32 limit_ns)
{
	return repaid_at <= runtime + (u64)limit_ns * WFX_OVERRUN_PRICE * WFX_OVERRUN_CREDIT;
}

/* After WFX_ENDED and WFX_OVERRAN, wfx_deferral_end() is due */
enum wfx_defer_step wfx_choose_deferral(struct wfx_deferral *d, const struct wfx_defer_view *view,
					u32 limit_ns, u64 now)
{
	/* Linux sends most SGIs with a lock held, which their target wants next */
	bool critical = view->in_kernel && (view->masked || view->sent_sgi || view->holds_lock);

	if (!d->start)
		d->seeks = view->contended && !view->counted && !view->stands_back;

	/* Nothing shows most of a guest's locks, but it holds none at a safe point */
	if (view->in_kernel && d->seeks)
		critical |= !d->start || now - d->start < limit_ns / 2;

	if (d->start && !critical)
		return WFX_ENDED;
	if (d->start)
		return now - d->start < limit_ns ? WFX_RENEWED : WFX_OVERRAN;
	if (!limit_ns || d->used || !critical || (view->stands_back && !view->counted))
		return WFX_NOT_ASKED;

	d->used = true;

	/* Keeping a sibling waiting is the VM's own affair */
	d->on_credit = !view->woke_rival;
	if (d->on_credit && !wfx_may_defer(d->repaid_at, view->runtime, limit_ns))
		return WFX_DENIED;

	d->start = now;

	return WFX_GRANTED;
}

void wfx_deferral_end(struct wfx_deferral *d, bool in_time, u64 runtime, u64 now)
{
	if (!in_time && d->on_credit)
		d->repaid_at = wfx_charge_overrun(d->repaid_at, runtime, now - d->start);

	d->start = 0;
}

struct wfx_plan wfx_plan_deferral(const struct wfx_deferral *d, bool counted, u32 limit, u64 now)
{
	u64 ns = now - d->start, look = counted ? LOOK_NS : BLIND_LOOK_NS;

	if (!d->start)
		return (struct wfx_plan){ WFX_RESUME };

	return (struct wfx_plan){ WFX_DEFER, d->start + min_t(u64, limit, ns + max(look, ns / 8)) };
}
