// SPDX-License-Identifier: GPL-2.0
/* A load that passes a byte round all CPUs through pipes, so that all but one of them idle */
#include <sched.h>

#include "meter.h"
#include "util.h"

static int pipes[CPU_SETSIZE][2], threads;

static void pass_on(int index)
{
	for (char byte = 0;; check(read(pipes[index][0], &byte, 1), "read")) {
		if (!index || byte)
			check(write(pipes[(index + 1) % threads][1], "x", 1), "write");
		if (!index)
			meter_count();
	}
}

int main(void)
{
	threads = nr_cpus();
	for (int i = 0; i < threads; i++)
		check(pipe(pipes[i]), "pipe");
	on_each_cpu(pass_on);
}
