/* SPDX-License-Identifier: GPL-2.0 */
/* What any kernel tells of its VMs, for a host without the module */
#ifndef WFXCTL_STOCK_H
#define WFXCTL_STOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* It has a directory <thread>-<descriptor> for each VM, which lockdown leaves visible */
#define KVM_DEBUGFS	"/sys/kernel/debug/kvm"

/* The process of the thread that made the VM of that name, or 0 if the thread has gone */
pid_t stock_process(const char *name);

unsigned int stock_count_vcpus(pid_t pid);

/* The threads that have spent a tick in a guest, oldest first, for the caller to free */
pid_t *stock_vcpu_threads(pid_t pid, size_t *count);

#endif
