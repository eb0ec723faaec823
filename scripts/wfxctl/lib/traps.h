/* SPDX-License-Identifier: GPL-2.0 */
/* What a policy and the boot parameters together mean for the traps */
#ifndef WFXCTL_TRAPS_H
#define WFXCTL_TRAPS_H

#include "policy.h"

/* Whether wfe_trap or wfi_trap leaves the instruction untrapped in that vCPU, come what may */
bool never_traps(const struct policy *policy, enum wfx_knob knob, unsigned int vcpu);

/* Settings that make the whole VM trap it when that is needed, for the caller to free */
char *settings_to_trap(const struct policy *policy, enum wfx_knob knob);

#endif
