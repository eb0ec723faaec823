// SPDX-License-Identifier: GPL-2.0-only
/*
 * SGIs between siblings. A target that got the sender's CPU would keep it for
 * a whole time slice, since answering an IPI does not trap. A timer takes it
 * out of the guest instead, to hand the CPU back.
 */

#include "wfx.h"

/* The time that a target gets to answer, doubled while it has not */
#define ANSWER_NS	(8 * NSEC_PER_USEC)
#define MAX_CHECKS	6

static bool tracks_sgis(struct wfx_vm *vm)
{
	int yield = wfx_knob(vm, WFX_YIELD);

	return yield == KVM_WFX_YIELD_IPI || yield == KVM_WFX_YIELD_WAITER;
}

void wfx_sgi(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_vcpu *target)
{
	struct wfx_vcpu *t = wfx_vcpu(target);
	struct wfx_vm *vm = to_wfx_vm(p);

	wfx_defer_sgi(vcpu, target);

	if (!tracks_sgis(vm) || !wfx_off_cpu(target))
		return;

	WRITE_ONCE(t->ipi.sender, vcpu);
	WRITE_ONCE(t->ipi.sent_at, ktime_get_ns());
	wfx_mark(vm, target, WFX_SUMMONED, true);
}

static bool wants_cpu_back(struct wfx_vm *vm, struct kvm_vcpu *sender, bool woken)
{
	if (!wfx_off_cpu(sender))
		return false;
	if (wfx_is(vm, sender, WFX_WAITING))
		return true;

	/* An SGI to an idle vCPU mostly brings it work, and expects no answer */
	return !woken && wfx_is(vm, sender, WFX_DISPLACED) && vcpu_mode_priv(sender) &&
	       !kvm_wfx_is_parked(sender);
}

/* Returns when to check for an answer, or 0 */
u64 wfx_ipi_enter(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct kvm_vcpu *sender = READ_ONCE(v->ipi.sender);

	if (wfx_is(vm, vcpu, WFX_SUMMONED)) {
		wfx_mark(vm, vcpu, WFX_SUMMONED, false);

		if (sender && !v->ipi.owed && wants_cpu_back(vm, sender, v->halted) &&
		    !wfx_stands_back(vm, vcpu)) {
			v->ipi.owed = sender;
			v->ipi.checks = 0;
			v->ipi.check_at = ktime_get_ns() + ANSWER_NS;
		}
	}

	return v->ipi.owed ? v->ipi.check_at : 0;
}

/* Returns false if it is time to give up */
static bool check_again(struct wfx_vcpu *v, u64 now)
{
	v->ipi.check_at = now + (ANSWER_NS << ++v->ipi.checks);

	return v->ipi.checks < MAX_CHECKS;
}

bool wfx_hand_back(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct kvm_vcpu *next, *sender = v->ipi.owed;
	enum kvm_wfx_word_state word = kvm_wfx_look(sender);
	u64 now = ktime_get_ns();

	if (!tracks_sgis(vm) || !wants_cpu_back(vm, sender, false)) {
		v->ipi.owed = NULL;
		return false;
	}

	if (now < v->ipi.check_at && word != KVM_WFX_WORD_CHANGED)
		return false;

	/* Before the sender come its other targets, which it would wait for next */
	next = wfx_find_summoned(vm, sender, now);
	if (!next && word != KVM_WFX_WORD_SAME)
		next = sender;

	/* With interrupts masked or one pending, it has not finished answering */
	if (!next || kvm_wfx_irqs_masked(vcpu) || kvm_wfx_can_take_irq(vcpu) ||
	    wfx_must_stay(vm, vcpu)) {
		if (now >= v->ipi.check_at && !check_again(v, now))
			v->ipi.owed = NULL;
		return false;
	}

	v->ipi.owed = NULL;

	/* Only a guest whose waits can be read is ever parked */
	act->ns = READ_ONCE(sender->stat.wfx_wait_recognised) ? wfx_park_limit(vm) : 0;
	if (!act->ns) {
		act->verb = KVM_WFX_YIELD;
		act->target = next;
		act->why = KVM_WFX_BOOST_HANDBACK;
	} else if (wfx_call(vm, vcpu, next, KVM_WFX_BOOST_HANDBACK) > 0) {
		act->verb = KVM_WFX_PARK;
	}

	return true;
}
