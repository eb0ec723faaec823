// SPDX-License-Identifier: GPL-2.0-only
/* A trapped WFE or a wait for a kick: spin, yield or park, and for whom */

#include "wfx.h"
#include "decode.h"

/* Linux counts on an event this often, and the host does not see it */
#define EVENT_STREAM_NS	(100 * NSEC_PER_USEC)

/* Two WFEs at one address with no more than this between them are one wait */
#define SAME_WAIT_NS	(10 * NSEC_PER_USEC)

/* The bound of a wait for a kick, where park_ns gives none */
#define BLOCK_NS	(1 * NSEC_PER_MSEC)

static bool recognise(struct kvm_vcpu *vcpu)
{
	u64 start = *vcpu_pc(vcpu) - (WFX_SEQ_LEN - 1) * sizeof(u32);
	u32 insns[WFX_SEQ_LEN];
	struct wfx_seq seq;
	u64 va, value;

	if (kvm_wfx_peek_code(vcpu, start, insns, WFX_SEQ_LEN) || !wfx_decode(insns, &seq))
		return false;

	va = seq.base == WFX_REG_31 ? kvm_wfx_guest_sp(vcpu) : vcpu_get_reg(vcpu, seq.base);
	value = vcpu_get_reg(vcpu, seq.expected) & GENMASK_ULL(seq.size * BITS_PER_BYTE - 1, 0);

	return !kvm_wfx_watch(vcpu, va, seq.size, value);
}

static u32 window_ns(struct wfx_vm *vm, struct wfx_vcpu *v)
{
	int knob = wfx_knob(vm, WFX_SPIN_NS);

	return knob == WFX_WORD ? max_t(u32, v->wait.auto_window_ns, WFX_WINDOW_MIN_NS) : knob;
}

static void end_spin(struct wfx_vm *vm, struct kvm_vcpu *vcpu, u64 now, bool success)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u32 window = window_ns(vm, v);

	if (!v->wait.spinning)
		return;

	v->wait.spinning = false;
	if (success)
		vcpu->stat.wfx_spin_success++;
	else
		vcpu->stat.wfx_spin_fail++;
	kvm_wfx_trace_spin(vcpu, window, now - v->wait.start, success);

	if (wfx_knob(vm, WFX_SPIN_NS) == WFX_WORD)
		v->wait.auto_window_ns = wfx_next_window(window, success);
}

static void yield_to_vcpu(struct kvm_wfx_action *act, struct kvm_vcpu *target,
			  enum kvm_wfx_boost why)
{
	act->verb = KVM_WFX_YIELD;
	act->target = target;
	act->why = why;
}

/*
 * Without a word, only the guest can tell whether the wait is over. It spends
 * the window there, and each further WFE at the same place says "not yet".
 */
static bool blind_spin(struct wfx_vm *vm, struct kvm_vcpu *vcpu, u64 now)
{
	int window = wfx_knob(vm, WFX_SPIN_NS);
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	/* Nothing tells whether a spin can help, so only the operator can ask for one */
	if (window == WFX_WORD)
		return false;

	if (v->wait.pc != *vcpu_pc(vcpu) ||
	    now - v->wait.resumed_at > max_t(u32, window, SAME_WAIT_NS)) {
		end_spin(vm, vcpu, v->wait.resumed_at, true);
		v->wait.start = now;
		v->wait.spinning = window;
	}

	if (now - v->wait.start >= window)
		end_spin(vm, vcpu, now, false);

	return v->wait.spinning;
}

static void blind_wait(struct wfx_vm *vm, struct kvm_vcpu *vcpu, int yield, u64 now,
		       struct kvm_wfx_action *act)
{
	struct kvm_vcpu *target = NULL;

	if (blind_spin(vm, vcpu, now) || yield == KVM_WFX_YIELD_NONE)
		return;

	if (yield >= KVM_WFX_YIELD_IPI)
		target = wfx_find_summoned(vm, vcpu, now);

	/* A yield cannot wake it */
	if (yield == KVM_WFX_YIELD_WAITER) {
		struct kvm_vcpu *aside = wfx_find_displaced(vm, vcpu, false);

		if (aside)
			kvm_wfx_unpark(aside);
	}

