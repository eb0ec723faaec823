/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The policy, as Documentation/how-it-works.rst describes it. These functions see only
 * their arguments: one vCPU's state, and a snapshot of its situation.
 */
#ifndef KVM_WFX_POLICY_H
#define KVM_WFX_POLICY_H

#include <linux/bits.h>
#include <linux/minmax.h>
#include <linux/types.h>

#include "constants.h"

enum wfx_trap_mode { WFX_TRAP_STOCK, WFX_TRAP_AUTO, WFX_TRAP_ALWAYS, WFX_TRAP_NEVER };
enum wfx_yield { WFX_BY_STOCK, WFX_BY_PENDING, WFX_BY_IPI, WFX_BY_WAITER, WFX_BY_NONE };

/* The knobs that decisions depend on, in which a negative time is "auto" */
struct wfx_settings {
	enum wfx_trap_mode wfe, wfi;
	enum wfx_yield yield;
	int spin_ns;
	u32 park_ns, defer_ns, pv;
	int sample_ns;
};

static inline bool wfx_parks(const struct wfx_settings *set)
{
	return set->yield == WFX_BY_WAITER && set->park_ns;
}

static inline bool wfx_tracks_sgis(const struct wfx_settings *set)
{
	return set->yield == WFX_BY_IPI || set->yield == WFX_BY_WAITER;
}

/* A vCPU that has left its CPU in a wait is parked, and one with work to do is preempted */
enum wfx_state { WFX_RUNNING, WFX_SPINNING, WFX_PARKED, WFX_PREEMPTED, WFX_HALTED, WFX_NR_STATES };

/* How much a sibling without a CPU needs one. The highest runs next. */
enum wfx_rank {
	WFX_RANK_NONE,
	WFX_RANK_WAITER,	/* its word has not changed */
	WFX_RANK_BUSY,		/* it has work, and holds nothing that the caller may wait for */
	WFX_RANK_PENDING,	/* it has an interrupt to take */
	WFX_RANK_HOLDER,	/* it was preempted where it may hold that */
	WFX_RANK_SENDER,	/* its SGI has been answered */
	WFX_RANK_TARGET,	/* it has yet to answer an SGI of the caller, or of that sender */
	WFX_RANK_READY,		/* its word has changed */
	WFX_NR_RANKS
};

/* @safe: it left at a safe point. @unlocked: that was just after an unlock in user mode. */
struct wfx_sibling {
	bool waits, changed, irq, safe, unlocked, target, sender;
};

static inline enum wfx_rank wfx_rank(struct wfx_sibling it, bool user_wait)
{
	if (it.sender && (it.waits ? it.changed : !it.safe))
		return WFX_RANK_SENDER;
	if (it.changed)
		return WFX_RANK_READY;
	if (it.target && (it.irq || !it.waits))
		return WFX_RANK_TARGET;
	if (!it.waits && !(user_wait ? it.unlocked : it.safe))
		return WFX_RANK_HOLDER;
	if (it.irq)
		return WFX_RANK_PENDING;

	return it.waits ? WFX_RANK_WAITER : WFX_RANK_BUSY;
}

/* Had an earlier holder had the lock, somebody would have run into it. The others queue. */
static inline bool wfx_goes_first(enum wfx_rank rank, u64 left_at, u64 other_left_at)
{
	return rank == WFX_RANK_HOLDER ? left_at > other_left_at : left_at < other_left_at;
}

enum wfx_fact {
	WFX_FACT_WORD,		/* it waits for words that have been published */
	WFX_FACT_KICK,		/* or for a kick */
	WFX_FACT_OVER,		/* that has come about */
	WFX_FACT_SEEMS,		/* it seems to wait, but may be working */
	WFX_FACT_IDLE,		/* it idles in WFE */
	WFX_FACT_IRQ,		/* it has an interrupt to take */
	WFX_FACT_DIRECT,	/* it could have one that the host cannot see */
	WFX_FACT_USER,		/* it is in user mode */
	WFX_FACT_SAFE,		/* it is at a safe point */
	WFX_FACT_UNLOCKED,	/* it has been stopped after a store to a waiter's word */
	WFX_FACT_CRITICAL,	/* it masks interrupts, or its preempt count shows a lock */
	WFX_FACT_COUNTED,	/* that count can be read */
	WFX_FACT_RESCHED,	/* the scheduler wants it off its CPU, but not at once */
	WFX_FACT_CROWDED,	/* another task wants its CPU */
	WFX_FACT_ARRIVAL,	/* one has come since it last entered the guest */
	WFX_FACT_LACKING,	/* a sibling lacks a CPU */
	WFX_FACT_WAITERS,	/* one of those waits */
	WFX_FACT_COMING,	/* one has just been called */
	WFX_FACT_OWED,		/* one sent the SGI that this vCPU was given a CPU for */
	WFX_FACT_HANDOVER,	/* the kernel has that part */
	WFX_FACT_HERE,		/* the sibling that it has called is to have its CPU */
	WFX_FACT_ELSEWHERE,	/* or another */
	WFX_FACT_REFUSED,	/* or none */
	WFX_NR_FACTS
};

