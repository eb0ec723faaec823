/* SPDX-License-Identifier: GPL-2.0 */
/* For BPF programs on those of KVM's tracepoints that do not name the vCPU */
#ifndef WFXCTL_CURRENT_BPF_H
#define WFXCTL_CURRENT_BPF_H

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((__preserve_access_index__)), apply_to = record)

struct hlist_head {
	void *first;
};

struct task_struct___current {
	struct hlist_head preempt_notifiers;
};

struct preempt_notifier {
	void *ops;
};

struct kvm_vcpu___current {
	struct preempt_notifier preempt_notifier;
};

#pragma clang attribute pop

/* KVM alone uses preempt notifiers, and has one for the vCPU that a thread runs */
static void *current_vcpu(void)
{
	struct task_struct___current *task = (void *)bpf_get_current_task();

	return BPF_CORE_READ(task, preempt_notifiers.first) -
	       bpf_core_field_offset(struct kvm_vcpu___current, preempt_notifier);
}

#endif
