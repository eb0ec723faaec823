// SPDX-License-Identifier: GPL-2.0-only
/* Whether WFE and WFI trap and an idle guest may poll, decided again at each entry */

#include "wfx.h"

/* A vCPU that waits this long for a CPU has met more than a stray kernel thread */
#define STARVED_NS	(200 * NSEC_PER_USEC)

/* The whole VM traps WFE for so long afterwards, as it may well happen again */
#define STARVED_HOLD_NS	(10 * NSEC_PER_MSEC)

/* But a vCPU traps only so often for the sake of one starvation that is over */
#define STARVED_EXITS	16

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
		[WFX_METERED]		= "metered",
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

static __always_inline void set_state(struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry,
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

static bool times_idles(struct wfx_vm *vm, struct wfx_vcpu *v)
{
	return !v->metered && !v->direct_irqs && wfx_knob(vm, WFX_WFI_TRAP) == KVM_WFX_TRAP_AUTO;
}

/* Untrapped WFI and polling both keep a CPU that looks busy to the scheduler */
static bool minds_company(struct wfx_vm *vm, struct wfx_vcpu *v)
{
	return times_idles(vm, v) || (wfx_knob(vm, WFX_PV) & KVM_WFX_PV_IDLE);
}

/* What seldom changes is looked up before a sleep, and adds nothing to the wake-up */
void wfx_traps_halt(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (wfx_knob(vm, WFX_WFI_TRAP) != KVM_WFX_TRAP_AUTO)
		return;

	v->direct_irqs = kvm_wfx_has_direct_irqs(vcpu);
	v->metered = kvm_wfx_sched() != KVM_WFX_SCHED_FAIR;
	v->halt_start = times_idles(vm, v) ? ktime_get_ns() : 0;
}

void wfx_traps_load(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u64 run_delay = current->sched_info.run_delay;

	if (!vcpu->scheduled_out)
		return;

	if (run_delay - v->run_delay > STARVED_NS)
		note_starvation(vm);

	if (!minds_company(vm, v))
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
	if (!v->preempted_at && minds_company(vm, v) &&
	    kvm_wfx_cpu_runnable(cpu) > task_is_running(current))
		wfx_company_seen(&v->company, ktime_get_mono_fast_ns());
}

/* Forgets an old starvation, so that the next look needs no clock */
bool wfx_is_starved(struct wfx_vm *vm)
{
	u64 until = READ_ONCE(vm->starved_until);

	if (!until)
		return false;
	if (ktime_get_ns() < until)
		return true;

	cmpxchg64_relaxed(&vm->starved_until, until, 0);

	return false;
}

/* A wait may be for a sibling that lacks a CPU, and could have this one */
static bool wfe_is_worth_a_trap(struct wfx_vm *vm, struct kvm_vcpu *vcpu, bool crowded)
{
	u64 until = READ_ONCE(vm->starved_until);
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	bool needed = crowded || wfx_any(vm, WFX_DISPLACED);

	if (needed || until != v->starved_until) {
		v->starved_until = until;
		v->spare_exits = STARVED_EXITS;
	}

	return needed || (until && v->spare_exits && wfx_is_starved(vm));
}

void wfx_traps_wfe(struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (v->spare_exits)
		v->spare_exits--;
}

static void auto_wfi(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry,
		     bool crowded)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_wfi_view view = { .direct_irqs = v->direct_irqs, .metered = v->metered };
	enum wfx_reason reason;
	u64 now = 0;

	if (times_idles(vm, v)) {
		now = ktime_get_ns();
		if (v->halt_start)
			wfx_idle_ended(&v->idle, v->halt_start, now);
		v->halt_start = 0;

		view.shared = now < v->company.shared_until;
		view.short_idles = wfx_idles_are_short(&v->idle);
	}

	reason = wfx_choose_wfi(&view);
	if (reason == WFX_STOCK) {
		obey(vcpu, entry, KVM_WFX_WFI, KVM_WFX_TRAP_STOCK);
		return;
	}

	set_state(vcpu, entry, KVM_WFX_WFI, reason != WFX_SHORT_IDLE, reason);
	if (reason != WFX_SHORT_IDLE)
		return;

	/* A probe, or a task that is waiting right now, changes no state */
	if (crowded || now >= v->idle.lease_until)
		entry->trap[KVM_WFX_WFI] = true;
	else
		entry->exit_at = v->idle.lease_until;
}

void wfx_choose_traps(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry,
		      bool crowded)
{
	int wfe = wfx_knob(vm, WFX_WFE_TRAP), wfi = wfx_knob(vm, WFX_WFI_TRAP);

	if (kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_IDLE))
		entry->may_poll = !crowded && !wfx_any(vm, WFX_DISPLACED) &&
				  !wfx_is_starved(vm) && kvm_wfx_sched() != KVM_WFX_SCHED_QUOTA &&
				  ktime_get_ns() >= wfx_vcpu(vcpu)->company.shared_until;

	if (wfe == KVM_WFX_TRAP_AUTO) {
		bool trap = wfe_is_worth_a_trap(vm, vcpu, crowded);

		set_state(vcpu, entry, KVM_WFX_WFE, trap, trap ? WFX_SHARED : WFX_ALONE);
	} else {
		obey(vcpu, entry, KVM_WFX_WFE, wfe);
	}

	if (wfi == KVM_WFX_TRAP_AUTO)
		auto_wfi(vm, vcpu, entry, crowded);
	else
		obey(vcpu, entry, KVM_WFX_WFI, wfi);
}
