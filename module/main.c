// SPDX-License-Identifier: GPL-2.0-only
/* WFx policy for KVM/arm64: loading and unloading */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "ui/ui.h"
#include "policy/machine.h"

#include <linux/module.h>

static const struct kvm_wfx_ops wfx_ops = {
	.version	= KVM_WFX_OPS_VERSION,
	.settings	= GENMASK(WFX_NR_CAP_KNOBS - 1, 0) |
			  BIT(KVM_WFX_SET_VCPU_WFE_TRAP) | BIT(KVM_WFX_SET_VCPU_WFI_TRAP),
	.attach		= wfx_attach,
	.detach		= wfx_detach,
	.first_run	= wfx_first_run,
	.set		= wfx_set_from_cap,
	.enter		= wfx_enter,
	.event		= wfx_event,
};

static const char *refusal(int err)
{
	switch (err) {
	case -EPROTO:
		return "this kernel has another version of the kvm-wfx series";
	case -ENODEV:
		return "KVM is not available";
	case -EBUSY:
		return "another WFx policy is loaded";
	default:
		return "cannot attach to the running VMs";
	}
}

static int __init wfx_init(void)
{
	int ret;

	/* See imports.h. KVM is built in, so this takes no reference. */
	if (!symbol_get(kvm_wfx_register)) {
		pr_err("this kernel lacks the kvm-wfx series, or has CONFIG_KVM_ARM_WFX_POLICY off\n");
		return -ENODEV;
	}

	wfx_settings_init();

	/* Too large for the stack, and for the per-CPU area that modules share */
	wfx_machines = alloc_percpu(struct wfx_machine);
	if (!wfx_machines)
		return -ENOMEM;

	ret = sysfs_create_group(&THIS_MODULE->mkobj.kobj, &wfx_host_group);
	if (ret)
		goto free_machines;

	ret = wfx_class_register();
	if (ret)
		goto remove_group;

	ret = kvm_wfx_register(&wfx_ops, &wfx_parts);
	if (!ret)
		return 0;

	pr_err("%s (%pe)\n", refusal(ret), ERR_PTR(ret));
	class_unregister(&wfx_class);
remove_group:
	sysfs_remove_group(&THIS_MODULE->mkobj.kobj, &wfx_host_group);
free_machines:
	free_percpu(wfx_machines);

	return ret;
}
module_init(wfx_init);

static void __exit wfx_exit(void)
{
	kvm_wfx_unregister(&wfx_ops);
	class_unregister(&wfx_class);
	sysfs_remove_group(&THIS_MODULE->mkobj.kobj, &wfx_host_group);
	free_percpu(wfx_machines);
}
module_exit(wfx_exit);

MODULE_DESCRIPTION("Per-VM WFE and WFI policy for KVM/arm64");
MODULE_LICENSE("GPL");
