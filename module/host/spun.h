/* SPDX-License-Identifier: GPL-2.0-only */
/* The statistic wfx_spun_ns: CPU time that goes on waits. No decision depends on it. */
#ifndef KVM_WFX_SPUN_H
#define KVM_WFX_SPUN_H

#include "vcpu.h"

#include <linux/sched/clock.h>

static inline void wfx_spun_until(struct wfx_vcpu *v, u64 now)
{
	vcpu_of(v)->stat.wfx_spun_ns += now - v->spun.since;
	v->spun.since = now;
}

/* A wait that traps again and again spends most of its time between the traps */
static inline void wfx_spun_begin(struct wfx_vcpu *v)
{
	unsigned long pc = *vcpu_pc(vcpu_of(v));
	u64 now = local_clock();

	if (wfx_is_same_wait(&v->settings, pc == v->spun.pc, now - v->spun.since))
		wfx_spun_until(v, now);

	v->spun = (struct wfx_spun){ now, pc, true };
}

/* @over: the wait is known to have ended */
static inline void wfx_spun_end(struct wfx_vcpu *v, bool over)
{
	if (v->spun.waiting)
		wfx_spun_until(v, local_clock());

	v->spun.waiting = false;
	if (over)
		v->spun.pc = 0;
}

static inline void wfx_spun_put(struct wfx_vcpu *v)
{
	if (v->spun.waiting)
		wfx_spun_until(v, local_clock());
	else
		v->spun.pc = 0;
}

static inline void wfx_spun_load(struct wfx_vcpu *v)
{
	if (v->spun.waiting)
		v->spun.since = local_clock();
}

#endif /* KVM_WFX_SPUN_H */
