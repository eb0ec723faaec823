// SPDX-License-Identifier: GPL-2.0
/*
 * Wake-ups between threads on two CPUs, COUNT times after a tenth as many that
 * do not count.
 *
 * pipe: the round trip of a word through two pipes; both CPUs go idle.
 * ipi:  the time from a write to its reader running, on a CPU that has been
 *       idle for about IDLE_NS; the writer's CPU stays busy.
 */
#include <stdatomic.h>

#include "util.h"

#define IDLE_NS	(100 * NSEC_PER_USEC)

static int there[2], back[2];
static atomic_long received;
static long count, total;

static void send_time(int *pipe, long time)
{
	check(write(pipe[1], &time, sizeof(time)), "write");
}

static void receive_time(int *pipe, long round)
{
	long time;

	check(read(pipe[0], &time, sizeof(time)), "read");
	if (round >= 0)
		total += now_ns() - time;
}

static void round_trips(int index)
{
	for (long i = -count / 10; i < count; i++) {
		long time;

		if (index) {
			check(read(there[0], &time, sizeof(time)), "read");
			send_time(back, time);
		} else {
			send_time(there, now_ns());
			receive_time(back, i);
		}
	}
}

static void one_way(int index)
{
	for (long i = -count / 10, sent = 0; i < count; i++) {
		if (index) {
			receive_time(there, i);
			received++;
		} else {
			spin_ns(CLOCK_MONOTONIC, IDLE_NS);
			send_time(there, now_ns());
			for (sent++; received < sent;)
				;
		}
	}
}

int main(int argc, char **argv)
{
	if (argc != 3 || (strcmp(argv[1], "pipe") && strcmp(argv[1], "ipi")))
		errx(2, "usage: pipe|ipi COUNT");
	count = parse_count(argv[2]);
	if (nr_cpus() != 2)
		errx(1, "needs exactly two CPUs, not %d", nr_cpus());
	check(pipe(there), "pipe");
	check(pipe(back), "pipe");

	on_each_cpu(strcmp(argv[1], "pipe") ? one_way : round_trips);
	printf("latency_ns=%ld\n", total / count);
	return 0;
}
