/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_DOCTOR_H
#define WFXCTL_DOCTOR_H

#include <stdbool.h>

/* What the advice on VMs needs to know about the host */
struct host {
	/* Only if that is certain */
	bool lacks_lazy_preemption;
	/* Under "stock", by a boot parameter */
	bool wfe_untrapped, wfi_untrapped;
};

/* Prints advice on the running VMs, and returns the exit status */
int advise(const struct host *host);

#endif
