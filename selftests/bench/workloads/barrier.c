// SPDX-License-Identifier: GPL-2.0
/*
 * An OpenMP program, with libgomp's default wait policy. In each of ROUNDS, the
 * threads share STEPS of arithmetic and then meet at a barrier.
 */
#include "util.h"

int main(int argc, char **argv)
{
	long rounds, steps, start = 0;

	if (argc != 3)
		errx(2, "usage: ROUNDS STEPS");
	rounds = parse_count(argv[1]);
	steps = parse_count(argv[2]);

#pragma omp parallel
	{
#pragma omp barrier
#pragma omp single
		{
			start_patience();
			start = now_ns();
		}

		for (long round = 0; round < rounds; round++) {
#pragma omp for
			for (long i = 0; i < steps; i++)
				asm volatile("" : : "r" (i * i));
		}
#pragma omp master
		start = now_ns() - start;
	}

	printf("time_ns=%ld round_ns=%ld\n", start, start / rounds);
	return 0;
}
