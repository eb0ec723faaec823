// SPDX-License-Identifier: GPL-2.0
/* doctor: VMs that cpu.max throttles */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/cgroup.h"
#include "doctor.h"

/* One throttled period in so many is worth a word */
#define RARE	100

static void check_limit(const struct vm *vm, const char *dir)
{
	char *limit = cgroup_read(dir, "cpu.max"), *stat = cgroup_read(dir, "cpu.stat");
	char *path = format("%s/cpu.max", dir), *word = shell_word(path), *end = limit;
	double quota = limit ? strtod(limit, &end) : 0, period = quota ? strtod(end, NULL) : 0;
	uint64_t periods, throttled;

	if (period && find_number(stat, "nr_periods", &periods) &&
	    find_number(stat, "nr_throttled", &throttled) && throttled > periods / RARE)
		give_advice(vm, format("echo max >%s", word),
			    "cpu.max allows %.3g CPUs, and has throttled it in %" PRIu64
			    " of %" PRIu64 " periods; no policy can run a throttled vCPU",
			    quota / period, throttled, periods);

	free(word);
	free(path);
	free(stat);
	free(limit);
}

/* libvirt limits each vCPU, the whole VM, or both */
void check_quota(const struct vm *vm, const struct threads *all)
{
	const struct thread *t;
	size_t nr_seen = 0;
	char **seen = NULL;

	for_each_thread(t, all) {
		uint64_t throttled_ns = 0;
		char *dir = t->vm == vm ? cpu_cgroup_of(t->tid, &throttled_ns) : NULL;

		for (bool more = dir && throttled_ns; more; more = cgroup_up(dir)) {
			size_t i = 0;

			while (i < nr_seen && strcmp(seen[i], dir))
				i++;
			if (i < nr_seen)
				break;

			seen = grow(seen, &nr_seen, sizeof(*seen));
			seen[i] = must(strdup(dir));
			check_limit(vm, dir);
		}
		free(dir);
	}

	while (nr_seen)
		free(seen[--nr_seen]);
	free(seen);
}
