// SPDX-License-Identifier: GPL-2.0
/*
 * One busy address space: a thread on every CPU takes an equal part of ROUNDS.
 * In each it maps a few pages, writes to them and unmaps them.
 */
#include <sys/mman.h>

#include "util.h"

#define PAGES	4

static long rounds_each;

static void map_and_unmap(int)
{
	long page = sysconf(_SC_PAGESIZE);

	for (long i = 0; i < rounds_each; i++) {
		char *start = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (start == MAP_FAILED)
			err(1, "mmap");
		for (int n = 0; n < PAGES; n++)
			start[n * page] = 1;
		check(munmap(start, PAGES * page), "munmap");
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: ROUNDS");
	rounds_each = (parse_count(argv[1]) + nr_cpus() - 1) / nr_cpus();

	printf("time_ns=%ld\n", on_each_cpu(map_and_unmap));
	return 0;
}
