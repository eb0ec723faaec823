// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "../lib/sample.h"
#include "../lib/util.h"
#include "../place/affinity.h"
#include "threads.h"

/* A home is not the operator's pinning */
static void leave_home(struct thread *t)
{
	static struct affinities homes;
	static bool loaded;
	const struct affinity *a;

	if (!loaded)
		affinities_load(&homes);
	loaded = true;

	a = affinity_find(&homes, t->tid);
	if (a && is_within(&t->cpus, &a->home)) {
		t->cpus = cpuset_of(t->tid);
		CPU_AND(&t->cpus, &t->cpus, &a->given);
	}
}

void threads_add(struct threads *all, const struct vm *vm)
{
	struct vm_sample s = { .vm = vm };

	if (!sees_host_pids() || read_vcpus(&s))
		return;

	for (size_t i = 0; i < s.nr_vcpus; i++) {
		struct thread t = { .vm = vm, .index = i, .tid = s.vcpu[i].tid };

		if (!t.tid || sched_getaffinity(t.tid, sizeof(t.cpus), &t.cpus))
			continue;

		leave_home(&t);
		t.fifo = (sched_getscheduler(t.tid) & ~SCHED_RESET_ON_FORK) == SCHED_FIFO;
		all->thread = grow(all->thread, &all->count, sizeof(t));
		all->thread[all->count - 1] = t;
	}
	free(s.vcpu);
}

char *describe_cpus(const cpu_set_t *cpus)
{
	char *list = format_cpus(cpus);
	char *text = format("CPU%s %s", CPU_COUNT(cpus) > 1 ? "s" : "", list);

	free(list);

	return text;
}
