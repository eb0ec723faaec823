// SPDX-License-Identifier: GPL-2.0-only
/* A wait, from its trap or its sample to its end */

#include "spun.h"
#include "vcpu.h"

/* Its words have been published, or it waits for a kick */
void wfx_begin_wait(struct wfx_vcpu *v, u64 now, bool sampled)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);

	WRITE_ONCE(v->wait.recognised, true);
	v->wait.sampled = sampled;
	v->stop = (struct wfx_stop){};
	v->wait.deaf = !(*vcpu_cpsr(vcpu) & PSR_I_BIT) && kvm_wfx_test(vcpu, KVM_WFX_DIRECT_IRQS);
	WRITE_ONCE(v->wait.start, now);
	v->wait.spinning = false;
	v->wait.slow = false;
	if (vcpu_mode_priv(vcpu))
		v->contended_until = jiffies + msecs_to_jiffies(WFX_CONTENDED_MS);
	wfx_mark(v->vm, v, WFX_CALLED, false);
	wfx_convoy_wait(&v->convoy, &v->settings, *vcpu_pc(vcpu), now);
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
				 enum kvm_wfx_boost why, u32 limit, u64 waited_ns)
{
	struct wfx_call_view view = {
		.fresh = wfx_is_fresh(waited_ns, v->wait.timeouts),
		.deaf = v->wait.deaf,
		.was_parked = kvm_wfx_is_parked(vcpu_of(target)),
		.stands_back = READ_ONCE(target->stands_back),
	};

	view.call = wfx_call(v, target, why);
	view.crowded = wfx_crowded();
	view.quota = wfx_call_failed(view.call) &&
		     kvm_wfx_sched(vcpu_of(v)) == KVM_WFX_SCHED_QUOTA;

	return wfx_plan_after_call(&view, limit, wfx_park_length(limit, v->wait.timeouts));
}

static void note_slow_wait(struct wfx_vcpu *v, u32 limit)
{
	v->wait.slow = true;
	wfx_lose_pace(&v->pace);
	if (limit && !v->stands_back && vcpu_mode_priv(vcpu_of(v)))
		wfx_convoy_slow_wait(&v->convoy);
}

static void note_quick_wait(struct wfx_vcpu *v, u64 start, u64 now)
{
	if (wfx_leases_wfe(&v->settings) && wfx_quick_wait(&v->pace, &v->settings, start, now))
		vcpu_of(v)->stat.wfx_auto_quick_waits++;
}

/* One that has stepped aside is needed only if it is a barrier that everybody waits at */
static struct wfx_vcpu *find_holder(struct wfx_vcpu *v, bool progress)
{
	if (vcpu_mode_priv(vcpu_of(v)))
		return wfx_find_suspect(v);
	if (progress || wfx_sibling_works(v))
		return wfx_find_user_suspect(v);

