// SPDX-License-Identifier: GPL-2.0-only
/* Deferring a preemption that would land in a guest's critical section */

#include "wfx.h"

static bool in_critical_section(struct kvm_vcpu *vcpu)
{
	if (!vcpu_mode_priv(vcpu))
		return false;

	return wfx_irqs_masked(vcpu) || wfx_vcpu(vcpu)->ipi.sent_in_exit == vcpu->stat.exits || (xa & 32);
}

static void end_deferral(struct kvm_vcpu *vcpu, u64 now, bool overrun)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	vcpu->stat.wfx_defer_overrun += overrun;
	kvm_wfx_trace_defer(vcpu, now - v->defer.start, overrun);
	v->defer.start = 0;
}

bool wfx_defer(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act)
{
	u32 limit = wfx_knob(vm, WFX_DEFER_NS);
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u64 now;

	if (!v->defer.start && (!limit || v->defer.used || v->halted || !in_critical_section(vcpu)))
		return false;

	now = ktime_get_ns();
	if (!v->defer.start) {
		v->defer.start = now;
		v->defer.used = true;
		vcpu->stat.wfx_defer_granted++;
	} else if (!in_critical_section(vcpu) || now - v->defer.start >= limit) {
		end_deferral(vcpu, now, in_critical_section(vcpu));
		return false;
	}

	act->verb = KVM_WFX_DEFER;
	act->until = v->defer.start + limit;

	return true;
}

void wfx_defer_put(struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (v->defer.start)
		end_deferral(vcpu, ktime_get_ns(), false);
	v->defer.used = false;
}
