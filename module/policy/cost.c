// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cost of a switch: the time from a call until the vCPU that was called has
 * been in and out of its guest. Times that depend on the machine are multiples
 * of it. To measure it, a vCPU now and then exits as soon as it has arrived.
 */

#include "policy.h"

#define COST_MIN_NS	WFX_US(2)
#define COST_MAX_NS	WFX_US(50)

/* The first so many arrivals are measured, and later one in so many */
#define FIRST_ARRIVALS	4
#define EVERY_ARRIVALS	128

bool wfx_cost_is_due(struct wfx_cost *c)
{
	if (c->skip) {
		c->skip--;
		return false;
	}

	if (c->measured < FIRST_ARRIVALS)
		c->measured++;
	else
		c->skip = EVERY_ARRIVALS - 1;

	return true;
}

/* Much can delay an arrival and nothing can hasten it, so a long one counts for less */
u32 wfx_next_cost(const struct wfx_cost *c, u32 cost_ns, u64 ns)
{
	if (c->measured == 1)
		return clamp_t(u64, ns, COST_MIN_NS, COST_MAX_NS);
	if (ns < cost_ns)
		return max_t(u64, (cost_ns + ns) / 2, COST_MIN_NS);

	return min_t(u64, cost_ns + min_t(u64, ns - cost_ns, cost_ns) / 8, COST_MAX_NS);
}
