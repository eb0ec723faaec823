// SPDX-License-Identifier: GPL-2.0-only
/* /sys/module/kvm_wfx/host/: what the kernel otherwise tells only its log or debugfs */

#include "ui.h"

#include <linux/module.h>

#define HOST_ATTR(name, ...)								\
static ssize_t name##_show(wfx_sysfs_const struct module_attribute *attr,		\
			   struct module_kobject *mk, char *buf)			\
{											\
	return sysfs_emit(buf, __VA_ARGS__);						\
}											\
static struct module_attribute name##_attr = __ATTR_RO(name)

HOST_ATTR(kvm_mode, "%s\n", has_vhe() ? "vhe" : is_protected_kvm_enabled() ? "protected" : "nvhe");
HOST_ATTR(parts, "core%s%s%s%s\n", wfx_parts & KVM_WFX_PART_STOPS ? " stops" : "",
	  wfx_parts & KVM_WFX_PART_HINTS ? " hints" : "",
	  wfx_parts & KVM_WFX_PART_HANDOVER ? " handover" : "",
	  wfx_parts & KVM_WFX_PART_DEFERRAL ? " deferral" : "");
HOST_ATTR(preemption, "%s\n", wfx_preempts_lazily() ? "lazy" :
	  preempt_model_preemptible() ? "full" : preempt_model_voluntary() ? "voluntary" : "none");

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
