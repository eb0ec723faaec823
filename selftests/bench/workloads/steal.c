// SPDX-License-Identifier: GPL-2.0
/* The steal time of all CPUs over RUN_MS, in percent of one CPU. */
#include "util.h"

static long steal_ns(void)
{
	FILE *stat = fopen("/proc/stat", "r");
	long ticks;

	if (!stat)
		err(1, "/proc/stat");
	if (fscanf(stat, "cpu %*s %*s %*s %*s %*s %*s %*s %ld", &ticks) != 1)
		errx(1, "/proc/stat has no steal time");
	fclose(stat);
	return ticks * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

int main(int argc, char **argv)
{
	long duration, start, steal;

	if (argc != 2)
		errx(2, "usage: RUN_MS");
	duration = parse_count(argv[1]) * NSEC_PER_MSEC;
	become_realtime();

	steal = steal_ns();
	start = now_ns();
	sleep_ns(duration);
	steal = steal_ns() - steal;
	printf("steal_pct=%.2f\n", 100.0 * steal / (now_ns() - start));
	return 0;
}
