/* SPDX-License-Identifier: GPL-2.0-only */
/* The knobs' names and values. wfxctl includes this too, so it is plain C. */
#ifndef KVM_WFX_KNOBS_H
#define KVM_WFX_KNOBS_H

/* Those that the capability can set come first, and have its numbers */
enum wfx_knob {
	WFX_WFE_TRAP, WFX_WFI_TRAP, WFX_YIELD, WFX_SPIN_NS, WFX_PARK_NS, WFX_DEFER_NS, WFX_PV,
	WFX_SAMPLE_NS,
	WFX_NR_CAP_KNOBS,
	WFX_HALT_POLL_NS = WFX_NR_CAP_KNOBS,
	WFX_LOCKED,
	WFX_NR_KNOBS
};

#define WFX_PARK_MIN_NS	10000

/* A VM's writable files: the knobs, and then the overrides of the first two for single vCPUs */
enum { WFX_VCPU_WFE_TRAP = WFX_NR_KNOBS, WFX_VCPU_WFI_TRAP, WFX_NR_KEYS };

#define WFX_INHERIT_WORD	"inherit"
#define WFX_PRESET_PREFIX	"preset "

struct wfx_knob_type {
	const char *name;	/* of its file, its module parameter and its key */
	enum {
		WFX_CHOICE,	/* takes one of @words */
		WFX_FLAG,	/* 0 or 1 */
		WFX_TIME,	/* 0, @min_ns to @max_ns, or its one word */
		WFX_LIST,	/* some of @items, or its one word */
	} kind;
	const char *mainline;	/* the value that asks for mainline's behaviour */
	const char *words[6];	/* in the order of their numbers; ends in NULL */
	const char *items[5];	/* in the order of their bits; ends in NULL */
	unsigned int min_ns, max_ns;
};

#define WFX_TRAP_WORDS	.words = { "stock", "auto", "trap", "notrap" }

/* Defines the table, in one file of each program */
#define WFX_KNOB_TYPES {								\
	[WFX_WFE_TRAP]	= { "wfe_trap", WFX_CHOICE, "stock", WFX_TRAP_WORDS },		\
	[WFX_WFI_TRAP]	= { "wfi_trap", WFX_CHOICE, "stock", WFX_TRAP_WORDS },		\
	[WFX_YIELD]	= { "yield", WFX_CHOICE, "stock",				\
			    .words = { "stock", "pending", "ipi", "waiter", "none" } },	\
	[WFX_SPIN_NS]	= { "spin_ns", WFX_TIME, "0", { "auto" }, .max_ns = 1000000 },	\
	[WFX_PARK_NS]	= { "park_ns", WFX_TIME, "0", .min_ns = WFX_PARK_MIN_NS,	\
			    .max_ns = 10000000 },					\
	[WFX_DEFER_NS]	= { "defer_ns", WFX_TIME, "0", .max_ns = 1000000 },		\
	[WFX_PV]	= { "pv", WFX_LIST, "none", { "none" },				\
			    .items = { "preempted", "defer", "spinlock", "idle" } },	\
	[WFX_SAMPLE_NS]	= { "sample_ns", WFX_TIME, "0", { "auto" }, .min_ns = 10000,	\
			    .max_ns = 10000000 },					\
	[WFX_HALT_POLL_NS] = { "halt_poll_ns", WFX_TIME, "stock", { "stock" },		\
			       .max_ns = 10000000 },					\
	[WFX_LOCKED]	= { "locked", WFX_FLAG, "0", .words = { "0", "1" } },		\
}

extern const struct wfx_knob_type wfx_knobs[WFX_NR_KNOBS];

static inline const char *wfx_key_name(int key)
{
	return key < WFX_NR_KNOBS ? wfx_knobs[key].name :
	       key == WFX_VCPU_WFE_TRAP ? "vcpu_wfe_trap" : "vcpu_wfi_trap";
}

#endif /* KVM_WFX_KNOBS_H */
