/* SPDX-License-Identifier: GPL-2.0-only */
/* The policy's decisions, as functions of a small state and nothing else */
#ifndef KVM_WFX_DECIDE_H
#define KVM_WFX_DECIDE_H

#include <linux/time64.h>
#include <linux/types.h>

/* Bounds of the window under spin_ns=auto */
#define WFX_WINDOW_MIN_NS	(8 * NSEC_PER_USEC)
#define WFX_WINDOW_MAX_NS	(64 * NSEC_PER_USEC)

/* The first park of a waiter whose siblings all have a CPU */
#define WFX_PARK_FIRST_NS	(50 * NSEC_PER_USEC)

/**
 * struct wfx_view - what a recognised waiter sees
 * @in_window: its spin window is still open
 * @fixed_window: the operator chose that window
 * @ready: a sibling without a CPU has what it waited for
 * @summoned: a sibling without a CPU has not answered this vCPU's SGI
 * @progress: a sibling is running, and not waiting
 * @suspect: a sibling lost its CPU where it may hold a lock, or has an interrupt
 * @crowded: another task wants this CPU
 * @deaf: in the host, it would miss an interrupt that the GIC injects directly
 */
struct wfx_view {
	bool in_window, fixed_window;
	bool ready, summoned, progress, suspect;
	bool crowded, deaf;
};

enum wfx_move {
	WFX_MOVE_RESUME,
	WFX_MOVE_SPIN,
	WFX_MOVE_TO_READY,
	WFX_MOVE_TO_SUMMONED,
	WFX_MOVE_TO_SUSPECT,
	WFX_MOVE_LEAVE,
};

enum wfx_move wfx_choose_move(const struct wfx_view *view);
u32 wfx_next_window(u32 window_ns, bool success);
u32 wfx_park_length(u32 limit_ns, unsigned int timeouts);

#define WFX_PROBE_MAX_NS	(20 * NSEC_PER_USEC)

u32 wfx_next_probe(u32 delay_ns, bool late);

/* An overrun is repaid by running this many times as long; a few may be owed */
#define WFX_OVERRUN_PRICE	128
#define WFX_OVERRUN_CREDIT	2

u64 wfx_charge_overrun(u64 repaid_at, u64 runtime, u64 ns);
bool wfx_may_defer(u64 repaid_at, u64 runtime, u32 limit_ns);

/* A CPU is shared once others are seen on it this often in this time */
#define WFX_SIGHTINGS		3
#define WFX_SIGHTINGS_NS	(50 * NSEC_PER_MSEC)
/* One burst of work can take the CPU many times */
#define WFX_SIGHTING_GAP_NS	(1 * NSEC_PER_MSEC)
#define WFX_SHARED_HOLD_NS	(200 * NSEC_PER_MSEC)

/**
 * struct wfx_company - how often other tasks have wanted a vCPU's CPU
 * @seen: the times of the latest sightings, newest first
 * @shared_until: when the CPU stops counting as shared
 */
struct wfx_company {
	u64 seen[WFX_SIGHTINGS];
	u64 shared_until;
};

void wfx_company_seen(struct wfx_company *c, u64 now);

/* Idles up to this length are worth a host CPU, and from this length are not */
#define WFX_IDLE_SHORT_NS	(2 * NSEC_PER_MSEC)
#define WFX_IDLE_LONG_NS	(3 * NSEC_PER_MSEC)
#define WFX_IDLE_STREAK		4
#define WFX_LEASE_MAX_NS	(64 * NSEC_PER_MSEC)

/**
 * struct wfx_idle - how long a vCPU's idles last
 * @streak: short idles in a row, saturating at %WFX_IDLE_STREAK
 * @streak_start: when the first of them began
 * @lease_until: WFI may go untrapped until then; the next one is a probe
 */
struct wfx_idle {
	u8 streak;
	u64 streak_start;
	u64 lease_until;
};

void wfx_idle_ended(struct wfx_idle *idle, u64 start, u64 now);

static inline bool wfx_idles_are_short(const struct wfx_idle *idle)
{
	return idle->streak == WFX_IDLE_STREAK;
}

/* Why an instruction traps, or does not */
enum wfx_reason {
	WFX_NEW,
	WFX_STOCK,
	WFX_FORCED,
	WFX_ALONE,
	WFX_SHARED,
	WFX_LONG_IDLE,
	WFX_SHORT_IDLE,
	WFX_METERED,
	WFX_NR_REASONS
};

/**
 * struct wfx_wfi_view - what wfi_trap=auto goes by
 * @direct_irqs: interrupts reach the vCPU without passing through the host
 * @metered: idling in the guest would spend a quota, or shut out a lower class
 * @shared: others have wanted its CPU lately
 * @short_idles: its idles are short
 */
struct wfx_wfi_view {
	bool direct_irqs, metered;
	bool shared, short_idles;
};

/*
 * Only WFX_SHORT_IDLE leaves WFI untrapped of its own accord. With direct
 * injection a trap costs a doorbell, and mainline has a rule for that.
 */
static inline enum wfx_reason wfx_choose_wfi(const struct wfx_wfi_view *view)
{
	if (view->direct_irqs)
		return WFX_STOCK;
	if (view->metered)
		return WFX_METERED;
	if (view->shared)
		return WFX_SHARED;

	return view->short_idles ? WFX_SHORT_IDLE : WFX_LONG_IDLE;
}

#endif /* KVM_WFX_DECIDE_H */
