// SPDX-License-Identifier: GPL-2.0-only
/*
 * Breaking lock convoys. Once more vCPUs queue on a fair lock than have CPUs,
 * every acquisition costs a context switch, and it stays so: a vCPU that
 * unlocks queues again before anything makes it exit. The queue only shrinks if
 * a vCPU leaves its CPU between the two.
 *
 * A safe point is such a moment, and KVM can stop the vCPU at its next one. A
 * convoy of kernel threads comes to none. There a timer probes the short run of
 * a vCPU, and once it is found away from the code that waits, it steps aside. If
 * it was outside the lock, the queue is one shorter. If not, its siblings soon
 * all wait, and wake it as the likeliest holder.
 *
 * For a lock in user space, KVM stops the vCPU just after the store that unlocks.
 */

#include <linux/math.h>

#include "policy.h"

/* A convoy is this many runs in a row that end this soon, in a hand-over */
#define CONVOY_TURNS		3
#define CONVOY_RUN_NS(s)	(2 * (s)->switch_ns)

/* A queue with at most this many waiters that lack a CPU is short */
#define SHORT_QUEUE	2

/* For each turn, or probes could keep the guest from running at all */
#define MAX_PROBES	8

/* A PC this close to the WFE is taken to be in the lock's slow path */
#define SLOW_PATH_SIZE	1024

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

/* The vCPU begins a recognised wait */
void wfx_convoy_wait(struct wfx_convoy *c, const struct wfx_settings *s, unsigned long pc, u64 now)
{
	if (now - c->entered_at > CONVOY_RUN_NS(s))
		c->turns = 0;
	else if (c->armed)
		c->delay_ns = wfx_next_probe(c->delay_ns, true);

	c->wait_pc = pc;
	wfx_convoy_stop(c);
}

/* That wait was not quick */
void wfx_convoy_slow_wait(struct wfx_convoy *c)
{
	c->queued = true;
}

/* That wait ends in a hand-over to the next in the queue */
void wfx_convoy_handover(struct wfx_convoy *c)
{
	if (c->turns < CONVOY_TURNS)
		c->turns++;
}

static bool left_slow_path(const struct wfx_convoy *c, unsigned long pc)
{
	return abs_diff(pc, c->wait_pc) > SLOW_PATH_SIZE;
}

/* Returns when to interrupt the vCPU, or 0 */
u64 wfx_convoy_enter(struct wfx_convoy *c, unsigned long pc, u64 now, bool may_park)
{
	if (c->turns >= CONVOY_TURNS && may_park) {
		c->turns--;
		c->probes = MAX_PROBES;
	}

	c->entered_at = now;
	c->armed = c->probes;
	if (!c->armed)
		return 0;

	c->probes--;
	c->probe_pc = pc;

	/* If it is in the right place, it only lacked a sibling to give its CPU to */
	return left_slow_path(c, pc) ? now : now + c->delay_ns;
}

/* The vCPU has exited with a probe armed. @queue: siblings wait, and it may park for them. */
bool wfx_convoy_steps_aside(struct wfx_convoy *c, unsigned long pc, bool queue)
{
	c->armed = false;

	if (!left_slow_path(c, pc)) {
		if (pc == c->probe_pc)
			c->delay_ns = wfx_next_probe(c->delay_ns, false);
		return false;
	}

	if (!queue) {
		c->turns = 0;
		wfx_convoy_stop(c);
	}

	return queue;
}

/*
 * The vCPU is out of the queue, and has called a sibling that is still in it. Beside
 * a short queue it stays runnable, since the end of a park would preempt somebody and
 * start the next convoy. A long one drains only if those who have left it sleep.
 */
struct wfx_plan wfx_plan_safe_point(struct wfx_convoy *c, const struct wfx_safe_view *view,
				    u32 park_limit)
{
	wfx_convoy_leave(c);
	wfx_convoy_stop(c);

	if (view->call == WFX_CALL_HERE && view->handover && view->waiters <= SHORT_QUEUE)
		return (struct wfx_plan){ WFX_PASS };

	return wfx_plan_renewal(view->call == WFX_CALL_HERE, true, park_limit);
}

/* It stays out of the queue while there is one, and its CPU has other work */
struct wfx_plan wfx_plan_renewal(bool queue, bool crowded, u32 park_limit)
{
	bool parks = queue && crowded && park_limit;

	return (struct wfx_plan){ parks ? WFX_PARK : WFX_RESUME, park_limit, parks };
}
