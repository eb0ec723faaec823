/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waiting for conditions. The deadline only turns a hang into a failure: it is
 * long enough for an emulator on a busy machine, and no measure of speed.
 */
#ifndef WFX_AWAIT_H
#define WFX_AWAIT_H

#include <time.h>
#include <linux/compiler.h>
#include <linux/time64.h>

#include "test_util.h"

#define WFX_DEADLINE_NS	(30ULL * NSEC_PER_SEC)
#define WFX_POLL_US	3000

static inline u64 wfx_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return timespec_to_ns(now);
}

#define WFX_AWAIT(cond)								\
do {										\
	u64 __deadline = wfx_now() + WFX_DEADLINE_NS;				\
										\
	while (!(cond)) {							\
		TEST_ASSERT(wfx_now() < __deadline, "Never true: %s", #cond);	\
		usleep(WFX_POLL_US);						\
	}									\
} while (0)

/* Waits for a counter in memory that another thread or a guest increments. */
static inline void wfx_await_more(const u64 *counter, u64 more)
{
	u64 goal = READ_ONCE(*counter) + more;

	WFX_AWAIT(READ_ONCE(*counter) >= goal);
}

#endif
