// SPDX-License-Identifier: GPL-2.0-only
/* What a cooperating guest is told about its vCPUs */

#include "wfx.h"
int wfx_tune; //TUNE
module_param_named(tune, wfx_tune, int, 0644); //TUNE

static bool cpu_is_spare(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	u64 now = ktime_get_mono_fast_ns();

	return !wfx_crowded() && now >= wfx_vcpu(vcpu)->company.shared_until &&
	       now >= READ_ONCE(vm->starved_until) && !wfx_any(vm, WFX_DISPLACED);
}

void wfx_flags_put(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	if (!vcpu->scheduled_out || !kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_PREEMPTED))
		return;

	if (vcpu->preempted || kvm_wfx_is_parked(vcpu) ||
	    (TUNE(0) && kvm_wfx_cpu_runnable(smp_processor_id())))
		kvm_wfx_pv_set_flags(vcpu, KVM_WFX_FLAG_PREEMPTED);
}

void wfx_flags_enter(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	bool may_poll = kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_IDLE) && cpu_is_spare(vm, vcpu);

	kvm_wfx_pv_set_flags(vcpu, may_poll ? KVM_WFX_FLAG_MAY_POLL : 0);
}
