// SPDX-License-Identifier: GPL-2.0-only
/* Keeping parks and boosts from costing the VM its share, or neighbours their latency */

#include "wfx.h"

/* Between two requests to the scheduler that it may refuse, as each takes locks */
#define RETRY_NS	(100 * NSEC_PER_USEC)

/* Boosts gather siblings on one CPU, and the VM would go without the one that they left */
void wfx_spread(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	int other = v->share.other_cpu;
	struct kvm_vcpu *spare;
	u64 now;

	if (kvm_wfx_cpu_runnable(smp_processor_id()) < kvm_wfx_cpu_runnable(other) + 2)
		return;

	now = ktime_get_ns();
	if (now < v->share.spread_at)
		return;
	v->share.spread_at = now + RETRY_NS;

	spare = wfx_find_spare(vm, vcpu);
	if (spare && kvm_wfx_move(vcpu, spare, other))
		WRITE_ONCE(wfx_vcpu(spare)->last_cpu, other);
}

/*
 * Under mainline, a task that wakes among overcommitted vCPUs gets in at their
 * next yield. Ours seldom yield, and it would wait for a tick from each of them.
 *
 * Returns when to try again, or 0.
 */
u64 wfx_give_way(struct wfx_vm *vm, struct kvm_vcpu *vcpu, unsigned int runnable)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u64 now;

	if (wfx_stands_back(vm, vcpu))
		return 0;

	/* The count misses an arrival if another CPU has taken a task meanwhile */
	now = ktime_get_ns();
	if (runnable > v->share.runnable || now >= v->share.give_way_at) {
		v->share.give_way_at = now + RETRY_NS;
		v->share.too_early = wfx_is_starved(vm) && kvm_wfx_give_way(vcpu) == -EAGAIN;
	}

	return v->share.too_early ? v->share.give_way_at : 0;
}
