// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding a vCPU that idles in WFE, although nobody else wants its CPU.
 *
 * An untrapped WFE makes no exits, so one entry in each tick is a probe, in which WFE
 * traps. The vCPU is frozen if probes find it at once at the same WFE with the same
 * registers, as in an idle loop. It is still if only the WFE is the same, as in the delay
 * loop of a kernel that has panicked. A hot lock looks like that too, but then a sibling works.
 * A WFI that does not wait counts as the WFE next to it: a CPU that Linux has stopped
 * loops over both.
 */

#include <linux/limits.h>
#include <linux/math.h>

#include "policy.h"

/* A sign of work undoes WFX_FROZEN_MS, and a few such can be saved up for */
static void add(struct wfx_doze *d, int still_ms, int frozen_ms)
{
	d->still_ms = clamp(d->still_ms + still_ms, 0, WFX_STILL_MS + 3 * WFX_FROZEN_MS);
	d->frozen_ms = clamp(d->frozen_ms + frozen_ms, 0, 4 * WFX_FROZEN_MS);
}

/* That is only a weak sign of work, as an idle guest takes interrupts */
void wfx_probe_missed(struct wfx_doze *d, unsigned int tick_ms)
{
	add(d, -tick_ms, -tick_ms);
	d->probed_at = 0;
}

/* An interrupt's handler takes time too, but it would have ended the park early */
static bool has_worked(struct wfx_doze *d, const struct wfx_doze_view *view)
{
	u32 gap = min_t(u64, view->now - d->woke_at, U32_MAX);

	if (!d->woke_at)
		return false;

	d->gap_ns = min_not_zero(d->gap_ns, gap);

	return gap / WFX_WORK_GAPS > d->gap_ns;
}

/* At a WFE, in a probe or while the vCPU is drowsy. Returns true if it idles. */
bool wfx_dozes(struct wfx_doze *d, const struct wfx_doze_view *view, unsigned int tick_ms)
{
	bool there = !has_worked(d, view) && abs_diff(view->pc, d->pc) <= sizeof(u32);
	bool frozen = there && view->regs == d->regs;
	bool still = there && !frozen && !view->sibling_works;
	int ms = 0;

	if (d->probed_at && view->now - d->probed_at > WFX_AT_ONCE_NS)
		wfx_probe_missed(d, tick_ms);
	else if (d->probed_at)
		ms = tick_ms;
	d->probed_at = 0;
	d->woke_at = 0;
	add(d, still ? ms : -WFX_FROZEN_MS, frozen ? ms : -WFX_FROZEN_MS);

	/* A handler may wait for a lock, and come back */
	if (there || !wfx_is_drowsy(d)) {
		d->pc = view->pc;
		d->regs = view->regs;
	}

	return (frozen && d->frozen_ms >= WFX_FROZEN_MS) || (still && d->still_ms >= WFX_STILL_MS);
}
