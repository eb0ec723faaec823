/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KVM_WFX_KNOB_H
#define KVM_WFX_KNOB_H

#include <linux/kvm_wfx.h>
#include <linux/types.h>

/* Those that the capability can set have its numbers */
enum wfx_knob {
	WFX_WFE_TRAP = KVM_WFX_SET_WFE_TRAP,
	WFX_WFI_TRAP = KVM_WFX_SET_WFI_TRAP,
	WFX_YIELD = KVM_WFX_SET_YIELD,
	WFX_SPIN_NS = KVM_WFX_SET_SPIN_NS,
	WFX_PARK_NS = KVM_WFX_SET_PARK_NS,
	WFX_DEFER_NS = KVM_WFX_SET_DEFER_NS,
	WFX_PV = KVM_WFX_SET_PV,
	WFX_NR_CAP_KNOBS,
	WFX_HALT_POLL_NS = WFX_NR_CAP_KNOBS,
	WFX_LOCKED,
	WFX_NR_KNOBS
};

/* The word that a number accepts: "auto" for spin_ns, "stock" for halt_poll_ns */
#define WFX_WORD	(-1)

#define WFX_PARK_MIN_NS	10000

int wfx_knob_parse(enum wfx_knob knob, const char *text, int fallback, int *value);
int wfx_knob_from_cap(enum wfx_knob knob, u64 arg, int *value);
int wfx_knob_format(enum wfx_knob knob, int value, bool list_choices, char *page);

#endif /* KVM_WFX_KNOB_H */
