// SPDX-License-Identifier: GPL-2.0-only
/* A wait from its trap to its end, and a halt */

#include "vcpu.h"
#include "../policy/decode.h"

static bool recognise(struct kvm_vcpu *vcpu)
{
	u64 value, start = *vcpu_pc(vcpu) - (WFX_SEQ_LEN - 1) * sizeof(u32);
	u32 insns[WFX_SEQ_LEN];
	struct wfx_seq seq;

	if ((kvm_vcpu_get_esr(vcpu) & ESR_ELx_WFx_ISS_WFxT) ||
	    kvm_wfx_peek_code(vcpu, start, insns, WFX_SEQ_LEN) || !wfx_decode(insns, &seq))
		return false;

	value = vcpu_get_reg(vcpu, seq.expected) & GENMASK_ULL(seq.size * BITS_PER_BYTE - 1, 0);

	return !kvm_wfx_watch(vcpu, seq.base, seq.size, value);
}

/* Publishes the wait, if it can be read */
static bool begin_wait(struct wfx_vcpu *v, u64 now)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);

	if (!kvm_wfx_awaits_kick(vcpu)) {
		if (!recognise(vcpu)) {
			vcpu->stat.wfx_wait_fallback++;
			return false;
		}
		vcpu->stat.wfx_wait_recognised++;
		WRITE_ONCE(v->readable, true);
	}

	WRITE_ONCE(v->wait.recognised, true);
	v->wait.deaf = !(*vcpu_cpsr(vcpu) & PSR_I_BIT) && kvm_wfx_test(vcpu, KVM_WFX_DIRECT_IRQS);
	WRITE_ONCE(v->wait.start, now);
	v->wait.spinning = false;
	v->wait.slow = false;
	v->contended_until = jiffies + msecs_to_jiffies(WFX_CONTENDED_MS);
	wfx_mark(v->vm, v, WFX_CALLED, false);
	wfx_convoy_wait(&v->convoy, *vcpu_pc(vcpu), now);

	return true;
}

static void end_spin(struct wfx_vcpu *v, u64 now, bool success)
{
	u32 window = wfx_window(&v->settings, v->wait.auto_window_ns);

	if (!v->wait.spinning)
		return;

	v->wait.spinning = false;
	if (v->settings.spin_ns < 0)
		v->wait.auto_window_ns = wfx_next_window(window, success);

	vcpu_of(v)->stat.wfx_spin_success += success;
	vcpu_of(v)->stat.wfx_spin_fail += !success;
	kvm_wfx_trace(vcpu_of(v), &(struct kvm_wfx_note){
		KVM_WFX_NOTE_SPIN, .spin = { window, now - v->wait.start, success } });
}

/* Without a word, the guest spends the window itself. Only the operator can ask for one. */
static bool blind_spin(struct wfx_vcpu *v, u64 now)
{
	if (v->settings.spin_ns < 0)
		return false;

	if (!wfx_is_same_wait(&v->settings, v->wait.pc == *vcpu_pc(vcpu_of(v)),
			      now - v->wait.resumed_at)) {
		end_spin(v, v->wait.resumed_at, true);
		WRITE_ONCE(v->wait.start, now);
		v->wait.spinning = v->settings.spin_ns;
	}

	if (now - v->wait.start >= v->settings.spin_ns)
		end_spin(v, now, false);

	return v->wait.spinning;
}

/* Returns whether it has found a sibling to yield to */
static bool blind_wait(struct wfx_vcpu *v, u64 now, struct kvm_wfx_action *answer)
{
	struct wfx_guesses guesses = wfx_choose_guesses(&v->settings);
	struct wfx_vcpu *summoned, *target;

	if (blind_spin(v, now) || !guesses.yields) {
		wfx_answer(answer, (struct wfx_plan){ WFX_RESUME }, NULL, 0);
		return false;
	}

	summoned = guesses.summoned ? wfx_find_summoned(v, v, now) : NULL;
	if (guesses.wake_displaced)
		wfx_unpark(v, wfx_find_displaced(v));

	target = summoned ?: guesses.pending ? wfx_find_pending(v) : NULL;
	wfx_answer(answer, (struct wfx_plan){ target ? WFX_YIELD_TO : WFX_YIELD_ANY }, target,
		   summoned ? KVM_WFX_BOOST_IPI : KVM_WFX_BOOST_PENDING);

	return target;
}

