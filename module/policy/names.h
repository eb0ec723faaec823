/* SPDX-License-Identifier: GPL-2.0-only */
/* The policy's words: each as the code has it, and as tracepoints and sysfs show it */
#ifndef KVM_WFX_NAMES_H
#define KVM_WFX_NAMES_H

/* A vCPU that has left its CPU in a wait is parked, and one with work to do is preempted */
#define WFX_STATES(X) \
	X(RUNNING, running) X(SPINNING, spinning) X(PARKED, parked) X(PREEMPTED, preempted) \
	X(HALTED, halted)

/* How much a sibling without a CPU needs one. The highest runs next. */
#define WFX_RANKS(X) \
	X(NONE, none) \
	X(WAITER, waiter)	/* its word has not changed */ \
	X(BUSY, busy)		/* it has work, and holds nothing that the caller may wait for */ \
	X(PENDING, pending)	/* it has an interrupt to take */ \
	X(HOLDER, holder)	/* it was preempted where it may hold that */ \
	X(SENDER, sender)	/* its SGI has been answered */ \
	X(TARGET, target)	/* it has yet to answer an SGI of the caller, or of that sender */ \
	X(READY, ready)		/* its word has changed */

#define WFX_FACTS(X) \
	X(WORD, word)		/* it waits for words that have been published */ \
	X(KICK, kick)		/* or for a kick */ \
	X(OVER, over)		/* that has come about */ \
	X(SAMPLED, sampled)	/* a sample has found that wait */ \
	X(POLLS, polls)		/* it waits in a loop whose words are not published */ \
	X(SEEMS, seems)		/* it seems to, but may be working */ \
	X(IDLE, idle)		/* it idles in WFE */ \
	X(IRQ, irq)		/* it has an interrupt to take */ \
	X(DIRECT, direct)	/* it could have one that the host cannot see */ \
	X(USER, user)		/* it is in user mode */ \
	X(SAFE, safe)		/* it is at a safe point */ \
	X(UNLOCKED, unlocked)	/* it has been stopped after a store to a waiter's word */ \
	X(CRITICAL, critical)	/* it masks interrupts, or its preempt count shows a lock */ \
	X(COUNTED, counted)	/* that count can be read */ \
	X(RESCHED, resched)	/* the scheduler wants it off its CPU, but not at once */ \
	X(CROWDED, crowded)	/* another task wants its CPU */ \
	X(ARRIVAL, arrival)	/* one has come since it last entered the guest */ \
	X(LACKING, lacking)	/* a sibling lacks a CPU */ \
	X(WAITERS, waiters)	/* one of those waits */ \
	X(COMING, coming)	/* one has just been called */ \
	X(OWED, owed)		/* one sent the SGI that this vCPU was given a CPU for */ \
	X(HANDOVER, handover)	/* the kernel has that part */ \
	X(HERE, here)		/* the sibling that it has called is to have its CPU */ \
	X(ELSEWHERE, elsewhere)	/* or another */ \
	X(REFUSED, refused)	/* or none */ \
	X(GAVE, gave)		/* it has just given way to another task */

/* Those before WORK are for a vCPU that waits */
#define WFX_RULES(X) \
	X(OVER, over) X(DOZE, doze) X(WINDOW, window) X(UNREAD, unread) X(CALL, call) \
	X(HAND_OVER, hand_over) X(SPIN, spin) X(SLEEP, sleep) X(WORK, work) X(DEFER, defer) \
	X(SHORT_TURN, short_turn) X(HAND_BACK, hand_back) X(STEP_ASIDE, step_aside) \
	X(ROTATE, rotate) X(GIVE_WAY, give_way) X(WAKE, wake) X(SUCCESSOR, successor)

/* Why an instruction traps, or does not */
#define WFX_REASONS(X) \
	X(NEW, new) X(STOCK, stock) X(FORCED, forced) X(ALONE, alone) X(SHARED, shared) \
	X(LONG_IDLE, long_idle) X(SHORT_IDLE, short_idle) X(METERED, metered)

#define WFX_AS_PLAIN(id, name)	WFX_##id,
#define WFX_AS_RANK(id, name)	WFX_RANK_##id,
#define WFX_AS_FACT(id, name)	WFX_FACT_##id,
#define WFX_AS_RULE(id, name)	WFX_RULE_##id,
#define WFX_AS_TEXT(id, name)	#name,

enum wfx_state { WFX_STATES(WFX_AS_PLAIN) };
enum wfx_rank { WFX_RANKS(WFX_AS_RANK) WFX_NR_RANKS };
enum wfx_fact { WFX_FACTS(WFX_AS_FACT) WFX_NR_FACTS };
enum wfx_rule { WFX_RULES(WFX_AS_RULE) };
enum wfx_reason { WFX_REASONS(WFX_AS_PLAIN) WFX_NR_REASONS };

/* The array of a list's texts, for the scope of a function */
#define WFX_NAMES(list)	({ static const char *const names[] = { list(WFX_AS_TEXT) }; names; })

#endif /* KVM_WFX_NAMES_H */
