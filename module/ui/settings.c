// SPDX-License-Identifier: GPL-2.0-only
/* Setting knobs: a VM's, and the module parameters that new VMs start from */

#include "ui.h"

#include <linux/moduleparam.h>

/* The capability's numbers, the table's and the policy's are the same */
static_assert(WFX_PV == KVM_WFX_SET_PV && WFX_TRAP_NEVER == KVM_WFX_TRAP_NEVER &&
	      WFX_BY_NONE == KVM_WFX_YIELD_NONE);

static int builtin[WFX_NR_KNOBS] = {
	[WFX_WFE_TRAP]		= KVM_WFX_TRAP_AUTO,
	[WFX_WFI_TRAP]		= KVM_WFX_TRAP_AUTO,
	[WFX_YIELD]		= KVM_WFX_YIELD_WAITER,
	[WFX_SPIN_NS]		= WFX_WORD,
	[WFX_PARK_NS]		= 1000 * NSEC_PER_USEC,
	[WFX_DEFER_NS]		= 100 * NSEC_PER_USEC,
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

module_param_cb(wfe_trap, &param_ops, &params[WFX_WFE_TRAP], 0644);
MODULE_PARM_DESC(wfe_trap, "Trap WFE in new VMs: stock, auto, trap or notrap");
module_param_cb(wfi_trap, &param_ops, &params[WFX_WFI_TRAP], 0644);
MODULE_PARM_DESC(wfi_trap, "Trap WFI in new VMs: stock, auto, trap or notrap");
module_param_cb(yield, &param_ops, &params[WFX_YIELD], 0644);
MODULE_PARM_DESC(yield, "Who runs after a WFE in new VMs: stock, pending, ipi, waiter or none");
module_param_cb(spin_ns, &param_ops, &params[WFX_SPIN_NS], 0644);
MODULE_PARM_DESC(spin_ns, "How long a waiter keeps its CPU in new VMs: auto, or 0 to 1000000");
module_param_cb(park_ns, &param_ops, &params[WFX_PARK_NS], 0644);
MODULE_PARM_DESC(park_ns, "The longest park in new VMs: 0 for none, or 10000 to 10000000");
module_param_cb(defer_ns, &param_ops, &params[WFX_DEFER_NS], 0644);
MODULE_PARM_DESC(defer_ns, "The longest deferred preemption in new VMs, and for VMMs: 0 to 1000000");
module_param_cb(pv, &param_ops, &params[WFX_PV], 0644);
MODULE_PARM_DESC(pv, "Features for the guests of new VMs: none, or of preempted,defer,spinlock,idle");
module_param_cb(halt_poll_ns, &param_ops, &params[WFX_HALT_POLL_NS], 0644);
MODULE_PARM_DESC(halt_poll_ns, "The limit on halt polling in new VMs: stock, or 0 to 10000000");
module_param_cb(locked, &param_ops, &params[WFX_LOCKED], 0644);
MODULE_PARM_DESC(locked, "Keep the VMMs of new VMs from changing their policy: 0 or 1");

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
		.defer_ns = k[WFX_DEFER_NS], .pv = k[WFX_PV],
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

static void apply(struct wfx_device *d, enum wfx_knob knob, int value)
{
	lockdep_assert_held(&d->lock);

	WRITE_ONCE(d->knobs[knob], value);
	publish(d);
	kvm_wfx_policy_changed(d->vm.kvm);
}

void wfx_set(struct wfx_device *d, enum wfx_knob knob, int value)
{
	guard(mutex)(&d->lock);
	apply(d, knob, value);
}

int wfx_set_from_cap(struct kvm_wfx_policy *p, unsigned int setting, u64 arg)
{
	struct wfx_device *d = to_wfx_device(p, vm.policy);
	int value, ret = wfx_knob_from_cap(setting, arg, &value);

	if (ret)
		return ret;

	guard(mutex)(&d->lock);

	if (d->knobs[WFX_LOCKED] || (setting == WFX_DEFER_NS && value > wfx_param(setting)))
		return -EPERM;

	apply(d, setting, value);

	return 0;
}
