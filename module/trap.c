// SPDX-License-Identifier: GPL-2.0-only
/* Whether WFE and WFI trap, decided again at every entry */

#include "wfx.h"

/* WFE traps for this long after the vCPU or a sibling last lacked a CPU */
#define CROWDED_HOLD_NS	(10 * NSEC_PER_MSEC)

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
	u8 state = reason << 1 | !trap;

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

static void auto_wfe(struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry, u64 now, bool wanted)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	bool trap;

	if (wanted)
		v->crowded_at = now;

	trap = now - v->crowded_at < CROWDED_HOLD_NS;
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
	bool wanted = false;
	u64 now = 0;

	if (wfe == KVM_WFX_TRAP_AUTO || wfi == KVM_WFX_TRAP_AUTO) {
		now = ktime_get_ns();
		wanted = wfx_crowded();
	}

	/* A wait may be for a sibling that lacks a CPU, and could have this one */
	if (wfe == KVM_WFX_TRAP_AUTO)
		auto_wfe(vcpu, entry, now, wanted || wfx_any(vm, WFX_DISPLACED) ||
			 wfx_vcpu(vcpu)->wait.boosted);
	else
		obey(vcpu, entry, KVM_WFX_WFE, wfe);

	if (wfi == KVM_WFX_TRAP_AUTO)
		auto_wfi(vcpu, entry, now, wanted);
	else
		obey(vcpu, entry, KVM_WFX_WFI, wfi);

	wfx_vcpu(vcpu)->wait.boosted = false;
}
