// SPDX-License-Identifier: GPL-2.0
/*
 * The time that a cache line takes from one CPU to another: half a round trip of a counter,
 * between the first CPU and each of the others in turn. Prints the least and the most.
 */
#include <limits.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "util.h"

#define TRIPS	2000

static alignas(256) atomic_long counter;
static alignas(256) pthread_barrier_t turn;
static long least_ns = LONG_MAX, most_ns;
static int cpus;

/* Answers every other value of the counter. The first answer shows that both threads run. */
static long time_trips(long first)
{
	long start = 0;

	for (long n = first; n <= first + 2 * TRIPS + 2; n += 2) {
		while (atomic_load_explicit(&counter, memory_order_relaxed) != n)
			;
		if (n == first + 2)
			start = now_ns();
		atomic_store_explicit(&counter, n + 1, memory_order_relaxed);
	}
	return now_ns() - start;
}

static void take_turns(int index)
{
	for (int other = 1; other < cpus; other++) {
		long first = (other - 1) * (2 * TRIPS + 4L);

		pthread_barrier_wait(&turn);
		if (index == other) {
			time_trips(first + 1);
		} else if (!index) {
			long ns = time_trips(first) / (2 * TRIPS);

			least_ns = MIN(least_ns, ns);
			most_ns = MAX(most_ns, ns);
		}
	}
}

int main(void)
{
	cpus = nr_cpus();
	if (cpus < 2)
		errx(1, "this takes two CPUs");
	pthread_barrier_init(&turn, NULL, cpus);
	on_each_cpu(take_turns);
	printf("nearest_cache_line_ns=%ld farthest_cache_line_ns=%ld\n", least_ns, most_ns);
	return 0;
}
