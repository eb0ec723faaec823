// SPDX-License-Identifier: GPL-2.0
/*
 * A load on a barrier with a time-out. In each round a thread on every CPU does its part of
 * 100,000 instructions, and then spins for the others. After the time-out it naps instead.
 */
#include "meter.h"
#include "util.h"

#define TIME_OUT_NS	(200 * NSEC_PER_MSEC)

static atomic_int arrived;
static atomic_uint rounds;
static int threads;

static void meet(void)
{
	unsigned int round = rounds;
	long deadline = now_ns() + TIME_OUT_NS;

	if (++arrived == threads) {
		arrived = 0;
		rounds++;
		meter_count();
	}

	while (rounds == round) {
		if (now_ns() > deadline)
			sleep_ns(NSEC_PER_MSEC);
	}
}

static void take_part(int)
{
	for (;; meet())
		work(100000 / threads);
}

int main(void)
{
	threads = nr_cpus();
	on_each_cpu(take_part);
}