	if (target)
		yield_to_vcpu(act, target, KVM_WFX_BOOST_IPI);
	else if (yield >= KVM_WFX_YIELD_PENDING)
		yield_to_vcpu(act, wfx_find_pending(vm, vcpu), KVM_WFX_BOOST_PENDING);
	else
		yield_to_vcpu(act, NULL, KVM_WFX_BOOST_HEURISTIC);
}

static void keep_cpu(struct kvm_vcpu *vcpu, struct kvm_wfx_action *act)
{
	act->verb = wfx_vcpu(vcpu)->wait.deaf ? KVM_WFX_RESUME : KVM_WFX_SPIN;
}

static void leave_cpu(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act)
{
	act->ns = wfx_park_length(wfx_park_limit(vm), wfx_vcpu(vcpu)->wait.timeouts);
	act->verb = act->ns ? KVM_WFX_PARK : KVM_WFX_YIELD;
}

static void hand_over(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_vcpu *target,
		      enum kvm_wfx_boost why, struct kvm_wfx_action *act)
{
	u32 limit = wfx_park_limit(vm);
	bool was_parked = kvm_wfx_is_parked(target);
	int ret;

	if (!limit) {
		yield_to_vcpu(act, why == KVM_WFX_BOOST_HEURISTIC ? NULL : target, why);
		return;
	}

	ret = wfx_call(vm, vcpu, target, why);

	if (ret <= 0 && (ret == -EBUSY || !wfx_off_cpu(target))) {
		keep_cpu(vcpu, act);
	} else if (wfx_crowded() && !READ_ONCE(wfx_vcpu(target)->reach.stands_back)) {
		act->verb = KVM_WFX_PARK;
		act->ns = limit;
	} else if (ret < 0 && kvm_wfx_sched() == KVM_WFX_SCHED_QUOTA) {
		/* It is throttled, and a spin would use up the quota that it waits for */
		leave_cpu(vm, vcpu, act);
	} else if (!was_parked) {
		/* It cannot come here: a park would idle this CPU, or never be ended by it */
		yield_to_vcpu(act, target, why);
	}
}

/* A kick ends this park, so there is no oversleep to keep short */
static void block(struct wfx_vm *vm, struct kvm_wfx_action *act)
{
	act->verb = KVM_WFX_PARK;
	act->ns = wfx_knob(vm, WFX_PARK_NS) ?: BLOCK_NS;
}

static void word_wait(struct wfx_vm *vm, struct kvm_vcpu *vcpu, u64 now,
		      struct kvm_wfx_action *act)
{
	enum kvm_wfx_boost why = KVM_WFX_BOOST_HEURISTIC;
	struct kvm_vcpu *summoned = NULL, *suspect = NULL;
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u64 waited = now - v->wait.start;
	struct wfx_waiters waiters;
	struct wfx_view view = {};
	enum wfx_move move;

	wfx_survey(vm, vcpu, &waiters);

	if (kvm_wfx_look(vcpu) == KVM_WFX_WORD_CHANGED) {
		end_spin(vm, vcpu, now, true);
		return;
	}
	if (kvm_wfx_can_take_irq(vcpu))
		return;

	view.deaf = v->wait.deaf;
	view.in_window = !view.deaf && waited < window_ns(vm, v);
	view.fixed_window = wfx_knob(vm, WFX_SPIN_NS) != WFX_WORD;
	view.progress = waiters.progress;
	view.ready = waiters.ready;
	if (!view.ready && wfx_any(vm, WFX_SUMMONED))
		summoned = wfx_find_summoned(vm, vcpu, now);
	view.summoned = summoned;

	if (!view.ready && !view.summoned && waited < EVENT_STREAM_NS &&
	    wfx_help_is_coming(vm, vcpu)) {
		keep_cpu(vcpu, act);
		return;
	}

	/* The rest is dearer to find out, and matters only once the window is no help */
	if (!view.ready && !view.summoned && !(view.in_window && view.progress)) {
		suspect = wfx_find_displaced(vm, vcpu, true);
		if (!suspect) {
			suspect = wfx_find_pending(vm, vcpu);
			why = KVM_WFX_BOOST_PENDING;
		}
		view.suspect = suspect;
		view.crowded = wfx_crowded();
	}

	move = wfx_choose_move(&view);
	if (!view.in_window)
		end_spin(vm, vcpu, now, false);

