// SPDX-License-Identifier: GPL-2.0
/*
 * A load on a ticket lock in user space. A thread on every CPU takes it, and waits with WFE
 * before its load, or with ISB or sched_yield(). With "timed", its waits are metered too.
 */
#include <sched.h>

#include "meter.h"
#include "util.h"

/* Long enough that a thread is seldom preempted without a ticket, which ends the queue. */
#define HOLD_INSNS	1000

static atomic_uint next, owner;
static int timed;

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
	for (;; meter_count()) {
		long start = timed ? now_ns() : 0;

		wait_for(next++);
		work(HOLD_INSNS);
		atomic_store_explicit(&owner, owner + 1, memory_order_release);
		if (timed)
			meter_latency(start);
	}
}

int main(int argc, char **argv)
{
	const char *how = argc >= 2 ? argv[1] : "";

	timed = argc == 3 && !strcmp(argv[2], "timed");
	wait_for = !strcmp(how, "wfe") ? wait_wfe :
		   !strcmp(how, "isb") ? wait_isb :
		   !strcmp(how, "sched_yield") ? wait_sched_yield : NULL;
	if (!wait_for || argc > 2 + timed)
		errx(2, "usage: wfe|isb|sched_yield [timed]");
	on_each_cpu(take_turns);
}
