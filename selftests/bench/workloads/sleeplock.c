// SPDX-License-Identifier: GPL-2.0
/*
 * One hot sleeping lock: a thread on every CPU makes an equal part of CALLS
 * system calls on the same file in memory, each of which copies a page.
 *
 * mutex: read(), which holds the mutex of the shared file position.
 * rwsem: pwrite(), which holds the inode's rwsem for writing.
 */
#include <fcntl.h>

#include "util.h"

#define SIZE	4096

static long calls_each;
static int file;

static void call_read(int)
{
	char page[SIZE];

	for (long i = 0; i < calls_each; i++)
		check(read(file, page, SIZE), "read");
}

static void call_pwrite(int)
{
	char page[SIZE] = {};

	for (long i = 0; i < calls_each; i++)
		check(pwrite(file, page, SIZE, 0), "pwrite");
}

int main(int argc, char **argv)
{
	long ns;

	if (argc != 3 || (strcmp(argv[1], "mutex") && strcmp(argv[1], "rwsem")))
		errx(2, "usage: mutex|rwsem CALLS");
	calls_each = (parse_count(argv[2]) + nr_cpus() - 1) / nr_cpus();

	/* Only a file that was opened by name locks its position. */
	file = check(open("/tmp", O_TMPFILE | O_RDWR, 0600), "/tmp");
	check(ftruncate(file, calls_each * nr_cpus() * SIZE), "ftruncate");

	ns = on_each_cpu(strcmp(argv[1], "mutex") ? call_pwrite : call_read);
	printf("time_ns=%ld call_ns=%ld\n", ns, ns / (calls_each * nr_cpus()));
	return 0;
}
