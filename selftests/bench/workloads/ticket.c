// SPDX-License-Identifier: GPL-2.0
/*
 * A ticket lock in user space. A thread on every CPU takes it for an equal part of
 * ROUNDS, and waits with WFE before its load, or with YIELD, ISB or sched_yield().
 */
#include <sched.h>
#include <stdatomic.h>

#include "util.h"

/* Long enough that a thread is seldom preempted without a ticket, which ends the queue. */
#define HOLD_NS	500

static atomic_uint next, owner;
static long rounds_each, start;
static unsigned int threads;

static void (*wait_for)(unsigned int ticket);

static void wait_wfe(unsigned int ticket)
{
	unsigned int seen;

	asm volatile("	sevl\n"
		     "1:	wfe\n"
		     "	ldaxr	%w0, %1\n"
		     "	cmp	%w0, %w2\n"
		     "	b.ne	1b"
		     : "=&r" (seen) : "Q" (owner), "r" (ticket) : "cc", "memory");
}

static void wait_yield(unsigned int ticket)
{
	while (owner != ticket)
		asm volatile("yield");
}

static void wait_isb(unsigned int ticket)
{
	while (owner != ticket)
		asm volatile("isb");
}

static void wait_sched_yield(unsigned int ticket)
{
	while (owner != ticket)
		sched_yield();
}

static void take_turns(int)
{
	for (long i = 0; i < rounds_each; i++) {
		wait_for(next++);
		/* The clock starts with everybody in the queue. */
		if (!start) {
			while (next < threads)
				;
			start = now_ns();
		}
		spin_ns(CLOCK_MONOTONIC, HOLD_NS);
		atomic_store_explicit(&owner, owner + 1, memory_order_release);
	}
}

int main(int argc, char **argv)
{
	const char *how = argc == 3 ? argv[2] : "wfe";

	wait_for = !strcmp(how, "wfe") ? wait_wfe : !strcmp(how, "yield") ? wait_yield :
		   !strcmp(how, "isb") ? wait_isb :
		   !strcmp(how, "sched_yield") ? wait_sched_yield : NULL;
	if (argc < 2 || argc > 3 || !wait_for)
		errx(2, "usage: ROUNDS [wfe|yield|isb|sched_yield]");
	threads = nr_cpus();
	rounds_each = (parse_count(argv[1]) + threads - 1) / threads;

	on_each_cpu(take_turns);
	start = now_ns() - start;
	printf("time_ns=%ld round_ns=%ld\n", start, start / (rounds_each * threads));
	return 0;
}