	return wfx_find_displaced(v);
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
		.doubtful = v->wait.sampled && v->wait.doubtful,
		.fixed_window = v->settings.spin_ns >= 0,
		.ready = waiters.ready,
	};
	enum wfx_move move;

	if (kvm_wfx_look(vcpu_of(v)) == KVM_WFX_WORD_CHANGED) {
		end_spin(v, now, true);
		if (!v->wait.slow && !v->wait.sampled)
			note_quick_wait(v, v->wait.start, now);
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
	view.progress = !target && view.in_window && !view.fixed_window &&
			(waiters.progress || wfx_sibling_works(v));

	move = wfx_choose_move(&view);
	if (move == WFX_MOVE_SEARCH) {
		target = find_holder(v, waiters.progress);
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
		note_slow_wait(v, limit);
	if (move == WFX_MOVE_TO_READY && vcpu_mode_priv(vcpu_of(v)))
		wfx_convoy_handover(&v->convoy);

	if (move >= WFX_MOVE_TO_READY && limit)
		plan = hand_over(v, target, why, limit, view.waited_ns);
	else
		plan = wfx_plan_move(&v->settings, &view, move,
				     wfx_park_length(limit, v->wait.timeouts));
	if (v->apart)
		plan = wfx_plan_apart(&view, plan, v->wait.timeouts);

	/* One that yields joins when it is put, as nobody has to wake it */
	if (plan.verb == WFX_PARK)
		wfx_join_waiters(v);
out:
	wfx_answer(answer, plan, target, why);
}

/* Returns false if the wait cannot be read */
static bool read_wait(struct wfx_vcpu *v, u64 now, struct kvm_wfx_action *answer)
{
	if (kvm_wfx_awaits_kick(vcpu_of(v)) || wfx_read_wfe(v)) {
		/* A dry run can take as long as the window */
		if (v->wait.loop_pc)
			now = ktime_get_ns();
		wfx_begin_wait(v, now, false);
		wfx_word_wait(v, now, answer);
		return true;
	}

	/* A dry run leaves the loop of a wait that is over */
	if (v->wait.loop_pc) {
		note_quick_wait(v, now, now);
		wfx_answer(answer, (struct wfx_plan){ WFX_RESUME }, NULL, 0);
	}

	return v->wait.loop_pc;
}

void wfx_wait(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	enum wfx_approach approach;
	bool helped = false;
	u64 now;

	v->switch_start = 0;
	wfx_spun_begin(v);
	wfx_check_reach(v);
	approach = wfx_choose_approach(&v->settings, wfx_longest_park(v),
				       kvm_wfx_awaits_kick(vcpu_of(v)), v->stands_back);

	if (approach == WFX_BLOCK) {
		wfx_answer(answer, wfx_plan_block(&v->settings), NULL, 0);
		return;
	}

	if (wfx_may_doze(v) && !kvm_wfx_awaits_kick(vcpu_of(v)) && wfx_doze(v, answer))
		return;

	if (approach == WFX_AS_MAINLINE) {
		wfx_wake_ready(v);
	} else {
		now = ktime_get_ns();
		helped = (approach == WFX_READ && read_wait(v, now, answer)) ||
			 blind_wait(v, now, answer);
	}

	wfx_note_wait(&v->habits, helped);
}

/* It may have a lock in user space. An unlock is a store to the word of the next in the queue. */
static void expect_unlock(struct wfx_vcpu *v)
{
	struct wfx_vcpu *next = wfx_survey(v).parked;
	struct wfx_stop stop;

	/* The queue has drained. Exits would slow its last members down enough to fill it again. */
	if (!v->wait.sampled && !wfx_any(v->vm, WFX_WAITING) && wfx_leases_wfe(&v->settings))
		wfx_gain_pace(&v->pace, ktime_get_ns());

	if (!next)
		return;

	stop = (struct wfx_stop){ READ_ONCE(next->wait.word_va), READ_ONCE(next->wait.word_size) };
	if (stop.size && wfx_is_queue(stop.va == v->wait.word_va, v->wait.until))
		v->stop = stop;
}

void wfx_waited(struct wfx_vcpu *v, enum kvm_wfx_outcome outcome)
{
	bool changed = v->wait.recognised && kvm_wfx_look(vcpu_of(v)) == KVM_WFX_WORD_CHANGED;

	wfx_spun_end(v, changed);
	v->hunger.spare_exits -= !!v->hunger.spare_exits;

	if (v->dozing)
		return wfx_dozed(v, outcome);

	if (!v->wait.recognised) {
		v->wait.pc = *vcpu_pc(vcpu_of(v));
		if (v->settings.spin_ns > 0)
			v->wait.resumed_at = ktime_get_ns();
		return;
	}

	if (v->wait.sampled)
		wfx_sampler_waited(&v->sampler, &v->settings,
				   (struct wfx_sample_view){ v->wait.doubtful, v->wait.slow,
							     changed });
	else
		wfx_sampler_miss(&v->sampler, &v->settings);

	v->wait.in_line &= !changed;
	if (changed)
		v->wait.timeouts = 0;
	else if (outcome == KVM_WFX_TIMED_OUT && v->wait.timeouts < U8_MAX)
		v->wait.timeouts++;

	WRITE_ONCE(v->wait.recognised, false);
	v->wait.spinning = false;
	v->wait.pc = 0;
	wfx_mark(v->vm, v, WFX_WAITING, false);

	if (changed && v->wait.slow && !vcpu_mode_priv(vcpu_of(v)))
		expect_unlock(v);
}
