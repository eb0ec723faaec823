// SPDX-License-Identifier: GPL-2.0-only
/* WFx policy for KVM/arm64: loading and unloading */

#include "wfx.h"

#include <linux/module.h>

static const struct kvm_wfx_ops wfx_ops = {
	.version	= KVM_WFX_OPS_VERSION,
	.settings	= GENMASK(WFX_NR_CAP_KNOBS - 1, 0),
	.attach		= wfx_vm_attach,
	.detach		= wfx_vm_detach,
	.first_run	= wfx_vm_first_run,
	.set		= wfx_set_from_cap,
	.load		= wfx_vcpu_load,
	.put		= wfx_vcpu_put,
	.enter		= wfx_vcpu_enter,
	.halt		= wfx_vcpu_halt,
	.sgi		= wfx_sgi,
	.wait		= wfx_wfe,
	.wait_done	= wfx_wfe_done,
	.resched	= wfx_resched,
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

	ret = sysfs_create_group(&THIS_MODULE->mkobj.kobj, &wfx_host_group);
	if (ret)
		return ret;

	ret = class_register(&wfx_class);
	if (ret)
		goto remove_group;

	ret = kvm_wfx_register(&wfx_ops);
	if (!ret)
		return 0;

	pr_err("%s (%pe)\n", refusal(ret), ERR_PTR(ret));
	class_unregister(&wfx_class);
remove_group:
	sysfs_remove_group(&THIS_MODULE->mkobj.kobj, &wfx_host_group);

	return ret;
}
module_init(wfx_init);

static void __exit wfx_exit(void)
{
	kvm_wfx_unregister(&wfx_ops);
	class_unregister(&wfx_class);
	sysfs_remove_group(&THIS_MODULE->mkobj.kobj, &wfx_host_group);
}
module_exit(wfx_exit);

MODULE_DESCRIPTION("Per-VM WFE and WFI policy for KVM/arm64");
MODULE_LICENSE("GPL");
