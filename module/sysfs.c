// SPDX-License-Identifier: GPL-2.0-only
/* The files of /sys/class/kvm_wfx/<pid>-<n>/ */

#include "wfx.h"

#include <linux/cgroup.h>

struct knob_attribute {
	struct device_attribute attr;
	enum wfx_knob knob;
};

static enum wfx_knob knob_of(struct device_attribute *attr)
{
	return container_of(attr, struct knob_attribute, attr)->knob;
}

static ssize_t knob_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	enum wfx_knob knob = knob_of(attr);

	return wfx_knob_format(knob, wfx_knob(dev_to_wfx_vm(dev), knob), true, buf);
}

static ssize_t knob_store(struct device *dev, struct device_attribute *attr,
			  const char *buf, size_t count)
{
	enum wfx_knob knob = knob_of(attr);
	int value, ret;

	/* A terminating NUL is harmless; text behind one would be dropped unseen */
	if (memchr_inv(buf + strlen(buf), 0, count - strlen(buf)))
		return -EINVAL;

	ret = wfx_knob_parse(knob, buf, wfx_param(knob), &value);
	if (ret)
		return ret;

	wfx_set(dev_to_wfx_vm(dev), knob, value);

	return count;
}

#define KNOB(name, id) \
	(&((struct knob_attribute){ __ATTR(name, 0644, knob_show, knob_store), id }).attr.attr)

static struct kvm_wfx_vm *creator(struct device *dev)
{
	return &dev_to_wfx_vm(dev)->kvm->arch.wfx;
}

static ssize_t pid_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", pid_nr(creator(dev)->tgid));
}
static DEVICE_ATTR_RO(pid);

static ssize_t uid_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", from_kuid_munged(current_user_ns(), creator(dev)->uid));
}
static DEVICE_ATTR_RO(uid);

static ssize_t comm_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", creator(dev)->comm);
}
static DEVICE_ATTR_RO(comm);

/* Where the creator is now, since managers move a VMM after starting it */
static ssize_t cgroup_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	int len = 0;

#ifdef CONFIG_CGROUPS
	scoped_guard(rcu) {
		struct task_struct *task = pid_task(creator(dev)->tgid, PIDTYPE_TGID);

		if (task)
			len = cgroup_path(task_dfl_cgroup(task), buf, PAGE_SIZE - 1);
	}
#endif

	return len < 0 ? len : len + sysfs_emit_at(buf, len, "\n");
}
static DEVICE_ATTR_RO(cgroup);

static ssize_t vcpus_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", wfx_nr_vcpus(dev_to_wfx_vm(dev)));
}
static DEVICE_ATTR_RO(vcpus);

static ssize_t debugfs_name_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", creator(dev)->debugfs_name);
}
static DEVICE_ATTR_RO(debugfs_name);

static ssize_t state_show(struct wfx_vm *vm, enum kvm_wfx_insn insn, char *buf)
{
	unsigned int nr = wfx_nr_vcpus(vm);
	u8 states[KVM_MAX_VCPUS];
	int len = 0;

	/* One sample of each, so that every vCPU is listed exactly once */
	for (unsigned int i = 0; i < nr; i++) {
		guard(preempt)();
		states[i] = READ_ONCE(wfx_vcpu(kvm_get_vcpu(vm->kvm, i))->trap_state[insn]);
	}

	for (u8 state = 0; state < WFX_NR_TRAP_STATES; state++) {
		DECLARE_BITMAP(vcpus, KVM_MAX_VCPUS) = {};

		for (unsigned int i = 0; i < nr; i++)
			__assign_bit(i, vcpus, states[i] == state);

		if (!bitmap_empty(vcpus, nr))
			len += sysfs_emit_at(buf, len, "%s %s %*pbl\n",
					     wfx_state_traps(state) ? "trap" : "notrap",
					     wfx_state_reason(state), nr, vcpus);
	}

	return len;
}

static ssize_t wfe_state_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return state_show(dev_to_wfx_vm(dev), KVM_WFX_WFE, buf);
}
static DEVICE_ATTR_RO(wfe_state);

static ssize_t wfi_state_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return state_show(dev_to_wfx_vm(dev), KVM_WFX_WFI, buf);
}
static DEVICE_ATTR_RO(wfi_state);

static struct attribute *vm_attrs[] = {
	KNOB(wfe_trap, WFX_WFE_TRAP),
	KNOB(wfi_trap, WFX_WFI_TRAP),
	KNOB(yield, WFX_YIELD),
	KNOB(spin_ns, WFX_SPIN_NS),
	KNOB(park_ns, WFX_PARK_NS),
	KNOB(defer_ns, WFX_DEFER_NS),
	KNOB(pv, WFX_PV),
	KNOB(halt_poll_ns, WFX_HALT_POLL_NS),
	KNOB(locked, WFX_LOCKED),
	&dev_attr_pid.attr,
	&dev_attr_uid.attr,
	&dev_attr_comm.attr,
	&dev_attr_cgroup.attr,
	&dev_attr_vcpus.attr,
	&dev_attr_debugfs_name.attr,
	&dev_attr_wfe_state.attr,
	&dev_attr_wfi_state.attr,
	NULL
};

static const struct attribute_group vm_group = {
	.attrs = vm_attrs,
};

static const struct attribute_group *vm_groups[] = {
	&vm_group,
	&wfx_stats_group,
	&wfx_vcpu_stats_group,
	NULL
};

const struct class wfx_class = {
	.name = "kvm_wfx",
	.dev_groups = vm_groups,
};
