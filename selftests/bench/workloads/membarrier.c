// SPDX-License-Identifier: GPL-2.0
/*
 * Synchronous IPIs: one thread makes CALLS expedited membarrier() calls while a
 * thread on every other CPU is busy in user mode.
 */
#include <linux/membarrier.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "util.h"

static long calls, elapsed;
static atomic_int absent, done;

static void membarrier(int cmd)
{
	check(syscall(SYS_membarrier, cmd, 0, 0), "membarrier");
}

static void send_or_spin(int index)
{
	long start;

	absent--;
	if (index) {
		/* A bare loop would be a wait, which the host can find. */
		for (long work = index; !atomic_load_explicit(&done, memory_order_relaxed);)
			asm volatile("mul %0, %0, %0" : "+r" (work));
		return;
	}

	while (absent)
		;
	start_patience();
	start = now_ns();
	for (long i = 0; i < calls; i++)
		membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
	elapsed = now_ns() - start;
	done = 1;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: CALLS");
	calls = parse_count(argv[1]);
	absent = nr_cpus();
	if (absent < 2)
		errx(1, "needs two CPUs or more");

	membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
	on_each_cpu(send_or_spin);
	printf("time_ns=%ld call_ns=%ld\n", elapsed, elapsed / calls);
	return 0;
}
