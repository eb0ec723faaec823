// SPDX-License-Identifier: GPL-2.0-only
/*
 * Breaking lock convoys. Once more vCPUs queue on a fair lock than have CPUs,
 * every acquisition costs a context switch, and it stays so: a vCPU that
 * unlocks queues again before anything makes it exit. The queue only shrinks if
 * a vCPU leaves its CPU between the two.
 *
 * That moment cannot be seen, but it can be hit. A timer probes the short run
 * of a vCPU in a convoy, and once it is found away from the code that waits, it
 * steps aside. If it was outside the lock, the queue is one shorter. If not, its
 * siblings soon all wait, and wake it as the likeliest holder.
 */

#include "wfx.h"

/* A convoy is this many runs in a row that end this soon, in a hand-over */
#define CONVOY_TURNS	3
#define CONVOY_RUN_NS	(20 * NSEC_PER_USEC)

/* For each turn, or probes could keep the guest from running at all */
#define MAX_PROBES	8

/* A PC this close to the WFE is taken to be in the lock's slow path */
#define SLOW_PATH_SIZE	SZ_1K

/* The vCPU begins a recognised wait */
void wfx_convoy_wait(struct kvm_vcpu *vcpu, u64 now)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (now - v->convoy.entered_at > CONVOY_RUN_NS)
		v->convoy.turns = 0;
	else if (v->convoy.armed)
		v->convoy.delay_ns = wfx_next_probe(v->convoy.delay_ns, true);

	v->convoy.wait_pc = *vcpu_pc(vcpu);
	wfx_convoy_stop(vcpu);
}

/* That wait ends in a hand-over to the next in the queue */
void wfx_convoy_handover(struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (v->convoy.turns < CONVOY_TURNS)
		v->convoy.turns++;
}

void wfx_convoy_stop(struct kvm_vcpu *vcpu)
{
	wfx_vcpu(vcpu)->convoy.armed = false;
	wfx_vcpu(vcpu)->convoy.probes = 0;
}

static bool left_slow_path(struct kvm_vcpu *vcpu)
{
	return abs_diff(*vcpu_pc(vcpu), wfx_vcpu(vcpu)->convoy.wait_pc) > SLOW_PATH_SIZE;
}

/* Returns when to interrupt the vCPU, or 0 */
u64 wfx_convoy_enter(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (v->convoy.turns >= CONVOY_TURNS && wfx_park_limit(vm)) {
		v->convoy.turns--;
		v->convoy.probes = MAX_PROBES;
	}

	v->convoy.entered_at = ktime_get_ns();
	v->convoy.armed = v->convoy.probes;
	if (!v->convoy.armed)
		return 0;

	v->convoy.probes--;
	v->convoy.probe_pc = *vcpu_pc(vcpu);

	/* It is in the right place, and only lacked a sibling to give its CPU to */
	if (left_slow_path(vcpu))
		return v->convoy.entered_at;

	return v->convoy.entered_at + v->convoy.delay_ns;
}

/* The vCPU has exited with a probe armed */
bool wfx_step_aside(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_waiters waiters;

	v->convoy.armed = false;

	if (!left_slow_path(vcpu)) {
		if (*vcpu_pc(vcpu) == v->convoy.probe_pc)
			v->convoy.delay_ns = wfx_next_probe(v->convoy.delay_ns, false);
		return false;
	}

	if (!wfx_any(vm, WFX_WAITING) || !wfx_park_limit(vm)) {
		v->convoy.turns = 0;
		wfx_convoy_stop(vcpu);
		return false;
	}

	if (wfx_must_stay(vm, vcpu))
		return false;

	wfx_survey(vm, vcpu, &waiters);
	if (!waiters.ready || wfx_call(vm, vcpu, waiters.ready, KVM_WFX_BOOST_WORD) <= 0)
		return true;

	wfx_convoy_stop(vcpu);
	act->verb = KVM_WFX_PARK;
	act->ns = wfx_park_limit(vm);
	vcpu->stat.wfx_step_aside++;

	return true;
}
