// SPDX-License-Identifier: GPL-2.0-only
/* Setting knobs: a VM's, and the module parameters that new VMs start from */

#include "ui.h"

#include <linux/moduleparam.h>

/* The capability's numbers, the table's and the policy's are the same */
static_assert(WFX_SAMPLE_NS == KVM_WFX_SET_SAMPLE_NS && WFX_TRAP_NEVER == KVM_WFX_TRAP_NEVER &&
	      WFX_BY_NONE == KVM_WFX_YIELD_NONE);

static int builtin[WFX_NR_KNOBS] = {
	[WFX_WFE_TRAP]		= KVM_WFX_TRAP_AUTO,
	[WFX_WFI_TRAP]		= KVM_WFX_TRAP_AUTO,
	[WFX_YIELD]		= KVM_WFX_YIELD_WAITER,
	[WFX_SPIN_NS]		= WFX_WORD,
	[WFX_PARK_NS]		= 1000 * NSEC_PER_USEC,
	[WFX_DEFER_NS]		= 100 * NSEC_PER_USEC,
	[WFX_SAMPLE_NS]		= WFX_WORD,
	[WFX_HALT_POLL_NS]	= WFX_WORD,
};

/* Parameters are parsed before the built-in values are final */
#define UNSET	INT_MIN

static int params[WFX_NR_KNOBS] = { [0 ... WFX_NR_KNOBS - 1] = UNSET };

int wfx_param(enum wfx_knob knob)
{
	int value = READ_ONCE(params[knob]);

	return value == UNSET ? builtin[knob] : value;
}

static enum wfx_knob knob_of(const struct kernel_param *kp)
{
	return (int *)kp->arg - params;
}

static int param_set(const char *text, const struct kernel_param *kp)
{
	int value, ret = wfx_knob_parse(knob_of(kp), text, UNSET, &value);

	if (!ret)
		WRITE_ONCE(params[knob_of(kp)], value);

	return ret;
}

static int param_get(char *page, const struct kernel_param *kp)
{
	return wfx_knob_format(knob_of(kp), wfx_param(knob_of(kp)), false, page);
}

static const struct kernel_param_ops param_ops = {
	.set = param_set,
	.get = param_get,
};

#define KNOB_PARAM(name, knob, text)					\
	module_param_cb(name, &param_ops, &params[WFX_##knob], 0644);	\
	MODULE_PARM_DESC(name, text)

KNOB_PARAM(wfe_trap, WFE_TRAP, "Trap WFE in new VMs: stock, auto, trap or notrap");
KNOB_PARAM(wfi_trap, WFI_TRAP, "Trap WFI in new VMs: stock, auto, trap or notrap");
KNOB_PARAM(yield, YIELD, "Who runs after a WFE in new VMs: stock, pending, ipi, waiter or none");
KNOB_PARAM(spin_ns, SPIN_NS, "How long a waiter keeps its CPU in new VMs: auto, or 0 to 1000000");
KNOB_PARAM(park_ns, PARK_NS, "The longest park in new VMs: 0 for none, or 10000 to 10000000");
KNOB_PARAM(defer_ns, DEFER_NS, "The longest deferral in new VMs, and for VMMs: 0 to 1000000");
KNOB_PARAM(pv, PV, "Features for the guests of new VMs: none, or of preempted,defer,spinlock,idle");
KNOB_PARAM(sample_ns, SAMPLE_NS, "The period of samples in new VMs: auto, 0, or 10000 to 10000000");
KNOB_PARAM(halt_poll_ns, HALT_POLL_NS, "The longest halt poll in new VMs: stock, or 0 to 10000000");
KNOB_PARAM(locked, LOCKED, "Keep the VMMs of new VMs from changing their policy: 0 or 1");

void __init wfx_settings_init(void)
{
	if (kvm_wfx_boot_policy(KVM_WFX_WFE))
		builtin[WFX_WFE_TRAP] = KVM_WFX_TRAP_STOCK;
	if (kvm_wfx_boot_policy(KVM_WFX_WFI))
		builtin[WFX_WFI_TRAP] = KVM_WFX_TRAP_STOCK;
}

static void publish(struct wfx_device *d)
{
	const int *k = d->knobs;

	WRITE_ONCE(d->vm.policy.halt_poll_ns, k[WFX_HALT_POLL_NS]);
	WRITE_ONCE(d->vm.policy.pv, k[WFX_PV]);
	wfx_vm_configure(&d->vm, &(struct wfx_settings){
		.wfe = k[WFX_WFE_TRAP], .wfi = k[WFX_WFI_TRAP], .yield = k[WFX_YIELD],
		.spin_ns = k[WFX_SPIN_NS], .park_ns = k[WFX_PARK_NS],
		.defer_ns = k[WFX_DEFER_NS], .sample_ns = k[WFX_SAMPLE_NS],
	});
}

void wfx_settings_start(struct wfx_device *d, bool existing)
{
	mutex_init(&d->lock);
	for (enum wfx_knob knob = 0; knob < WFX_NR_KNOBS; knob++)
		wfx_knob_parse(knob, existing ? wfx_knobs[knob].mainline : "default",
			       wfx_param(knob), &d->knobs[knob]);
	publish(d);
}

int wfx_set(struct wfx_device *d, enum wfx_knob knob, int value, enum wfx_writer writer)
{
	guard(mutex)(&d->lock);

	if (writer == WFX_FROM_VMM &&
	    (d->knobs[WFX_LOCKED] || (knob == WFX_DEFER_NS && value > wfx_param(knob))))
		return -EPERM;
	if (!wfx_claim(d, knob, writer))
		return 0;

	WRITE_ONCE(d->knobs[knob], value);
	publish(d);
	kvm_wfx_policy_changed(d->vm.kvm);

	return 0;
}

int wfx_set_from_cap(struct kvm_wfx_policy *p, unsigned int setting, u64 arg, unsigned int vcpu)
{
	struct wfx_device *d = to_wfx_device(p, vm.policy);
	int value;

	if (setting == KVM_WFX_SET_VCPU_WFE_TRAP)
		return wfx_override_from_cap(d, WFX_VCPU_WFE_TRAP, vcpu, arg);
	if (setting == KVM_WFX_SET_VCPU_WFI_TRAP)
		return wfx_override_from_cap(d, WFX_VCPU_WFI_TRAP, vcpu, arg);

	return wfx_knob_from_cap(setting, arg, &value) ?: wfx_set(d, setting, value, WFX_FROM_VMM);
}
