// SPDX-License-Identifier: GPL-2.0
/*
 * A timer loop: a thread on every CPU sleeps SLEEP_US at a time for RUN_MS.
 * Prints by how much the wake-ups were late, on average and at worst.
 */
#include <sched.h>
#include <sys/prctl.h>

#include "util.h"

struct lateness {
	long count, sum, max;
};

static struct lateness lateness[CPU_SETSIZE];
static long period, duration;

static void sleep_loop(int index)
{
	long before = now_ns(), end = before + duration;
	struct lateness l = {};

	do {
		long late;

		sleep_ns(period);
		late = now_ns() - before - period;
		before += period + late;
		l.count++;
		l.sum += late;
		l.max = late > l.max ? late : l.max;
	} while (before < end);
	lateness[index] = l;
}

int main(int argc, char **argv)
{
	struct lateness all = {};

	if (argc != 4 || (strcmp(argv[1], "fair") && strcmp(argv[1], "realtime")))
		errx(2, "usage: fair|realtime SLEEP_US RUN_MS");
	period = parse_count(argv[2]) * NSEC_PER_USEC;
	duration = parse_count(argv[3]) * NSEC_PER_MSEC;
	check(prctl(PR_SET_TIMERSLACK, 1), "PR_SET_TIMERSLACK");
	if (!strcmp(argv[1], "realtime"))
		become_realtime();

	on_each_cpu(sleep_loop);
	for (struct lateness *l = lateness; l < lateness + CPU_SETSIZE && l->count; l++) {
		all.count += l->count;
		all.sum += l->sum;
		all.max = l->max > all.max ? l->max : all.max;
	}
	printf("latency_ns=%ld stall_ns=%ld\n", all.sum / all.count, all.max);
	return 0;
}
