// SPDX-License-Identifier: GPL-2.0-only
/* The files of /sys/class/kvm_wfx/<pid>-<n>/ */

#include "ui.h"

#include <linux/cgroup.h>

/* Filled in from the names of the keys */
static struct device_attribute key_attrs[WFX_NR_KEYS];
static struct attribute *key_list[WFX_NR_KEYS + 1];

static struct wfx_vm *vm_of(struct device *dev)
{
	return &to_wfx_device(dev, dev)->vm;
}

static ssize_t key_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct wfx_device *d = to_wfx_device(dev, dev);
	int key = attr - key_attrs;

	if (key >= WFX_NR_KNOBS)
		return wfx_overrides_show(d, key, buf);

	return wfx_knob_format(key, READ_ONCE(d->knobs[key]), true, buf);
}

/* A terminating NUL is harmless; text behind one would be dropped unseen */
static bool is_text(const char *buf, size_t count)
{
	return !memchr_inv(buf + strlen(buf), 0, count - strlen(buf));
}

static ssize_t key_store(struct device *dev, struct device_attribute *attr,
			 const char *buf, size_t count)
{
	struct wfx_device *d = to_wfx_device(dev, dev);
	enum wfx_writer writer = WFX_FROM_ADMIN;
	int key = attr - key_attrs, value, ret;

	if (!is_text(buf, count))
		return -EINVAL;

	buf = skip_spaces(buf);
	if (!strncasecmp(buf, WFX_PRESET_PREFIX, strlen(WFX_PRESET_PREFIX))) {
		buf += strlen(WFX_PRESET_PREFIX);
		writer = WFX_FROM_PRESET;
	}

	if (key >= WFX_NR_KNOBS)
		ret = wfx_overrides_store(d, key, buf, writer);
	else
		ret = wfx_knob_parse(key, buf, wfx_param(key), &value) ?:
		      wfx_set(d, key, value, writer);

	return ret ?: count;
}

static ssize_t writers_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return wfx_writers_show(to_wfx_device(dev, dev), buf);
}

static ssize_t writers_store(struct device *dev, struct device_attribute *attr,
			     const char *buf, size_t count)
{
	if (!is_text(buf, count))
		return -EINVAL;

	return wfx_writers_store(to_wfx_device(dev, dev), buf) ?: count;
}
static DEVICE_ATTR_RW(writers);

static struct kvm_wfx_vm *creator(struct device *dev)
{
	return &vm_of(dev)->kvm->arch.wfx;
}

/* Where the creator is now, since managers move a VMM after starting it */
static ssize_t emit_cgroup(char *buf, struct pid *tgid)
{
	int len = 0;

#ifdef CONFIG_CGROUPS
	scoped_guard(rcu) {
		struct task_struct *task = pid_task(tgid, PIDTYPE_TGID);

		if (task)
			len = cgroup_path(task_dfl_cgroup(task), buf, PAGE_SIZE - 1);
	}
#endif

	return len < 0 ? len : len + sysfs_emit_at(buf, len, "\n");
}

static ssize_t emit_states(char *buf, struct wfx_vm *vm, enum kvm_wfx_insn insn)
{
	unsigned int nr = wfx_nr_vcpus(vm);
	u8 states[KVM_MAX_VCPUS];
	int len = 0;

	/* One sample of each, so that every vCPU is listed exactly once */
	for (unsigned int i = 0; i < nr; i++)
		states[i] = wfx_trap_state(kvm_get_vcpu(vm->kvm, i), insn);

	for (u8 state = 0; state < WFX_STATE(WFX_NR_REASONS, true); state++) {
		DECLARE_BITMAP(vcpus, KVM_MAX_VCPUS) = {};

		for (unsigned int i = 0; i < nr; i++)
			__assign_bit(i, vcpus, states[i] == state);

		if (!bitmap_empty(vcpus, nr))
			len += sysfs_emit_at(buf, len, "%s %s %*pbl\n",
					     state & 1 ? "notrap" : "trap",
					     WFX_NAMES(WFX_REASONS)[state / 2], nr, vcpus);
	}

	return len;
}

#define VM_ATTR(name, emit, ...)							\
static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf)	\
{											\
	return emit(buf, __VA_ARGS__);							\
}											\
static DEVICE_ATTR_RO(name)

VM_ATTR(pid, sysfs_emit, "%d\n", pid_nr(creator(dev)->tgid));
VM_ATTR(uid, sysfs_emit, "%u\n", from_kuid_munged(current_user_ns(), creator(dev)->uid));
VM_ATTR(comm, sysfs_emit, "%s\n", creator(dev)->comm);
VM_ATTR(cgroup, emit_cgroup, creator(dev)->tgid);
VM_ATTR(vcpus, sysfs_emit, "%u\n", wfx_nr_vcpus(vm_of(dev)));
VM_ATTR(debugfs_name, sysfs_emit, "%s\n", creator(dev)->debugfs_name);
VM_ATTR(wfe_state, emit_states, vm_of(dev), KVM_WFX_WFE);
VM_ATTR(wfi_state, emit_states, vm_of(dev), KVM_WFX_WFI);

static struct attribute *vm_attrs[] = {
	&dev_attr_pid.attr,
	&dev_attr_uid.attr,
	&dev_attr_comm.attr,
	&dev_attr_cgroup.attr,
	&dev_attr_vcpus.attr,
	&dev_attr_debugfs_name.attr,
	&dev_attr_writers.attr,
	&dev_attr_wfe_state.attr,
	&dev_attr_wfi_state.attr,
	NULL
};

static const struct attribute_group *vm_groups[] = {
	&(const struct attribute_group){ .attrs = key_list },
	&(const struct attribute_group){ .attrs = vm_attrs },
	&wfx_stats_group,
	&wfx_vcpu_stats_group,
	NULL
};

const struct class wfx_class = {
	.name = "kvm_wfx",
	.dev_groups = vm_groups,
};

int __init wfx_class_register(void)
{
	for (int i = 0; i < WFX_NR_KEYS; i++) {
		key_attrs[i] = (struct device_attribute)__ATTR(key, 0644, key_show, key_store);
		key_attrs[i].attr.name = wfx_key_name(i);
		key_list[i] = &key_attrs[i].attr;
	}

	return class_register(&wfx_class);
}
