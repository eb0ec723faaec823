// SPDX-License-Identifier: GPL-2.0-only
/* The life of a VM's class device */

#include "ui.h"

#include <linux/maple_tree.h>
#include <linux/slab.h>

/* The names in use, as <pid> << 32 | <n> */
static struct maple_tree names = MTREE_INIT(names, MT_FLAGS_ALLOC_RANGE);

static void release(struct device *dev)
{
	kfree(to_wfx_device(dev, dev));
}

struct kvm_wfx_policy *wfx_attach(struct kvm *kvm, bool existing)
{
	unsigned long pid = pid_nr(kvm->arch.wfx.tgid), first = pid << 32;
	struct wfx_device *d;
	int ret;

	/* An existing VM's memory is not the loader's to pay for */
	d = kzalloc_obj(*d, existing ? GFP_KERNEL : GFP_KERNEL_ACCOUNT);
	if (!d)
		return ERR_PTR(-ENOMEM);

	wfx_vm_init(&d->vm, kvm);
	wfx_settings_start(d, existing);

	device_initialize(&d->dev);
	device_set_pm_not_required(&d->dev);
	d->dev.class = &wfx_class;
	d->dev.release = release;

	ret = mtree_alloc_range(&names, &d->name, d, 1, first, first + U32_MAX, GFP_KERNEL);
	if (ret)
		goto put;

	ret = dev_set_name(&d->dev, "%lu-%u", pid, lower_32_bits(d->name)) ?:
	      device_add(&d->dev);
	if (!ret)
		return &d->vm.policy;

	mtree_erase(&names, d->name);
put:
	put_device(&d->dev);

	return ERR_PTR(ret);
}

void wfx_detach(struct kvm_wfx_policy *p)
{
	struct wfx_device *d = to_wfx_device(p, vm.policy);

	/* Waits for reads and writes in progress, which use the VM */
	device_del(&d->dev);
	mtree_erase(&names, d->name);
	put_device(&d->dev);
}

void wfx_first_run(struct kvm_wfx_policy *p)
{
	kobject_uevent(&to_wfx_device(p, vm.policy)->dev.kobj, KOBJ_CHANGE);
}
