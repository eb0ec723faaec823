// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dozing: parking a vCPU that sits in one WFE although nobody else wants its CPU.
 *
 * An untrapped WFE makes no exits, so the evidence is from a look at the vCPU in
 * each tick. It is frozen if no register changes, as in an idle loop. It is still if
 * only the PC stays, as in the delay loop of a kernel that has panicked. A hot lock
 * can look like that too, but then a sibling works.
 */

#include <linux/limits.h>
#include <linux/math.h>

#include "policy.h"

/* A park of the default length oversleeps such a wait by 3% at most */
#define FROZEN_MS	32
#define STILL_MS	1000

/* A look that finds it elsewhere undoes so many that did not. So much evidence is kept. */
#define DOUBT		4

/* A throttled or starved vCPU has not been seen to wait meanwhile */
#define MAX_STEP_MS	WFX_REST_MS

/* From a park to the next WFE: longer than this many times the shortest, and it has worked */
#define WORK_GAPS	4

static void add(u16 *ms, int step, int most)
{
	*ms = clamp(*ms + step, 0, most);
}

/* An interrupted WFE has completed, and a trapped one has not */
static bool is_there(const struct wfx_doze *d, unsigned long pc)
{
	return abs_diff(pc, d->pc) <= sizeof(u32);
}

bool wfx_is_drowsy(const struct wfx_doze *d)
{
	return d->frozen_ms >= FROZEN_MS || d->still_ms >= STILL_MS;
}

/* @ms have passed since the last look. @regs is a digest. */
void wfx_doze_look(struct wfx_doze *d, unsigned long pc, u32 regs, unsigned int ms)
{
	int step = min_t(unsigned int, ms, MAX_STEP_MS);
	bool there = is_there(d, pc);

	add(&d->still_ms, there ? step : -DOUBT * step, STILL_MS + DOUBT * FROZEN_MS);
	add(&d->frozen_ms, there && regs == d->regs ? step : -FROZEN_MS, DOUBT * FROZEN_MS);

	if (there || !d->still_ms) {
		d->pc = pc;
		d->regs = regs;
	}
}

/* A drowsy vCPU traps on a WFE */
bool wfx_dozes(struct wfx_doze *d, const struct wfx_doze_view *view, u64 now)
{
	u32 gap = min_t(u64, now - d->timed_out_at, U32_MAX);
	bool worked = false;

	/* An interrupt's handler takes time too, but it would have ended the park early */
	if (d->timed_out_at) {
		d->least_gap_ns = min_not_zero(d->least_gap_ns, gap);
		worked = gap / WORK_GAPS > d->least_gap_ns;
		d->timed_out_at = 0;
	}

	if (worked || view->regs != d->regs)
		add(&d->frozen_ms, -FROZEN_MS, U16_MAX);
	if (worked || view->sibling_works)
		add(&d->still_ms, -FROZEN_MS, U16_MAX);
	if (!is_there(d, view->pc))
		*d = (struct wfx_doze){};

	return wfx_is_drowsy(d) && !view->needed;
}
