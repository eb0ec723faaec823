// SPDX-License-Identifier: GPL-2.0-only
/* Keeping parks and boosts from costing the VM its share, or neighbours their latency */

#include "policy.h"

/* Between two requests to the scheduler that it may refuse, as each takes locks */
#define RETRY_NS	WFX_US(100)

/* A light neighbour that has been let in is expected back for so long, and looked for so often */
#define EXPECT_NS	WFX_MS(4)
#define EXPECT_STEP_NS	WFX_US(250)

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

/*
 * When to exit for a neighbour's sake, or 0. One that another CPU wakes makes no exit
 * unless it preempts. Under mainline, only a @contended vCPU would soon yield to it.
 */
u64 wfx_next_look(const struct wfx_share *s, bool contended, u64 now)
{
	u64 since = now - s->gave_way_at;

	if (s->too_early)
		return s->give_way_at;
	if (!contended || since >= EXPECT_NS)
		return 0;

	return now + EXPECT_STEP_NS - since % EXPECT_STEP_NS;
}
