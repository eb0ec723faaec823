/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KVM_WFX_KNOB_H
#define KVM_WFX_KNOB_H

#include <linux/kvm_wfx.h>
#include <linux/types.h>

#include "knobs.h"

/* The word that a number accepts: "auto" for spin_ns, "stock" for halt_poll_ns */
#define WFX_WORD	(-1)

int wfx_knob_parse(enum wfx_knob knob, const char *text, int fallback, int *value);
int wfx_knob_from_cap(enum wfx_knob knob, u64 arg, int *value);
int wfx_knob_format(enum wfx_knob knob, int value, bool list_choices, char *page);

#endif /* KVM_WFX_KNOB_H */
