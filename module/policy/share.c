// SPDX-License-Identifier: GPL-2.0-only
/* Keeping parks and boosts from costing the VM its share, or neighbours their latency */

#include "policy.h"

/* Between two requests to the scheduler that it may refuse, as each takes locks */
#define RETRY_NS	WFX_US(100)

/*
 * Boosts gather siblings on one CPU, and the VM would go without the one that they
 * left. @here and @there count the tasks on the two.
 */
bool wfx_spreads(struct wfx_share *s, unsigned int here, unsigned int there, u64 now)
{
	if (here < there + 2 || now < s->spread_at)
		return false;

	s->spread_at = now + RETRY_NS;

	return true;
}

/*
 * Under mainline, a task that wakes among overcommitted vCPUs gets in at their
 * next yield. Ours seldom yield, and it would wait for a tick from each of them.
 * An @arrival is missed if another CPU has taken a task meanwhile.
 */
bool wfx_looks_for_neighbour(struct wfx_share *s, bool arrival, u64 now)
{
	if (!arrival && now < s->give_way_at)
		return false;

	s->give_way_at = now + RETRY_NS;

	return true;
}