static struct wfx_plan hand_over(struct wfx_vcpu *v, struct wfx_vcpu *target,
				 enum kvm_wfx_boost why, u32 limit)
{
	struct wfx_call_view view = {
		.deaf = v->wait.deaf,
		.was_parked = kvm_wfx_is_parked(vcpu_of(target)),
		.stands_back = READ_ONCE(target->stands_back),
	};

	view.call = wfx_call(v, target, why);
	view.crowded = wfx_crowded();
	view.quota = view.call == WFX_CALL_REFUSED &&
		     kvm_wfx_sched(vcpu_of(v)) == KVM_WFX_SCHED_QUOTA;

	return wfx_plan_after_call(&view, limit, wfx_park_length(limit, v->wait.timeouts));
}

static void note_slow_wait(struct wfx_vcpu *v)
{
	v->wait.slow = true;
	wfx_lose_pace(&v->pace);
	if (!v->stands_back && wfx_longest_park(v))
		wfx_convoy_slow_wait(&v->convoy);
}

static void note_end_of_wait(struct wfx_vcpu *v, u64 now)
{
	if (!v->wait.slow && wfx_leases_wfe(&v->settings) &&
	    wfx_quick_wait(&v->pace, v->wait.start, now))
		vcpu_of(v)->stat.wfx_auto_quick_waits++;
}

/* Once for the trap, and again after each spin */
void wfx_word_wait(struct wfx_vcpu *v, u64 now, struct kvm_wfx_action *answer)
{
	struct wfx_waiters waiters = wfx_survey(v);
	enum kvm_wfx_boost why = KVM_WFX_BOOST_WORD;
	struct wfx_vcpu *target = waiters.ready;
	struct wfx_plan plan = { WFX_RESUME };
	u32 limit = wfx_longest_park(v);
	struct wfx_view view = {
		.waited_ns = now - v->wait.start,
		.kick = kvm_wfx_awaits_kick(vcpu_of(v)),
		.deaf = v->wait.deaf,
		.fixed_window = v->settings.spin_ns >= 0,
		.ready = waiters.ready,
	};
	enum wfx_move move;

	if (kvm_wfx_look(vcpu_of(v)) == KVM_WFX_WORD_CHANGED) {
		end_spin(v, now, true);
		note_end_of_wait(v, now);
		goto out;
	}
	if (kvm_wfx_test(vcpu_of(v), KVM_WFX_IRQ_DUE))
		goto out;

	view.in_window = !view.deaf &&
			 view.waited_ns < wfx_window(&v->settings, v->wait.auto_window_ns);
	if (!target && wfx_any(v->vm, WFX_SUMMONED)) {
		target = wfx_find_summoned(v, v, now);
		why = KVM_WFX_BOOST_IPI;
		view.summoned = target;
	}
	view.help_coming = !target && wfx_help_is_coming(v);
	view.progress = !target && view.in_window && (waiters.progress || wfx_sibling_works(v));

	move = wfx_choose_move(&view);
	if (move == WFX_MOVE_SEARCH) {
		target = wfx_find_suspect(v);
		why = target ? KVM_WFX_BOOST_HEURISTIC : KVM_WFX_BOOST_PENDING;
		view.holder = target;
		target = target ?: wfx_find_pending(v);
		view.suspect = target;
		view.crowded = wfx_crowded();
		view.searched = true;
		move = wfx_choose_move(&view);
	}

	if (move != WFX_MOVE_AWAIT_HELP && !view.in_window)
		end_spin(v, now, false);
	else if (move == WFX_MOVE_SPIN)
		v->wait.spinning = true;
	if (wfx_is_slow(&view, move))
		note_slow_wait(v);
	if (move == WFX_MOVE_TO_READY)
		wfx_convoy_handover(&v->convoy);

	if (move >= WFX_MOVE_TO_READY && limit)
		plan = hand_over(v, target, why, limit);
	else
		plan = wfx_plan_move(&v->settings, &view, move,
				     wfx_park_length(limit, v->wait.timeouts));

	/* One that yields joins when it is put, as nobody has to wake it */
	if (plan.verb == WFX_PARK)
		wfx_mark(v->vm, v, WFX_WAITING, true);
out:
	wfx_answer(answer, plan, target, why);
}

