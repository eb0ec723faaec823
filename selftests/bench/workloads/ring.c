// SPDX-License-Identifier: GPL-2.0
/*
 * A load on rings with a single producer. A thread on every CPU takes items from one ring, works
 * on them and puts them into the next, in a circle. It spins while a ring is empty or full.
 */
#include "meter.h"
#include "util.h"

#define SLOTS		256
#define ITEM_INSNS	1000

/* The items themselves would change no wait */
static struct ring {
	alignas(128) atomic_uint head;
	alignas(128) atomic_uint tail;
} *rings;

static int threads;

static void pass_on(int index)
{
	struct ring *from = &rings[index], *to = &rings[(index + 1) % threads];

	for (;; meter_count()) {
		while (from->head == from->tail)
			;
		from->tail++;
		work(ITEM_INSNS);
		while (to->head - to->tail == SLOTS)
			;
		to->head++;
	}
}

int main(void)
{
	threads = nr_cpus();
	rings = aligned_alloc(alignof(struct ring), threads * sizeof(*rings));
	if (!rings)
		err(1, "rings");
	for (int i = 0; i < threads; i++)
		rings[i] = (struct ring){ .head = SLOTS / 2 };

	on_each_cpu(pass_on);
}
