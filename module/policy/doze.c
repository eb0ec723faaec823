// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dozing: parking a vCPU that idles in WFE although nobody else wants its CPU.
 *
 * An untrapped WFE makes no exits, so now and then one entry is a probe, in which WFE
 * traps. The vCPU is frozen if probes find it at once at the same WFE with the same
 * registers, as in an idle loop. It is still if only the WFE is the same, as in the delay
 * loop of a kernel that has panicked. A hot lock looks like that too, but then a sibling works.
 */

#include <linux/limits.h>

#include "policy.h"

/* A park of the default length oversleeps such a wait by 3% at most */
#define FROZEN_MS	32
#define STILL_MS	1000

/* A sign of work undoes FROZEN_MS, and so much more than is needed can be saved up */
#define SPARE_MS	(3 * FROZEN_MS)

/* Between probes that find nothing. Otherwise there is one in each tick. */
#define PROBE_MS	32
/* It has time for an interrupt's handler first */
#define AT_ONCE_NS	WFX_US(500)

/* From a park to the next WFE: longer than this many times the shortest, and it has worked */
#define WORK_GAPS	4

#define PARKS_PER_READ	8

static void add(struct wfx_doze *d, int still_ms, int frozen_ms)
{
	d->still_ms = clamp(d->still_ms + still_ms, 0, STILL_MS + SPARE_MS);
	d->frozen_ms = clamp(d->frozen_ms + frozen_ms, 0, FROZEN_MS + SPARE_MS);
}

bool wfx_is_drowsy(const struct wfx_doze *d)
{
	return d->frozen_ms >= FROZEN_MS || d->still_ms >= STILL_MS;
}

/* At the first entry of a tick, @ms after the last such */
bool wfx_probe_is_due(struct wfx_doze *d, unsigned int ms)
{
	d->unseen_ms = min_t(u64, (u64)d->unseen_ms + ms, PROBE_MS);

	return d->still_ms || d->frozen_ms || d->unseen_ms == PROBE_MS;
}

/* Returns the time that it stands for. A throttled vCPU was not seen to wait, so that is short. */
static int end_probe(struct wfx_doze *d)
{
	int ms = min_t(int, d->unseen_ms, WFX_REST_MS);

	d->unseen_ms = 0;
	d->probed_at = 0;

	return ms;
}

/* No WFE came at once. That is only a weak sign of work, as an idle guest takes interrupts. */
static void miss(struct wfx_doze *d)
{
	int ms = end_probe(d);

	add(d, -ms, -ms);
}

/* Linux keeps a CPU that it has stopped in a loop of WFE and WFI, where the WFI may not wait */
void wfx_probe_exited(struct wfx_doze *d, bool halted, u64 now)
{
	if (!halted || !wfx_is_drowsy(d) || now - d->probed_at > AT_ONCE_NS)
		miss(d);
}

/* It has gone to its VMM, as for a device */
void wfx_doze_left(struct wfx_doze *d)
{
	add(d, -FROZEN_MS, -FROZEN_MS);
}

/* An interrupt's handler takes time too, but it would have ended the park early */
static bool has_worked(struct wfx_doze *d, u64 now)
{
	u32 gap = min_t(u64, now - d->timed_out_at, U32_MAX);

	if (!d->timed_out_at)
		return false;

	d->timed_out_at = 0;
	d->least_gap_ns = min_not_zero(d->least_gap_ns, gap);

	return gap / WORK_GAPS > d->least_gap_ns;
}

/* Handled as any other wait, this one may get a sibling a CPU, or be woken by one */
static bool is_needed(const struct wfx_doze_view *view)
{
	return !view->stands_back &&
	       (view->displaced || (!view->unreadable && (view->crowded || view->waiters)));
}

/* A WFE has trapped, in a probe or while the vCPU is drowsy */
bool wfx_dozes(struct wfx_doze *d, const struct wfx_doze_view *view, u64 now)
{
	bool there = !has_worked(d, now) && view->pc == d->pc;
	bool frozen = there && wfx_is_frozen(d, view);
	bool still = there && !frozen && !view->sibling_works;
	int ms = 0;

	if (d->probed_at && now - d->probed_at > AT_ONCE_NS)
		miss(d);
	else if (d->probed_at)
		ms = end_probe(d);
	add(d, still ? ms : -FROZEN_MS, frozen ? ms : -FROZEN_MS);

	/* A handler may wait for a lock, and come back */
	if (there || !wfx_is_drowsy(d)) {
		d->pc = view->pc;
		d->regs = view->regs;
	}

	return ((frozen && d->frozen_ms >= FROZEN_MS) || (still && d->still_ms >= STILL_MS)) &&
	       !is_needed(view);
}

/* Before a park. A read can cost more than the park, and only shows whether waits end. */
bool wfx_doze_reads(struct wfx_doze *d)
{
	return !(d->parks++ % PARKS_PER_READ);
}