/* @rank is the highest among the siblings. @runtime is the CPU time of the vCPU's thread. */
struct wfx_view {
	u64 now, runtime;
	unsigned long facts;
	enum wfx_state state;
	enum wfx_rank rank;
	unsigned int nr_vcpus;
};

#define FACT(name)		BIT(WFX_FACT_##name)
#define wfx_has(view, name)	((view)->facts & FACT(name))
#define wfx_if(cond, name)	((cond) ? FACT(name) : 0)

/*
 * The verbs from WFX_CALL on are carried out at once, and the policy is asked again with
 * their outcome. WFX_YIELD_TO and the calls have the sibling of the highest rank as their target.
 */
enum wfx_verb {
	WFX_RESUME, WFX_SPIN, WFX_YIELD_ANY, WFX_YIELD_TO, WFX_PARK, WFX_PASS, WFX_DEFER,
	WFX_CALL, WFX_CALL_HERE, WFX_CALL_ELSEWHERE, WFX_GIVE_WAY,
};

enum wfx_rule {
	/* For a vCPU that waits */
	WFX_RULE_OVER,
	WFX_RULE_DOZE,
	WFX_RULE_WINDOW,
	WFX_RULE_UNREAD,
	WFX_RULE_CALL,
	WFX_RULE_HAND_OVER,
	WFX_RULE_SPIN,
	WFX_RULE_SLEEP,
	/* For one that works or halts */
	WFX_RULE_WORK,
	WFX_RULE_DEFER,
	WFX_RULE_SHORT_TURN,
	WFX_RULE_HAND_BACK,
	WFX_RULE_STEP_ASIDE,
	WFX_RULE_GIVE_WAY,
	WFX_RULE_WAKE,
	WFX_RULE_SUCCESSOR,
	WFX_NR_RULES
};

/* What came to an end or began with a decision, for statistics and tracing */
enum wfx_news {
	WFX_NO_NEWS, WFX_SPIN_WON, WFX_SPIN_LOST,
	WFX_DEFERRED, WFX_NOT_DEFERRED, WFX_IN_TIME, WFX_OVERRAN,
};

/* @ns is the length of a park or a deferral. @news took @news_ns, and a spin had @window_ns. */
struct wfx_action {
	enum wfx_verb verb;
	enum wfx_rule rule;
	enum wfx_news news;
	u32 ns, window_ns;
	u64 news_ns;
};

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

extern const char *const wfx_state_names[WFX_NR_STATES];
extern const char *const wfx_rank_names[WFX_NR_RANKS];
extern const char *const wfx_fact_names[WFX_NR_FACTS];
extern const char *const wfx_rule_names[WFX_NR_RULES];
extern const char *const wfx_reason_names[WFX_NR_REASONS];

/*
 * A wait lasts over many traps, for as long as its @key stays the same. It began at @start,
 * and its latest trap or sample was @at that time. It is @slow once it has needed a sibling
 * or a sleep, and @spinning while it is inside its window.
 */
struct wfx_wait {
	u64 key, start, at;
	u32 window_ns;
	bool slow, spinning;
};

/*
 * The next sample is @due at that time, or 0 if it has not been planned. Samples have seen
 * @worked_ns of work since the last wait that needed help, and @lead_ns before that one.
 * The last took @cost_ns. A loop that counts is @trusted while its word is seen to change.
 * The next comes early to look @again at what the last could not settle.
 */
struct wfx_timer {
	u64 due;
	u32 worked_ns, lead_ns, cost_ns;
	bool on, trusted, again;
};

/*
 * A turn on a CPU. A vCPU leaves at a safe point from @ending on, unless that is 0, and
 * anywhere at the @deadline. @queued counts slow waits in its kernel since it last left a
 * queue. It tries no call before @call_at, and does not give way before @give_way_at.
 * Overruns of a deferral are repaid once its thread has run for @repaid_at.
 */
struct wfx_turn {
	u64 start, entered_at, ending, deadline, call_at, give_way_at, repaid_at;
	u32 run_ns;
	u8 queued;
	bool deferred;
};