	switch (move) {
	case WFX_MOVE_RESUME:
		break;
	case WFX_MOVE_SPIN:
		v->wait.spinning = view.in_window;
		if (view.in_window || waited < EVENT_STREAM_NS)
			act->verb = KVM_WFX_SPIN;
		else if (kvm_wfx_awaits_kick(vcpu))
			block(vm, act);
		break;
	case WFX_MOVE_TO_READY:
		wfx_convoy_handover(vcpu);
		hand_over(vm, vcpu, waiters.ready, KVM_WFX_BOOST_WORD, act);
		break;
	case WFX_MOVE_TO_SUMMONED:
		hand_over(vm, vcpu, summoned, KVM_WFX_BOOST_IPI, act);
		break;
	case WFX_MOVE_TO_SUSPECT:
		hand_over(vm, vcpu, suspect, why, act);
		break;
	case WFX_MOVE_LEAVE:
		if (kvm_wfx_awaits_kick(vcpu))
			block(vm, act);
		else
			leave_cpu(vm, vcpu, act);
		break;
	}
}

static void begin_wait(struct wfx_vm *vm, struct kvm_vcpu *vcpu, u64 now)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (!kvm_wfx_awaits_kick(vcpu)) {
		if ((kvm_vcpu_get_esr(vcpu) & ESR_ELx_WFx_ISS_WFxT) || !recognise(vcpu)) {
			vcpu->stat.wfx_wait_fallback++;
			return;
		}
		vcpu->stat.wfx_wait_recognised++;
	}

	v->wait.recognised = true;
	v->wait.deaf = kvm_wfx_has_direct_irqs(vcpu) && !(*vcpu_cpsr(vcpu) & PSR_I_BIT);
	v->wait.start = now;
	v->wait.spinning = false;
	v->wait.timeouts_before = vcpu->stat.wfx_park_timeout;
	wfx_mark(vm, vcpu, WFX_WAITING, true);
	wfx_mark(vm, vcpu, WFX_RUNNING, false);
	wfx_mark(vm, vcpu, WFX_CALLED, false);
	wfx_convoy_wait(vcpu, now);
}

void wfx_wfe(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, bool first,
	     struct kvm_wfx_action *act)
{
	struct wfx_vm *vm = to_wfx_vm(p);
	int yield = wfx_knob(vm, WFX_YIELD);
	u64 now;

	if (kvm_wfx_awaits_kick(vcpu) && !wfx_park_limit(vm)) {
		block(vm, act);
		return;
	}

	if (yield == KVM_WFX_YIELD_STOCK && !wfx_knob(vm, WFX_SPIN_NS)) {
		act->verb = KVM_WFX_YIELD;
		return;
	}

	if (first && !kvm_wfx_awaits_kick(vcpu) && wfx_waits_are_ours(vm) &&
	    wfx_stands_back(vm, vcpu)) {
		wfx_note_wait(vcpu, false);
		wfx_wake_ready(vm, vcpu);
		act->verb = KVM_WFX_YIELD;
		return;
	}

	now = ktime_get_ns();
	if (first && yield == KVM_WFX_YIELD_WAITER)
		begin_wait(vm, vcpu, now);

	if (wfx_vcpu(vcpu)->wait.recognised)
		word_wait(vm, vcpu, now, act);
	else if (first)
		blind_wait(vm, vcpu, yield, now, act);

	if (first)
		wfx_note_wait(vcpu, wfx_vcpu(vcpu)->wait.recognised || act->target);
}

void wfx_wfe_done(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_vm *vm = to_wfx_vm(p);
	bool timed_out;

	wfx_traps_wfe(vcpu);

	if (!v->wait.recognised) {
		v->wait.pc = *vcpu_pc(vcpu);
		if (wfx_knob(vm, WFX_SPIN_NS) > 0)
			v->wait.resumed_at = ktime_get_ns();
		return;
	}

	timed_out = vcpu->stat.wfx_park_timeout != v->wait.timeouts_before;
	if (kvm_wfx_look(vcpu) == KVM_WFX_WORD_CHANGED)
		v->wait.timeouts = 0;
	else if (timed_out && v->wait.timeouts < U8_MAX)
		v->wait.timeouts++;

	v->wait.recognised = false;
	v->wait.spinning = false;
	v->wait.pc = 0;
	wfx_mark(vm, vcpu, WFX_RUNNING, true);
	wfx_mark(vm, vcpu, WFX_WAITING, false);
}
