// SPDX-License-Identifier: GPL-2.0-only
/* stats/ and vcpu_stats: KVM's counters, readable where debugfs is locked down */

#include "ui.h"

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

	kvm_for_each_vcpu(i, vcpu, to_wfx_device(dev, dev)->vm.kvm)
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
	STAT(auto_quick_waits),
	STAT(auto_long_idle),
	STAT(auto_short_idle),
	STAT(wait_recognised),
	STAT(wait_fallback),
	STAT(sample_work),
	STAT(sample_wait),
	STAT(spin_success),
	STAT(spin_fail),
	STAT(spun_ns),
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
	STAT(entry_trapped),
	STAT(user_stopped),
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

/* Lines of one length let a read start at any vCPU, and end between two */
#define LINE_SIZE	128

static void format_vcpu(struct kvm_vcpu *vcpu, char *line)
{
	struct kvm_vcpu_stat *stat = &vcpu->stat;
	struct task_struct *task;
	int len;

	guard(rcu)();

	task = wfx_last_task(vcpu);
	len = scnprintf(line, LINE_SIZE, "%d %d %llu %llu %llu %llu %llu %llu %llu",
			vcpu->vcpu_idx, task ? task_pid_nr(task) : 0,
			task ? READ_ONCE(task->sched_info.run_delay) : 0,
			READ_ONCE(stat->wfx_parked_ns), READ_ONCE(stat->wfe_exit_stat),
			READ_ONCE(stat->wfi_exit_stat),
			READ_ONCE(stat->wfx_park_woken) + READ_ONCE(stat->wfx_park_timeout),
			READ_ONCE(stat->wfx_yield_fail), READ_ONCE(stat->wfx_spun_ns));
	memset(line + len, ' ', LINE_SIZE - len);
	line[LINE_SIZE - 1] = '\n';
}

static ssize_t vcpu_stats_read(struct file *file, struct kobject *kobj,
			       wfx_sysfs_const struct bin_attribute *attr, char *buf, loff_t pos,
			       size_t count)
{
	struct wfx_vm *vm = &to_wfx_device(kobj, dev.kobj)->vm;
	loff_t start = pos, end = (loff_t)wfx_nr_vcpus(vm) * LINE_SIZE;
	char line[LINE_SIZE];

	while (pos < end && pos - start < count) {
		size_t skip = pos % LINE_SIZE;
		size_t len = min_t(size_t, LINE_SIZE - skip, count - (pos - start));

		format_vcpu(kvm_get_vcpu(vm->kvm, pos / LINE_SIZE), line);
		memcpy(buf + (pos - start), line + skip, len);
		pos += len;
	}

	return pos - start;
}

static wfx_sysfs_const BIN_ATTR_ADMIN_RO(vcpu_stats, 0);

static wfx_sysfs_const struct bin_attribute *wfx_sysfs_const vcpu_stat_attrs[] = {
	&bin_attr_vcpu_stats,
	NULL
};

const struct attribute_group wfx_vcpu_stats_group = {
	.bin_attrs = vcpu_stat_attrs,
};
