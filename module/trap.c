// SPDX-License-Identifier: GPL-2.0-only
/* Whether WFE and WFI trap and an idle guest may poll, decided again at every entry */

#include "wfx.h"

/* A vCPU that waits this long for a CPU has met more than a stray kernel thread */
#define STARVED_NS	(200 * NSEC_PER_USEC)

/* The whole VM traps WFE for so long afterwards, as it may well happen again */
#define STARVED_HOLD_NS	(10 * NSEC_PER_MSEC)

const char *wfx_state_reason(u8 state)
{
	static const char *const names[WFX_NR_REASONS] = {
		[WFX_NEW]		= "new",
		[WFX_STOCK]		= "stock",
		[WFX_FORCED]		= "forced",
		[WFX_ALONE]		= "alone",
		[WFX_SHARED]		= "shared",
		[WFX_LONG_IDLE]		= "long_idle",
		[WFX_SHORT_IDLE]	= "short_idle",
	};

	return names[state >> 1];
}

static noinline void state_changed(struct kvm_vcpu *vcpu, enum kvm_wfx_insn insn, u8 state)
{
	enum wfx_reason reason = state >> 1;

	WRITE_ONCE(wfx_vcpu(vcpu)->trap_state[insn], state);
	kvm_wfx_trace_trap(vcpu, insn, wfx_state_traps(state), wfx_state_reason(state));

	vcpu->stat.wfx_auto_alone += reason == WFX_ALONE;
	vcpu->stat.wfx_auto_shared += reason == WFX_SHARED;
	vcpu->stat.wfx_auto_long_idle += reason == WFX_LONG_IDLE;
	vcpu->stat.wfx_auto_short_idle += reason == WFX_SHORT_IDLE;
}

static void set_state(struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry,
		      enum kvm_wfx_insn insn, bool trap, enum wfx_reason reason)
{
	u8 state = reason * 2 + !trap;

	entry->trap[insn] = trap;
	if (wfx_vcpu(vcpu)->trap_state[insn] != state)
		state_changed(vcpu, insn, state);
}

static void obey(struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry, enum kvm_wfx_insn insn,
		 int knob)
{
	if (knob == KVM_WFX_TRAP_STOCK)
		set_state(vcpu, entry, insn, entry->trap[insn], WFX_STOCK);
	else
		set_state(vcpu, entry, insn, knob == KVM_WFX_TRAP_ALWAYS, WFX_FORCED);
}

static void note_starvation(struct wfx_vm *vm)
{
	u64 until = ktime_get_mono_fast_ns() + STARVED_HOLD_NS;

	/* Every vCPU reads this at every entry */
	if ((s64)(until - READ_ONCE(vm->starved_until)) > STARVED_HOLD_NS / 8)
		WRITE_ONCE(vm->starved_until, until);
}

/* Untrapped WFI and polling both keep a CPU that looks busy to the scheduler */
static bool minds_company(struct wfx_vm *vm)
{
	return wfx_knob(vm, WFX_WFI_TRAP) == KVM_WFX_TRAP_AUTO ||
	       (wfx_knob(vm, WFX_PV) & KVM_WFX_PV_IDLE);
}

void wfx_traps_load(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u64 run_delay = current->sched_info.run_delay;

	if (!vcpu->scheduled_out)
		return;

	if (run_delay - v->run_delay > STARVED_NS)
		note_starvation(vm);

	if (!minds_company(vm))
		return;

	if (v->preempted_at)
		wfx_company_seen(&v->company, v->preempted_at);

	/* More than the switch from the idle task: others ran while it slept */
	if (v->last_cpu == vcpu->cpu && kvm_wfx_cpu_switches(vcpu->cpu) - v->switches > 1)
		wfx_company_seen(&v->company, ktime_get_ns());
}

void wfx_traps_put(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	bool displaced = wfx_is(vm, vcpu, WFX_DISPLACED);
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	int cpu = smp_processor_id();

	if (!vcpu->scheduled_out)
		return;

	v->run_delay = current->sched_info.run_delay;
	v->switches = kvm_wfx_cpu_switches(cpu);

	/* It is on no run queue, but siblings may have to wait for it */
	if (kvm_wfx_is_parked(vcpu))
		note_starvation(vm);

	/* Another task runs next. One that preempts is in a hurry: note it at the next load. */
	v->preempted_at = displaced && vcpu->preempted ? v->left_at : 0;
	if (!v->preempted_at && minds_company(vm) &&
	    kvm_wfx_cpu_runnable(cpu) > task_is_running(current))
		wfx_company_seen(&v->company, ktime_get_mono_fast_ns());
}

static bool is_short_of_cpus(struct wfx_vm *vm, u64 now)
{
	return now < READ_ONCE(vm->starved_until) || wfx_any(vm, WFX_DISPLACED);
}

static void auto_wfe(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry,
		     u64 now, bool wanted)
{
	/* A wait may be for a sibling that lacks a CPU, and could have this one */
	bool trap = wanted || is_short_of_cpus(vm, now);

	set_state(vcpu, entry, KVM_WFX_WFE, trap, trap ? WFX_SHARED : WFX_ALONE);
}

static void auto_wfi(struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry, u64 now, bool wanted)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (v->halt_start) {
		wfx_idle_ended(&v->idle, v->halt_start, now);
		v->halt_start = 0;
	}

	if (now < v->company.shared_until) {
		set_state(vcpu, entry, KVM_WFX_WFI, true, WFX_SHARED);
	} else if (!wfx_idles_are_short(&v->idle)) {
		set_state(vcpu, entry, KVM_WFX_WFI, true, WFX_LONG_IDLE);
	} else {
		set_state(vcpu, entry, KVM_WFX_WFI, false, WFX_SHORT_IDLE);

		/* A probe, or a task that is waiting right now, changes no state */
		if (wanted || now >= v->idle.lease_until)
			entry->trap[KVM_WFX_WFI] = true;
		else
			entry->exit_at = v->idle.lease_until;
	}
}

void wfx_choose_traps(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry)
{
	int wfe = wfx_knob(vm, WFX_WFE_TRAP), wfi = wfx_knob(vm, WFX_WFI_TRAP);
	bool polls = kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_IDLE);
	bool wanted = false;
	u64 now = 0;

	if (wfe == KVM_WFX_TRAP_AUTO || wfi == KVM_WFX_TRAP_AUTO || polls) {
		now = ktime_get_ns();
		wanted = wfx_crowded();
	}

	if (polls)
		entry->may_poll = !wanted && !is_short_of_cpus(vm, now) &&
				  now >= wfx_vcpu(vcpu)->company.shared_until;

	if (wfe == KVM_WFX_TRAP_AUTO)
		auto_wfe(vm, vcpu, entry, now, wanted);
	else
		obey(vcpu, entry, KVM_WFX_WFE, wfe);

	if (wfi == KVM_WFX_TRAP_AUTO)
		auto_wfi(vcpu, entry, now, wanted);
	else
		obey(vcpu, entry, KVM_WFX_WFI, wfi);
}
