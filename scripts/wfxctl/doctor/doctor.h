/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_DOCTOR_H
#define WFXCTL_DOCTOR_H

#include "../config/config.h"
#include "../wfxctl.h"
#include "threads.h"

/* advice.c: prints advice on the running VMs, and fails if there is any */
int advise(const struct config *config, bool lacks_lazy_preemption);

/* One piece of it. Frees @mend, the command that mends the fault. */
void __printf(3, 4) give_advice(const struct vm *vm, char *mend, const char *fmt, ...);

/* That command for some settings */
char *set_command(const struct vm *vm, const char *settings);

/* explain.c: what the policy does for the VMs that @which names */
int explain(const char *which);

/* placement.c, quota.c, shares.c */
void check_placement(const struct vms *vms, const struct threads *all);
void check_quotas(const struct threads *all);
void check_shares(void);

#endif
