// SPDX-License-Identifier: GPL-2.0-only
/*
 * An untrapped WFI cannot be timed, so it is granted on a lease, which is no longer than
 * the streak of short idles that earned it. A lease that ends in a long idle may have been
 * spent on that, and comes out of an allowance that grows back slowly.
 */

#include <linux/jhash.h>
#include <linux/math.h>

#include "policy.h"

/* An idle @is_short if halt polling spins through it */
void wfx_idle_ended(struct wfx_idle *idle, bool is_short, u64 start, u64 now)
{
	u64 owed = idle->repaid_at > now ? idle->repaid_at - now : 0;
	u32 most;

	if (!is_short) {
		idle->repaid_at = now + owed + (u64)idle->lease_ns * WFX_IDLE_WASTE;
		idle->lease_until = 0;
		idle->lease_ns = 0;
		idle->streak = 0;
		return;
	}

	/* It began under the lease, and the end of a long idle is short too */
	if (idle->lease_until) {
		idle->lease_until = 0;
		return;
	}

	if (!idle->streak)
		idle->start = start;
	idle->streak += idle->streak < WFX_IDLE_STREAK;
	if (idle->streak < WFX_IDLE_STREAK)
		return;

	/* Equal leases could keep in step with a guest's bursts, and never end in a pause */
	most = umin(now - idle->start, WFX_IDLE_LEASE_NS - owed / WFX_IDLE_WASTE);
	idle->lease_ns = most - reciprocal_scale(jhash_2words(now, most, 0), most / 2);
	idle->lease_until = now + idle->lease_ns;
}
