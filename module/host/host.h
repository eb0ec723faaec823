/* SPDX-License-Identifier: GPL-2.0-only */
/* What host/ offers: it follows a VM's vCPUs, under the settings that it is given */
#ifndef KVM_WFX_HOST_H
#define KVM_WFX_HOST_H

#include "../compat.h"
#include "../imports.h"
#include "../policy/policy.h"

#define WFX_INHERIT	(-1)

/* For each vCPU that there could be, a wfx_trap_mode in place of the VM's, or WFX_INHERIT */
struct wfx_overrides {
	s8 mode[KVM_MAX_VCPUS];
};

/* Only the first two members are for ui/, and @overrides for its file that sets them */
struct wfx_vm {
	struct kvm_wfx_policy policy;
	struct kvm *kvm;

	/* A vCPU copies @settings and its @overrides under @lock if it is among the @stale */
	raw_spinlock_t lock;
	DECLARE_BITMAP(stale, KVM_MAX_VCPUS);
	struct wfx_settings settings;

	/* The vCPUs that are parked or preempted, or that an SGI is waking, by index */
	DECLARE_BITMAP(lacking, KVM_MAX_VCPUS) ____cacheline_aligned;

	struct wfx_overrides overrides[KVM_WFX_NR_INSNS] ____cacheline_aligned;
};

/* A trap state is a reason and, in bit 0, "does not trap" */
#define WFX_STATE(reason, trap)	(2 * (reason) + !(trap))

/* The kernel's KVM_WFX_PART_* */
extern unsigned int wfx_parts;
extern struct wfx_machine __percpu *wfx_machines;

void wfx_vm_init(struct wfx_vm *vm, struct kvm *kvm);
void wfx_vm_configure(struct wfx_vm *vm, const struct wfx_settings *settings);
void wfx_vm_override(struct wfx_vm *vm, enum kvm_wfx_insn insn,
		     const struct wfx_overrides *overrides);
u8 wfx_trap_state(struct kvm_vcpu *vcpu, enum kvm_wfx_insn insn);
void wfx_enter(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry);
void wfx_event(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_event ev);

static inline unsigned int wfx_nr_vcpus(const struct wfx_vm *vm)
{
	return atomic_read(&vm->kvm->online_vcpus);
}

#endif /* KVM_WFX_HOST_H */
