// SPDX-License-Identifier: GPL-2.0-only
/* Each entry into the guest */

#include "vcpu.h"

static_assert(WFX_WFE == (int)KVM_WFX_WFE && WFX_WFI == (int)KVM_WFX_WFI);

u8 wfx_trap_state(struct kvm_vcpu *vcpu, enum kvm_wfx_insn insn)
{
	guard(preempt)();

	return READ_ONCE(((struct wfx_vcpu *)kvm_wfx_priv(vcpu))->trap_state[insn]);
}

static noinline void state_changed(struct wfx_vcpu *v, enum kvm_wfx_insn insn,
				   enum wfx_reason reason, bool trap)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);

	WRITE_ONCE(v->trap_state[insn], WFX_STATE(reason, trap));
	kvm_wfx_trace(vcpu, &(struct kvm_wfx_note){
		KVM_WFX_NOTE_TRAP, .trap = { insn, trap, WFX_NAMES(WFX_REASONS)[reason] } });

	vcpu->stat.wfx_auto_alone += reason == WFX_ALONE;
	vcpu->stat.wfx_auto_shared += reason == WFX_SHARED;
	vcpu->stat.wfx_auto_long_idle += reason == WFX_LONG_IDLE;
	vcpu->stat.wfx_auto_short_idle += reason == WFX_SHORT_IDLE;
}

/*
 * KVM has just fitted its window to this halt, within whichever limit applies to the VM.
 * A poll that a passing task broke off still counts. Only a timer wakes an untrapped WFI
 * sooner than a poll: any other interrupt has to force an exit first.
 */
static void end_halt(struct wfx_vcpu *v, u64 now)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool is_short = wfx_blocked_ns(v) - v->blocked_ns < vcpu->halt_poll_ns;
	bool is_wfit = kvm_vcpu_trap_get_class(vcpu) == ESR_ELx_EC_WFx &&
		       kvm_vcpu_get_esr(vcpu) & ESR_ELx_WFx_ISS_WFxT;

	is_short = is_short && (is_wfit || kvm_wfx_test(vcpu, KVM_WFX_TIMER_FIRED));
	if (v->m.wait.key == WFX_HALT_KEY)
		wfx_idle_ended(&v->m.idle, is_short, v->m.wait.start, now);
	v->m.wait.key = 0;
}

/* An SGI that finds its target idle mostly brings work, and its sender expects no answer */
static void take_sgi(struct wfx_vcpu *v, struct wfx_vcpu *sender)
{
	enum wfx_state state = READ_ONCE(sender->state);
	bool waits = state == WFX_PARKED || (state == WFX_PREEMPTED && v->state != WFX_HALTED &&
					     !(READ_ONCE(sender->left_facts) & FACT(SAFE)));

	WRITE_ONCE(v->sender, NULL);
	if (v->owed || !waits)
		return;

	v->owed = sender;
	wfx_timer_next(&v->m, true);
}

/* The guest may switch to another program, so a stop lasts for a tick at most */
static void plan_stop(struct wfx_vcpu *v, struct kvm_wfx_entry *entry, bool lapsed)
{
	if (lapsed || (kvm_wfx_test(vcpu_of(v), KVM_WFX_STOPPED) &&
		       v->stop.va == vcpu_of(v)->arch.wfx.stop.va &&
		       v->stop.size == vcpu_of(v)->arch.wfx.stop.size))
		v->stop = (struct wfx_place){};

	entry->stop_va = v->stop.va;
	entry->stop_size = v->stop.size;
}

void wfx_enter(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry)
{
	struct wfx_vcpu *v = wfx_current(p, vcpu), *sender = READ_ONCE(v->sender);
	struct wfx_entry plan = { .trap = { entry->trap[WFX_WFE], entry->trap[WFX_WFI] } };
	struct wfx_view view = { ktime_get_ns(), .state = v->state };
	unsigned long ticks = jiffies - v->jiffy;
	bool leased = v->m.lease_until, back = v->runnable == UINT_MAX;
	bool hints = READ_ONCE(p->pv) && wfx_parts & KVM_WFX_PART_HINTS;

	/* The guest's state is still that in which it lost its CPU */
	if (back && !(v->left_facts & FACT(SAFE)))
		vcpu->stat.wfx_pv_holder_preempted += kvm_wfx_test(vcpu, KVM_WFX_HOLDS_LOCK);

	wfx_set_lacking(v->vm, v, false);
	/* The debt is paid once the sender has had a CPU */
	if (!wfx_is_owing(v) || (back && READ_ONCE(v->owed->left_at) > v->left_at))
		v->owed = NULL;
	if (sender)
		take_sgi(v, sender);
	if (v->state == WFX_HALTED)
		end_halt(v, view.now);
	if (v->state != WFX_RUNNING || v->called_at) {
		/* Others have waited for it outside the lock: this is a barrier, not a queue */
		if (v->called_at && v->left_facts & FACT(UNLOCKED) && back &&
		    v->state == WFX_RUNNING)
			v->m.turn.barrier_until = view.now + WFX_MS(WFX_PRESSURE);
		WRITE_ONCE(v->state, WFX_RUNNING);
		WRITE_ONCE(v->called_at, 0);
	}

	if (v->m.doze.probed_at)
		wfx_probe_missed(&v->m.doze, jiffies_to_msecs(1));
	if (ticks)
		wfx_tick(&v->m, jiffies_to_msecs(min_t(unsigned long, ticks, HZ)), view.now);
	if (ticks && wfx_epoch(v->jiffy + ticks) != wfx_epoch(v->jiffy))
		memset(v->code, 0, sizeof(v->code));
	v->jiffy += ticks;

	v->runnable = kvm_wfx_nr_runnable();
	view.nr_vcpus = wfx_nr_vcpus(v->vm);
	view.facts = wfx_if(v->runnable > 1, CROWDED) | wfx_if(wfx_any_lacking(v->vm), LACKING) |
		     wfx_if(v->owed, OWED);
	wfx_plan_entry(&v->m, &view, &plan);

	for (int insn = 0; insn < KVM_WFX_NR_INSNS; insn++) {
		entry->trap[insn] = plan.trap[insn];
		if (v->trap_state[insn] != WFX_STATE(plan.reason[insn], plan.listed[insn]))
			state_changed(v, insn, plan.reason[insn], plan.listed[insn]);
	}

	vcpu->stat.wfx_auto_quick_waits += leased && !v->m.lease_until;
	entry->exit_at = plan.exit_at;
	entry->stop_in_kernel = plan.stop_in_kernel;
	entry->may_poll = plan.may_poll && kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_IDLE) &&
			  !kvm_wfx_test(vcpu, KVM_WFX_METERED);
	entry->quiet = plan.quiet && !hints;
	entry->quiet_halts = plan.quiet_halts;
	entry->rest = plan.rest && !hints;
	if (v->stop.va)
		plan_stop(v, entry, (ticks && v->stop.size) || !wfx_has(&view, LACKING));
}
