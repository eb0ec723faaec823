// SPDX-License-Identifier: GPL-2.0-only
/* A vCPU's way on and off its CPU, and in and out of the guest */

#include "wfx.h"

void wfx_vcpu_load(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_vm *vm = to_wfx_vm(p);

	wfx_mark(vm, vcpu, WFX_RUNNING, !wfx_is(vm, vcpu, WFX_WAITING));
	wfx_mark(vm, vcpu, WFX_DISPLACED, false);

	if (v->last_cpu != vcpu->cpu)
		v->share.other_cpu = v->last_cpu;
	v->share.runnable = 0;

	wfx_traps_load(vm, vcpu);
}

void wfx_vcpu_put(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_vm *vm = to_wfx_vm(p);

	if (vcpu->scheduled_out && !wfx_is(vm, vcpu, WFX_WAITING) &&
	    (vcpu->preempted || kvm_wfx_is_parked(vcpu))) {
		WRITE_ONCE(v->left_at, ktime_get_mono_fast_ns());
		wfx_mark(vm, vcpu, WFX_DISPLACED, true);
		v->defer.displaced = !v->halted;
	}
	wfx_mark(vm, vcpu, WFX_RUNNING, false);
	wfx_mark(vm, vcpu, WFX_CALLED, false);

	WRITE_ONCE(v->last_cpu, smp_processor_id());
	v->ipi.owed = NULL;
	wfx_traps_put(vm, vcpu);
	wfx_convoy_stop(vcpu);
	wfx_defer_put(vcpu);

	if (vcpu->scheduled_out && (vcpu->preempted || kvm_wfx_is_parked(vcpu)) &&
	    kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_PREEMPTED))
		kvm_wfx_pv_mark_preempted(vcpu);

	/* It may stay in the VMM, and leave idle the CPU that a sibling gave it */
	if (!vcpu->scheduled_out && wfx_any(vm, WFX_DISPLACED)) {
		struct kvm_vcpu *aside = wfx_find_displaced(vm, vcpu, false);

		if (aside)
			kvm_wfx_unpark(aside);
	}
}

void wfx_vcpu_enter(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry)
{
	unsigned int runnable = kvm_wfx_cpu_runnable(smp_processor_id());
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_vm *vm = to_wfx_vm(p);

	wfx_choose_traps(vm, vcpu, entry, runnable > 1);

	if (v->defer.displaced)
		wfx_defer_enter(vcpu);

	if (v->ipi.owed || wfx_is(vm, vcpu, WFX_SUMMONED))
		entry->exit_at = min_not_zero(entry->exit_at, wfx_ipi_enter(vm, vcpu));
	if (v->convoy.turns || v->convoy.probes)
		entry->exit_at = min_not_zero(entry->exit_at, wfx_convoy_enter(vm, vcpu));
	if (runnable > 1 && wfx_park_limit(vm))
		entry->exit_at = min_not_zero(entry->exit_at, wfx_give_way(vm, vcpu, runnable));

	wfx_spare_callbacks(vm, vcpu, entry, runnable > 1);

	v->share.runnable = runnable;
	v->halted = false;
}

void wfx_vcpu_halt(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_vm *vm = to_wfx_vm(p);

	v->halted = true;
	v->convoy.turns = 0;

	wfx_traps_halt(vm, vcpu);

	if (wfx_park_limit(vm) && !wfx_stands_back(vm, vcpu))
		wfx_fill_cpu(vm, vcpu);
	else
		wfx_wake_ready(vm, vcpu);
}

void wfx_resched(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	struct wfx_vm *vm = to_wfx_vm(p);

	if (v->ipi.owed && wfx_hand_back(vm, vcpu, act))
		return;
	if (v->convoy.armed && wfx_step_aside(vm, vcpu, act))
		return;

	wfx_wake_ready(vm, vcpu);

	if (wfx_any(vm, WFX_DISPLACED) && wfx_park_limit(vm))
		wfx_spread(vm, vcpu);

	if (v->defer.start || test_thread_flag(TIF_NEED_RESCHED_LAZY))
		wfx_defer(vm, vcpu, act);
}
