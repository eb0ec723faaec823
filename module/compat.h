/* SPDX-License-Identifier: GPL-2.0-only */
/* All that the module does differently from one version of Linux to another */
#ifndef KVM_WFX_COMPAT_H
#define KVM_WFX_COMPAT_H

#include <linux/kvm_host.h>
#include <linux/preempt.h>
#include <linux/version.h>

/* For the attributes of a module and the binary ones */
#if LINUX_VERSION_MAJOR < 7
#define wfx_sysfs_const
#else
#define wfx_sysfs_const		const
#endif

#if LINUX_VERSION_MAJOR < 7
#define wfx_unbound_wq		system_unbound_wq
#else
#define wfx_unbound_wq		system_dfl_wq
#endif

/* The last thread to have run @vcpu, or NULL. The caller is an RCU reader. */
static inline struct task_struct *wfx_last_task(struct kvm_vcpu *vcpu)
{
#if LINUX_VERSION_MAJOR < 7
	return pid_task(rcu_dereference(vcpu->pid), PIDTYPE_PID);
#else
	guard(read_lock)(&vcpu->pid_lock);

	return pid_task(vcpu->pid, PIDTYPE_PID);
#endif
}

#ifdef CONFIG_ARCH_HAS_PREEMPT_LAZY
#define wfx_preempts_lazily()	preempt_model_lazy()
#else
#define wfx_preempts_lazily()	false
#endif

#endif /* KVM_WFX_COMPAT_H */
