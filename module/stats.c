// SPDX-License-Identifier: GPL-2.0-only
/* stats/: KVM's counters for a VM, readable where debugfs is locked down */

#include "wfx.h"

struct stat_attribute {
	struct device_attribute attr;
	size_t offset;
};

static ssize_t stat_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	size_t offset = container_of(attr, struct stat_attribute, attr)->offset;
	struct kvm_vcpu *vcpu;
	unsigned long i;
	u64 sum = 0;

	kvm_for_each_vcpu(i, vcpu, dev_to_wfx_vm(dev)->kvm)
		sum += READ_ONCE(*(u64 *)((void *)&vcpu->stat + offset));

	return sysfs_emit(buf, "%llu\n", sum);
}

#define STAT_AS(name, field)							\
	(&((struct stat_attribute){ __ATTR(name, 0400, stat_show, NULL),	\
				    offsetof(struct kvm_vcpu_stat, field) }).attr.attr)
#define STAT(name)	STAT_AS(name, wfx_##name)

static struct attribute *stat_attrs[] = {
	STAT_AS(wfe_exits, wfe_exit_stat),
	STAT_AS(wfi_exits, wfi_exit_stat),
	STAT(auto_alone),
	STAT(auto_shared),
	STAT(auto_long_idle),
	STAT(auto_short_idle),
	STAT(wait_recognised),
	STAT(wait_fallback),
	STAT(spin_success),
	STAT(spin_fail),
	STAT(boost_word),
	STAT(boost_ipi),
	STAT(boost_pending),
	STAT(boost_heuristic),
	STAT(yield_fail),
	STAT(moved),
	STAT(park_woken),
	STAT(park_timeout),
	STAT(parked_ns),
	STAT(handback),
	STAT(step_aside),
	STAT(gave_way),
	STAT(defer_granted),
	STAT(defer_overrun),
	STAT(defer_refused),
	STAT(pv_preempted),
	STAT(pv_holder_preempted),
	STAT(pv_wait_kicked),
	STAT(pv_wait_unkicked),
	STAT(pv_kick),
	NULL
};

const struct attribute_group wfx_stats_group = {
	.name = "stats",
	.attrs = stat_attrs,
};
