// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/perf_event.h>
#include <bpf/libbpf.h>

#include "cpus.h"
#include "exits.h"

#include "exits.skel.h"

/* As perf's default */
#define PERIOD_NS	250000

static struct exits_bpf *program;

/*
 * A guest that spins exits only at the tick, which also ends its turn. These timers, whose
 * descriptors stay open, interrupt it in between. Isolated CPUs are left in peace.
 */
static bool start_timers(void)
{
	struct perf_event_attr timer = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(timer),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
	};
	cpu_set_t cpus = balanced_cpus();

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &cpus) &&
		    syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC) < 0)
			return false;
	}

	return true;
}

void exits_watch(void)
{
	libbpf_set_print(NULL);
	program = exits_bpf__open_and_load();
	if (program && (exits_bpf__attach(program) || !start_timers())) {
		exits_bpf__destroy(program);
		program = NULL;
	}
}

bool exits_are_watched(void)
{
	return program;
}

struct exits exits_of(int tid)
{
	struct exits exits = {};

	if (program)
		bpf_map__lookup_elem(program->maps.threads, &tid, sizeof(tid), &exits,
				     sizeof(exits), 0);

	return exits;
}
