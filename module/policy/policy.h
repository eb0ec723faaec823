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
#include "loop.h"
#include "names.h"

enum wfx_trap_mode { WFX_TRAP_STOCK, WFX_TRAP_AUTO, WFX_TRAP_ALWAYS, WFX_TRAP_NEVER };
enum wfx_yield { WFX_BY_STOCK, WFX_BY_PENDING, WFX_BY_IPI, WFX_BY_WAITER, WFX_BY_NONE };

/* The knobs that decisions depend on, in which a negative time is "auto" */
struct wfx_settings {
	enum wfx_trap_mode wfe, wfi;
	enum wfx_yield yield;
	int spin_ns;
	u32 park_ns, defer_ns;
	int sample_ns;
};

static inline bool wfx_parks(const struct wfx_settings *set)
{
	return set->yield == WFX_BY_WAITER && set->park_ns;
}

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
	WFX_RESUME, WFX_SPIN, WFX_YIELD_ANY, WFX_PARK, WFX_PASS, WFX_DEFER, WFX_YIELD_TO,
	WFX_CALL, WFX_CALL_HERE, WFX_CALL_ELSEWHERE, WFX_GIVE_WAY,
};

/* What came to an end or began with a decision, for statistics and tracing */
enum wfx_news {
	WFX_NO_NEWS, WFX_SPIN_WON, WFX_SPIN_LOST,
	WFX_DEFERRED, WFX_NOT_DEFERRED, WFX_IN_TIME, WFX_OVERRAN,
};

/* @ns is the length of a park or a deferral. @news took @news_ns. */
struct wfx_action {
	enum wfx_verb verb;
	enum wfx_rule rule;
	enum wfx_news news;
	u32 ns;
	u64 news_ns;
};

/*
 * A wait lasts over many traps, for as long as its @key stays the same. It began at @start,
 * and its latest trap or sample was @at that time, with @facts. It is @slow once it has needed
 * a sibling or a sleep, and @spinning while it is inside its window.
 */
struct wfx_wait {
	u64 key, start, at;
	unsigned long facts;
	bool slow, spinning;
};

/* A halt is a wait with this key. These facts are found once for a trap or a sample. */
#define WFX_HALT_KEY	2
#define WFX_WAIT_FACTS	(FACT(WORD) | FACT(KICK) | FACT(IDLE) | FACT(SAMPLED) | FACT(DIRECT) | \
			 FACT(OVER))

static inline bool wfx_is_unread(const struct wfx_wait *w)
{
	return !wfx_has(w, WORD) && !wfx_has(w, KICK);
}

/*
 * The next sample is @due at that time, or 0 if it has not been planned. Samples have seen
 * @worked_ns of work since the last wait that needed help, and @lead_ns before that one.
 * The last took @cost_ns. A loop that counts is @trusted once the @digest of its words has
 * changed. After a short turn, the next comes early to look @again.
 */
struct wfx_timer {
	u64 due;
	u32 worked_ns, lead_ns, cost_ns, digest;
	bool on, trusted, again;
};

/*
 * A turn on a CPU, whose end is @deferred once, from @ending on. A vCPU leaves anywhere at
 * the @deadline. @queued counts slow waits in its kernel since it last left a
 * queue. It tries no call before @call_at. Its slice, of @slice_ns, ends at @slice_end, and it
 * then @owes its CPU to a sibling. Its waits are at a barrier until @barrier_until.
 * Overruns of a deferral are repaid once its thread has run for @repaid_at.
 */
struct wfx_turn {
	u64 ending, deadline, call_at, slice_end, barrier_until, repaid_at;
	u32 slice_ns;
	u8 queued;
	bool deferred, owes;
};

/*
 * Probes have found it at @pc for @still_ms, and with @regs too for @frozen_ms. One began
 * @probed_at that time, unless that is 0. It has taken at least @gap_ns from a park to a WFE,
 * and its last park ran out @woke_at that time, if it has not exited since.
 */
struct wfx_doze {
	u64 pc, probed_at, woke_at;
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
 * help, and negative after those that did not. WFE goes untrapped until @lease_until, or 0.
 */
struct wfx_memory {
	struct wfx_settings set;
	s8 pressure;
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
	bool stop_in_kernel, may_poll, quiet, quiet_halts, rest;
	u64 exit_at;
};

enum { WFX_WFE, WFX_WFI };

/* wait.c */
static inline u32 wfx_window(const struct wfx_memory *m)
{
	return m->set.spin_ns < 0 ? WFX_SWITCH_NS : m->set.spin_ns;
}

void wfx_wait_begin(struct wfx_memory *m, const struct wfx_view *view, u64 key);
bool wfx_wait_end(struct wfx_memory *m, const struct wfx_view *view, bool called);
struct wfx_action wfx_decide_wait(struct wfx_memory *m, const struct wfx_view *view);
bool wfx_reads_loops(const struct wfx_memory *m);

/* turn.c */
void wfx_turn_begin(struct wfx_memory *m);
void wfx_plan_slice(struct wfx_turn *t, u64 now, u32 most_ns);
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
void wfx_timer_next(struct wfx_memory *m, bool waited);
void wfx_timer_fired(struct wfx_memory *m, u64 now);
bool wfx_samples(const struct wfx_memory *m, const struct wfx_view *view);
unsigned long wfx_judge(struct wfx_memory *m, const struct wfx_loop *loop, bool same_frame);

/* doze.c */
struct wfx_doze_view {
	u64 pc, now;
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
