// SPDX-License-Identifier: GPL-2.0
/* doctor: VMs that cpu.max throttles */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../lib/cgroup.h"
#include "doctor.h"

/* A limit is a fault if it holds back so many CPUs over one second, as for the alert */
#define TOO_MANY_CPUS	0.25

/* A cgroup with a cpu.max that has throttled at some time */
struct limit {
	const struct vm *vm;
	char *dir;
	double cpus;
	uint64_t throttled_us;
};

struct limits {
	struct limit *limit;
	size_t count;
};

static uint64_t throttled_us(const char *dir)
{
	char *stat = read_text_in(dir, "cpu.stat");
	uint64_t us = 0;

	find_number(stat, "throttled_usec", &us);
	free(stat);

	return us;
}

static void add_limit(struct limits *all, const struct vm *vm, const char *dir)
{
	double quota = cgroup_quota(dir);
	uint64_t us = quota ? throttled_us(dir) : 0;

	/* A VM's threads come one after another */
	for (size_t i = all->count; us && i-- && all->limit[i].vm == vm;) {
		if (!strcmp(all->limit[i].dir, dir))
			return;
	}

	if (us) {
		all->limit = grow(all->limit, &all->count, sizeof(*all->limit));
		all->limit[all->count - 1] =
			(struct limit){ vm, must(strdup(dir)), quota, us };
	}
}

static void check_limit(const struct limit *limit)
{
	double held_back = growth(limit->throttled_us, throttled_us(limit->dir)) / 1e6;
	char *path = format("%s/cpu.max", limit->dir), *word = shell_word(path);

	if (held_back > TOO_MANY_CPUS)
		give_advice(limit->vm, format("echo max >%s", word),
			    "cpu.max allows %.3g CPUs, and is holding back %.2g more; no policy can run a throttled vCPU",
			    limit->cpus, held_back);
	free(word);
	free(path);
}

/* libvirt limits each vCPU, the whole VM, or both */
void check_quotas(const struct threads *all)
{
	struct limits limits = {};
	const struct thread *t;

	for_each_thread(t, all) {
		uint64_t throttled_ns = 0;
		char *dir = cpu_cgroup_of(t->tid, &throttled_ns);

		for (bool more = dir && throttled_ns; more; more = cgroup_up(dir))
			add_limit(&limits, t->vm, dir);
		free(dir);
	}

	if (limits.count)
		sleep(1);
	for (size_t i = 0; i < limits.count; i++) {
		check_limit(&limits.limit[i]);
		free(limits.limit[i].dir);
	}
	free(limits.limit);
}