/*
 * Probes have found it at @pc for @still_ms, and with @regs too for @frozen_ms. One began
 * @probed_at that time, unless that is 0. It has taken at least @gap_ns from a park to a WFE.
 */
struct wfx_doze {
	u64 pc, probed_at;
	u32 regs, gap_ns;
	u16 still_ms, frozen_ms;
};

/*
 * Short idles in a row since @start. WFI may go untrapped for @lease_ns, until @lease_until.
 * Wasted leases are made up for by @repaid_at. Its CPU counts as shared until @shared_until.
 */
struct wfx_idle {
	u64 start, lease_until, repaid_at, shared_until;
	u32 lease_ns;
	u8 streak;
	enum wfx_reason fixed;
};

/*
 * All that the policy remembers of a vCPU. @pressure is positive after waits that needed
 * help, and negative after those that did not, of which the last may have been @unread.
 * WFE goes untrapped until @lease_until, unless that is 0.
 */
struct wfx_memory {
	struct wfx_settings set;
	s8 pressure;
	bool unread;
	u64 lease_until;
	struct wfx_wait wait;
	struct wfx_timer timer;
	struct wfx_turn turn;
	struct wfx_doze doze;
	struct wfx_idle idle;
};

/* How to enter the guest. @trap is preset to KVM's choice, and the rest to 0. */
struct wfx_entry {
	enum wfx_reason reason[2];
	bool trap[2], listed[2];
	bool stop_in_kernel, may_poll, quiet, rest;
	u64 exit_at;
};

enum { WFX_WFE, WFX_WFI };

/* wait.c */
void wfx_wait_begin(struct wfx_memory *m, const struct wfx_view *view, u64 key);
void wfx_wait_end(struct wfx_memory *m, const struct wfx_view *view, bool sampled, bool called);
struct wfx_action wfx_decide_wait(struct wfx_memory *m, const struct wfx_view *view);
bool wfx_reads_loops(const struct wfx_memory *m);

/* turn.c */
void wfx_turn_begin(struct wfx_memory *m, u64 now);
struct wfx_action wfx_turn_end(struct wfx_memory *m, const struct wfx_view *view);
struct wfx_action wfx_decide_work(struct wfx_memory *m, const struct wfx_view *view);
struct wfx_action wfx_decide_halt(struct wfx_memory *m, const struct wfx_view *view);

/* The one decision */
static inline struct wfx_action wfx_decide(struct wfx_memory *m, const struct wfx_view *view)
{
	if (view->state == WFX_SPINNING)
		return wfx_decide_wait(m, view);

	return view->state == WFX_HALTED ? wfx_decide_halt(m, view) : wfx_decide_work(m, view);
}

/* timer.c */
u32 wfx_period(const struct wfx_memory *m);
void wfx_timer_restart(struct wfx_memory *m);
void wfx_timer_back_off(struct wfx_memory *m);
void wfx_timer_fired(struct wfx_memory *m, u64 now);

static inline bool wfx_samples(const struct wfx_settings *set, const struct wfx_view *view)
{
	return set->sample_ns && wfx_parks(set) &&
	       (wfx_has(view, CROWDED) || wfx_has(view, LACKING));
}

static inline bool wfx_timer_is_due(const struct wfx_memory *m, u64 now)
{
	return m->timer.due && now >= m->timer.due;
}

/* doze.c */
struct wfx_doze_view {
	u64 pc, now, parked_until;
	u32 regs;
	bool sibling_works;
};

static inline bool wfx_is_drowsy(const struct wfx_doze *d)
{
	return d->frozen_ms >= WFX_FROZEN_MS || d->still_ms >= WFX_STILL_MS;
}

static inline bool wfx_may_doze(const struct wfx_doze *d)
{
	return d->probed_at || wfx_is_drowsy(d);
}

bool wfx_dozes(struct wfx_doze *d, const struct wfx_doze_view *view, unsigned int tick_ms);
void wfx_probe_missed(struct wfx_doze *d, unsigned int tick_ms);

/* idle.c */
void wfx_idle_ended(struct wfx_idle *idle, bool is_short, u64 start, u64 now);

/* entry.c */
void wfx_configure(struct wfx_memory *m, const struct wfx_settings *set);
void wfx_tick(struct wfx_memory *m, unsigned int ms, u64 now);
void wfx_plan_entry(struct wfx_memory *m, const struct wfx_view *view, struct wfx_entry *entry);

/* A sibling has needed a CPU from this vCPU, and probably will again */
static inline void wfx_raise_pressure(struct wfx_memory *m)
{
	m->pressure = WFX_PRESSURE;
	m->lease_until = 0;
}

#endif /* KVM_WFX_POLICY_H */
