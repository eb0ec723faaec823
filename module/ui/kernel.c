// SPDX-License-Identifier: GPL-2.0-only
/* /sys/module/kvm_wfx/host/: what the kernel otherwise tells only its log or debugfs */

#include "ui.h"

#include <linux/module.h>

static ssize_t kvm_mode_show(const struct module_attribute *attr, struct module_kobject *mk,
			     char *buf)
{
	return sysfs_emit(buf, "%s\n", has_vhe() ? "vhe" :
			  is_protected_kvm_enabled() ? "protected" : "nvhe");
}

static ssize_t preemption_show(const struct module_attribute *attr, struct module_kobject *mk,
			       char *buf)
{
	return sysfs_emit(buf, "%s\n", preempt_model_lazy() ? "lazy" :
			  preempt_model_preemptible() ? "full" :
			  preempt_model_voluntary() ? "voluntary" : "none");
}

static ssize_t parts_show(const struct module_attribute *attr, struct module_kobject *mk, char *buf)
{
	return sysfs_emit(buf, "core%s%s%s\n", wfx_parts & KVM_WFX_PART_HANDOVER ? " handover" : "",
			  wfx_parts & KVM_WFX_PART_DEFERRAL ? " deferral" : "",
			  wfx_parts & KVM_WFX_PART_HINTS ? " hints" : "");
}

static struct module_attribute parts_attr = __ATTR_RO(parts);
static struct module_attribute kvm_mode_attr = __ATTR_RO(kvm_mode);
static struct module_attribute preemption_attr = __ATTR_RO(preemption);

static struct attribute *host_attrs[] = {
	&kvm_mode_attr.attr,
	&parts_attr.attr,
	&preemption_attr.attr,
	NULL
};

const struct attribute_group wfx_host_group = {
	.name = "host",
	.attrs = host_attrs,
};
