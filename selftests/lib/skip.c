// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "test_util.h"

#include "skip.h"

char *wfx_skip_reason;

static void leave(int signal)
{
	_exit(KSFT_SKIP);
}

/* The main thread leaves between two system calls: tracefs warns if it is killed in a mkdir(). */
void wfx_skip(const char *reason)
{
	sprintf(wfx_skip_reason, "%.100s", reason);
	signal(SIGUSR2, leave);
	tgkill(getpid(), getpid(), SIGUSR2);
	for (;;)
		pause();
}
