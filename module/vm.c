// SPDX-License-Identifier: GPL-2.0-only
/* The life of a VM's class device */

#include "wfx.h"

#include <linux/maple_tree.h>
#include <linux/slab.h>

/* The names in use, as <pid> << 32 | <n> */
static struct maple_tree names = MTREE_INIT(names, MT_FLAGS_ALLOC_RANGE);

static int reserve_name(struct wfx_vm *vm, pid_t pid)
{
	unsigned long first = (unsigned long)pid << 32;

	return mtree_alloc_range(&names, &vm->name, vm, 1, first, first + U32_MAX, GFP_KERNEL);
}

static void release(struct device *dev)
{
	kfree(container_of(dev, struct wfx_vm, dev));
}

struct kvm_wfx_policy *wfx_vm_attach(struct kvm *kvm, bool existing)
{
	pid_t pid = pid_nr(kvm->arch.wfx.tgid);
	struct wfx_vm *vm;
	int ret;

	/* An existing VM's memory is not the loader's to pay for */
	vm = kzalloc_obj(*vm, existing ? GFP_KERNEL : GFP_KERNEL_ACCOUNT);
	if (!vm)
		return ERR_PTR(-ENOMEM);

	vm->kvm = kvm;
	wfx_settings_start(vm, existing);

	device_initialize(&vm->dev);
	device_set_pm_not_required(&vm->dev);
	vm->dev.class = &wfx_class;
	vm->dev.release = release;

	ret = reserve_name(vm, pid);
	if (ret)
		goto put;

	ret = dev_set_name(&vm->dev, "%d-%u", pid, lower_32_bits(vm->name)) ?:
	      device_add(&vm->dev);
	if (!ret)
		return &vm->policy;

	mtree_erase(&names, vm->name);
put:
	put_device(&vm->dev);

	return ERR_PTR(ret);
}

void wfx_vm_detach(struct kvm_wfx_policy *p)
{
	struct wfx_vm *vm = to_wfx_vm(p);

	/* Waits for reads and writes in progress, which use vm->kvm */
	device_del(&vm->dev);
	mtree_erase(&names, vm->name);
	put_device(&vm->dev);
}

void wfx_vm_first_run(struct kvm_wfx_policy *p)
{
	kobject_uevent(&to_wfx_vm(p)->dev.kobj, KOBJ_CHANGE);
}
