/* SPDX-License-Identifier: GPL-2.0 */
/* SCHED_FIFO vCPUs that would keep each other from a CPU for ever */
#ifndef WFXCTL_HANG_H
#define WFXCTL_HANG_H

#include "threads.h"

/* Why the guest hangs, and the settings that prevent it. The caller frees both. */
struct hang {
	char *cause, *settings;
};

/* For @vm under @policy, among @all the host's vCPUs. Without a hang, both are NULL. */
struct hang find_hang(const struct threads *all, const struct vm *vm, const struct policy *policy);

/* Complains if @vm would hang with @changes to its policy */
void warn_of_hang(const struct vm *vm, const struct policy *changes);

#endif
