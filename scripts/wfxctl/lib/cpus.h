/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of the host's CPUs, and how busy those are */
#ifndef WFXCTL_CPUS_H
#define WFXCTL_CPUS_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define CPU_DIR		"/sys/devices/system/cpu"

bool is_within(const cpu_set_t *inner, const cpu_set_t *outer);

/* The kernel's lists, such as "0-3,6". The first is for the caller to free. */
char *format_cpus(const cpu_set_t *cpus);
cpu_set_t parse_cpus(const char *text);

/* Such a list in a file of @dir. Returns false, and no CPUs, if that cannot be read. */
bool read_cpus(const char *dir, const char *file, cpu_set_t *cpus);

/* Those that are online, and isolated neither at boot nor by a cpuset */
cpu_set_t balanced_cpus(void);

/* From /proc/stat, in its ticks. The time in guests is part of the total. */
struct cpu_times {
	cpu_set_t online;
	uint64_t idle[CPU_SETSIZE], guest[CPU_SETSIZE], total[CPU_SETSIZE];
};

void read_cpu_times(struct cpu_times *times);

#endif
