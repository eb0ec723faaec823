// SPDX-License-Identifier: GPL-2.0-only
/* A VM's settings, and their way to its vCPUs */

#include "vcpu.h"

unsigned int wfx_parts __read_mostly;

void wfx_vm_init(struct wfx_vm *vm, struct kvm *kvm)
{
	vm->kvm = kvm;
	raw_spin_lock_init(&vm->lock);
	memset(vm->overrides, WFX_INHERIT, sizeof(vm->overrides));
}

/* At least once before the first callback. kvm_wfx_policy_changed() brings it into force. */
void wfx_vm_configure(struct wfx_vm *vm, const struct wfx_settings *settings)
{
	guard(raw_spinlock_irqsave)(&vm->lock);

	vm->settings = *settings;
	bitmap_fill(vm->stale, KVM_MAX_VCPUS);
}

/* As for wfx_vm_configure() */
void wfx_vm_override(struct wfx_vm *vm, enum kvm_wfx_insn insn,
		     const struct wfx_overrides *overrides)
{
	guard(raw_spinlock_irqsave)(&vm->lock);

	vm->overrides[insn] = *overrides;
	bitmap_fill(vm->stale, KVM_MAX_VCPUS);
}

static enum wfx_trap_mode mode_of(struct wfx_vm *vm, struct wfx_vcpu *v, enum kvm_wfx_insn insn,
				  enum wfx_trap_mode inherited)
{
	int mode = vm->overrides[insn].mode[vcpu_of(v)->vcpu_idx];

	return mode == WFX_INHERIT ? inherited : mode;
}

/* With a copy, one callback sees one set of settings */
void wfx_copy_settings(struct wfx_vm *vm, struct wfx_vcpu *v)
{
	struct wfx_settings set;

	scoped_guard(raw_spinlock_irqsave, &vm->lock) {
		set = vm->settings;
		set.wfe = mode_of(vm, v, KVM_WFX_WFE, set.wfe);
		set.wfi = mode_of(vm, v, KVM_WFX_WFI, set.wfi);
		clear_bit(vcpu_of(v)->vcpu_idx, vm->stale);
	}

	/* pKVM keeps the registers to itself after an exit for an interrupt */
	if (is_protected_kvm_enabled())
		set.sample_ns = 0;

	v->vm = vm;
	wfx_configure(&v->m, &set);
}
