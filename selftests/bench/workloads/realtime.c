// SPDX-License-Identifier: GPL-2.0
/* Puts a thread under SCHED_FIFO. The rig's busybox has no chrt. */
#include "util.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: THREAD_ID");
	make_realtime(parse_count(argv[1]));
	return 0;
}
