// SPDX-License-Identifier: GPL-2.0
/*
 * One hot spinlock: a thread on every CPU makes an equal part of CALLS short
 * system calls, all of which take the same lock in the kernel. getrlimit()
 * takes the group leader's task lock with interrupts on; sigpending() takes the
 * signal lock with interrupts off; dup() and close() each take the lock of the
 * table of files.
 */
#include <signal.h>
#include <sys/resource.h>

#include "util.h"

static long calls_each;

static void call_getrlimit(int)
{
	struct rlimit limit;

	for (long i = 0; i < calls_each; i++)
		getrlimit(RLIMIT_CORE, &limit);
}

static void call_sigpending(int)
{
	sigset_t set;

	for (long i = 0; i < calls_each; i++)
		sigpending(&set);
}

static void call_dup(int)
{
	for (long i = 0; i < calls_each; i++)
		close(check(dup(STDIN_FILENO), "dup"));
}

int main(int argc, char **argv)
{
	void (*call)(int index);
	long ns;

	if (argc == 3 && !strcmp(argv[1], "getrlimit"))
		call = call_getrlimit;
	else if (argc == 3 && !strcmp(argv[1], "sigpending"))
		call = call_sigpending;
	else if (argc == 3 && !strcmp(argv[1], "dup"))
		call = call_dup;
	else
		errx(2, "usage: getrlimit|sigpending|dup CALLS");
	calls_each = (parse_count(argv[2]) + nr_cpus() - 1) / nr_cpus();

	ns = on_each_cpu(call);
	printf("time_ns=%ld call_ns=%ld\n", ns, ns / (calls_each * nr_cpus()));
	return 0;
}
