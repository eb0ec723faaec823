// SPDX-License-Identifier: GPL-2.0
/*
 * A ticket lock in user space, whose wait is not the sequence that Linux uses. A
 * thread on every CPU takes it for an equal part of ROUNDS.
 */
#include <stdatomic.h>

#include "util.h"

/* Long enough that a thread is seldom preempted without a ticket, which ends the queue. */
#define HOLD_NS	500

static atomic_uint next, owner;
static long rounds_each, start;
static unsigned int threads;

static void lock(void)
{
	unsigned int ticket = next++, seen;

	asm volatile("	sevl\n"
		     "1:	wfe\n"
		     "	ldaxr	%w0, %1\n"
		     "	cmp	%w0, %w2\n"
		     "	b.ne	1b"
		     : "=&r" (seen) : "Q" (owner), "r" (ticket) : "cc", "memory");
}

static void take_turns(int)
{
	for (long i = 0; i < rounds_each; i++) {
		lock();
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
	if (argc != 2)
		errx(2, "usage: ROUNDS");
	threads = nr_cpus();
	rounds_each = (parse_count(argv[1]) + threads - 1) / threads;

	on_each_cpu(take_turns);
	printf("round_ns=%ld\n", (now_ns() - start) / (rounds_each * threads));
	return 0;
}
