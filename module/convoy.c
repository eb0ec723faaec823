// SPDX-License-Identifier: GPL-2.0-only
/*
 * Breaking lock convoys. Once more vCPUs queue on a fair lock than have CPUs,
 * every acquisition costs a context switch, and it stays so: a vCPU that
 * unlocks queues again before anything makes it exit. The queue only shrinks if
 * a vCPU leaves its CPU between the two.
 *
 * That moment cannot be seen, but it can be hit. A vCPU in a convoy is
 * interrupted at a random point of its short run, and steps aside. If it was
 * outside the lock, the queue is one shorter. If not, its siblings soon all
 * wait, and wake it as the likeliest holder.
 */

#include "wfx.h"

#include <linux/hash.h>

/* A convoy is this many runs in a row that end this soon, in a hand-over */
#define CONVOY_TURNS	(xb ?: 4)
#define CONVOY_RUN_NS	((xc ?: 10) * NSEC_PER_USEC)

void wfx_convoy_wait(struct kvm_vcpu *vcpu, u64 now)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u64 ran = now - v->convoy.entered_at;

	v->convoy.probe_at = 0;
	v->convoy.probes = 0;
	if (ran > CONVOY_RUN_NS)
		v->convoy.turns = 0;
	else
		v->convoy.run_ns = ran;
}

void wfx_convoy_handover(struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (v->convoy.turns < CONVOY_TURNS)
		v->convoy.turns++;
}

/* Returns when to interrupt the vCPU, or 0 */
u64 wfx_convoy_enter(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u64 now = ktime_get_ns();

	/* One probe for each hand-over, or probes could keep the guest from running at all */
	if (v->convoy.turns >= CONVOY_TURNS && wfx_park_limit(vm)) {
		v->convoy.turns--;
		v->convoy.probes = xe ?: 4;
	}

	if (v->convoy.probes && !v->convoy.probe_at) {
		v->convoy.probes--;
		v->convoy.probe_pc = *vcpu_pc(vcpu);
		v->convoy.probe_at = now + reciprocal_scale(hash_64(now, 32), v->convoy.run_ns + 1);
	}

	v->convoy.entered_at = now;

	return v->convoy.probe_at;
}

bool wfx_step_aside(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_waiters waiters;

	v->convoy.probe_at = 0;
	if (*vcpu_pc(vcpu) == v->convoy.probe_pc)
		return false;
	v->convoy.probes = 0;

	wfx_survey(vm, vcpu, &waiters);
	if (!waiters.ready && !waiters.parked)
		v->convoy.turns = 0;
	if (!waiters.ready || !wfx_park_limit(vm))
		return false;

	if (wfx_call(vm, vcpu, waiters.ready, KVM_WFX_BOOST_WORD) > 0) {
		act->verb = KVM_WFX_PARK;
		act->ns = wfx_park_limit(vm);
		vcpu->stat.wfx_step_aside++;
	}

	return true;
}
