// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <linux/mempolicy.h>

#include "kvm_util.h"

#include "await.h"
#include "file.h"
#include "thread.h"

#define NEIGHBOUR_WORK_NS	(80 * NSEC_PER_USEC)

static int test_cpu = -1, guest_cpu;

bool wfx_cpus_init(void)
{
	cpu_set_t allowed;

	kvm_sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		if (test_cpu < 0)
			test_cpu = cpu;
		guest_cpu = cpu;
	}

	pin_self_to_cpu(test_cpu);
	return test_cpu != guest_cpu;
}

const char *wfx_cpu_dir(enum wfx_cpu which)
{
	return wfx_format("/sys/devices/system/cpu/cpu%d",
			  which == WFX_TEST_CPU ? test_cpu : guest_cpu);
}

bool wfx_cpus_span_nodes(void)
{
	unsigned int node;

	TEST_ASSERT_EQ(getcpu(NULL, &node), 0);
	return wfx_exists("/sys/devices/system", "node") &&
	       !wfx_exists(wfx_cpu_dir(WFX_GUEST_CPU), wfx_format("node%u", node));
}

static cpu_set_t cpus_of(enum wfx_cpu where)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	if (where & WFX_TEST_CPU)
		CPU_SET(test_cpu, &cpus);
	if (where & WFX_GUEST_CPU)
		CPU_SET(guest_cpu, &cpus);
	return cpus;
}

/* Only the default policy is balanced. */
void wfx_allow_numa_balancing(bool allow)
{
	int mode = allow ? MPOL_DEFAULT : MPOL_LOCAL;

	if (wfx_exists("/proc/sys/kernel", "numa_balancing"))
		TEST_ASSERT(!syscall(__NR_set_mempolicy, mode, NULL, 0), "set_mempolicy() failed");
}

pthread_t wfx_thread_start(enum wfx_cpu where, void *(*fn)(void *), void *arg)
{
	cpu_set_t cpus = cpus_of(where);
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, sizeof(cpus), &cpus);
	kvm_pthread_create(&thread, &attr, fn, arg);
	pthread_attr_destroy(&attr);
	return thread;
}

void wfx_thread_confine(pthread_t thread, enum wfx_cpu where)
{
	cpu_set_t cpus = cpus_of(where);

	TEST_ASSERT_EQ(pthread_setaffinity_np(thread, sizeof(cpus), &cpus), 0);
}

void wfx_thread_make_fifo(pthread_t thread)
{
	struct sched_param param = { .sched_priority = 1 };

	TEST_ASSERT_EQ(pthread_setschedparam(thread, SCHED_FIFO, &param), 0);
}

u64 wfx_thread_cpu_time(pthread_t thread)
{
	struct timespec ran;
	clockid_t clock;

	TEST_ASSERT_EQ(pthread_getcpuclockid(thread, &clock), 0);
	TEST_ASSERT_EQ(clock_gettime(clock, &ran), 0);
	return timespec_to_ns(ran);
}

static void *neighbour_run(void *arg)
{
	struct wfx_neighbour *neighbour = arg;

	while (!READ_ONCE(neighbour->stop)) {
		u64 end = wfx_now() + NEIGHBOUR_WORK_NS;

		while (wfx_now() < end)
			;
		WRITE_ONCE(neighbour->rounds, neighbour->rounds + 1);
		if (neighbour->sleep_us)
			usleep(neighbour->sleep_us);
	}
	return NULL;
}

struct wfx_neighbour *wfx_neighbour_start(unsigned int sleep_us)
{
	struct wfx_neighbour *neighbour = calloc(1, sizeof(*neighbour));

	TEST_ASSERT(neighbour, "Out of memory");
	neighbour->sleep_us = sleep_us;
	neighbour->thread = wfx_thread_start(WFX_GUEST_CPU, neighbour_run, neighbour);
	WFX_AWAIT(READ_ONCE(neighbour->rounds));
	return neighbour;
}

void wfx_neighbour_stop(struct wfx_neighbour *neighbour)
{
	WRITE_ONCE(neighbour->stop, true);
	kvm_pthread_join(neighbour->thread, NULL);
	free(neighbour);
}