void wfx_wait(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	enum wfx_approach approach;
	bool helped = false;
	u64 now;

	wfx_check_reach(v);
	approach = wfx_choose_approach(&v->settings, wfx_longest_park(v),
				       kvm_wfx_awaits_kick(vcpu_of(v)), v->stands_back);

	if (approach == WFX_BLOCK) {
		wfx_answer(answer, wfx_plan_block(&v->settings), NULL, 0);
		return;
	}

	if (approach == WFX_AS_MAINLINE) {
		wfx_wake_ready(v);
	} else {
		now = ktime_get_ns();
		helped = approach == WFX_READ && begin_wait(v, now);
		if (helped)
			wfx_word_wait(v, now, answer);
		else
			helped = blind_wait(v, now, answer);
	}

	wfx_note_wait(&v->habits, helped);
}

void wfx_waited(struct wfx_vcpu *v, enum kvm_wfx_outcome outcome)
{
	v->hunger.spare_exits -= !!v->hunger.spare_exits;

	if (!v->wait.recognised) {
		v->wait.pc = *vcpu_pc(vcpu_of(v));
		if (v->settings.spin_ns > 0)
			v->wait.resumed_at = ktime_get_ns();
		return;
	}

	if (kvm_wfx_look(vcpu_of(v)) == KVM_WFX_WORD_CHANGED)
		v->wait.timeouts = 0;
	else if (outcome == KVM_WFX_TIMED_OUT && v->wait.timeouts < U8_MAX)
		v->wait.timeouts++;

	WRITE_ONCE(v->wait.recognised, false);
	v->wait.spinning = false;
	v->wait.pc = 0;
	wfx_mark(v->vm, v, WFX_WAITING, false);
}

static void find_successor(struct wfx_vcpu *v)
{
	struct wfx_waiters waiters = wfx_survey(v);
	struct wfx_vcpu *displaced = waiters.ready ? NULL : wfx_find_displaced(v);
	struct wfx_vcpu *woken = waiters.ready || displaced ? NULL : wfx_find_summoned(v, NULL, 0);
	enum wfx_successor next = wfx_choose_successor(&(struct wfx_halt_view){
		wfx_crowded(), waiters.ready, displaced, woken, waiters.parked });

	if (next == WFX_CALL_READY)
		wfx_call(v, waiters.ready, KVM_WFX_BOOST_WORD);
	else if (next == WFX_CALL_DISPLACED)
		wfx_call(v, displaced, KVM_WFX_BOOST_HEURISTIC);
	else if (next == WFX_CALL_WOKEN)
		wfx_call(v, woken, KVM_WFX_BOOST_PENDING);
	else if (next != WFX_NOBODY)
		wfx_unpark(v, next == WFX_WAKE_DISPLACED ? displaced : waiters.parked);
}

/* What seldom changes is looked up before the sleep, and adds nothing to the wake-up */
void wfx_halt(struct wfx_vcpu *v)
{
	v->halted = true;
	v->convoy.turns = 0;
	v->convoy.queued = false;
	wfx_check_reach(v);

	if (v->settings.wfi == WFX_TRAP_AUTO) {
		v->direct_irqs = kvm_wfx_test(vcpu_of(v), KVM_WFX_DIRECT_IRQS);
		v->metered = kvm_wfx_sched(vcpu_of(v)) != KVM_WFX_SCHED_FAIR;
		v->halt_start = wfx_times_idles(v) ? ktime_get_ns() : 0;
	}

	if (wfx_longest_park(v) && !v->stands_back)
		find_successor(v);
	else
		wfx_wake_ready(v);
}
