/* SPDX-License-Identifier: GPL-2.0 */
/* Threads on the two host CPUs that the tests use, and neighbours that compete for one. */
#ifndef WFX_THREAD_H
#define WFX_THREAD_H

#include <pthread.h>
#include <linux/types.h>

enum wfx_cpu {
	WFX_TEST_CPU	= 1,	/* where the test itself runs */
	WFX_GUEST_CPU	= 2,	/* holds only what the test puts there */
	WFX_BOTH_CPUS	= WFX_TEST_CPU | WFX_GUEST_CPU,
};

/* Picks the CPUs and moves the caller to WFX_TEST_CPU; false if there are not two. */
bool wfx_cpus_init(void);

/* The sysfs directory of one of the two, and whether they are in different NUMA nodes. */
const char *wfx_cpu_dir(enum wfx_cpu which);
bool wfx_cpus_span_nodes(void);

/* NUMA balancing unmaps pages, and then the host cannot read a wait. New threads inherit this. */
void wfx_allow_numa_balancing(bool allow);

pthread_t wfx_thread_start(enum wfx_cpu where, void *(*fn)(void *), void *arg);
void wfx_thread_confine(pthread_t thread, enum wfx_cpu where);
void wfx_thread_make_fifo(pthread_t thread);
u64 wfx_thread_cpu_time(pthread_t thread);

/* A host thread on WFX_GUEST_CPU that works, then sleeps. A hog never sleeps. */
struct wfx_neighbour {
	pthread_t thread;
	unsigned int sleep_us;
	u64 rounds;
	bool stop;
};

struct wfx_neighbour *wfx_neighbour_start(unsigned int sleep_us);
void wfx_neighbour_stop(struct wfx_neighbour *neighbour);

static inline struct wfx_neighbour *wfx_hog_start(void)
{
	return wfx_neighbour_start(0);
}

#endif
