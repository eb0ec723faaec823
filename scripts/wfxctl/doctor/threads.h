/* SPDX-License-Identifier: GPL-2.0 */
/* Where and how the threads of vCPUs are scheduled */
#ifndef WFXCTL_THREADS_H
#define WFXCTL_THREADS_H

#include "../lib/cpus.h"
#include "../lib/traps.h"
#include "../lib/vm.h"

struct thread {
	const struct vm *vm;
	unsigned int index;
	pid_t tid;
	cpu_set_t cpus;
	bool fifo;
};

struct threads {
	struct thread *thread;
	size_t count;
};

#define for_each_thread(t, all)	for (size_t t##_i = 0; ((t) = threads_at(all, t##_i)); t##_i++)

static inline const struct thread *threads_at(const struct threads *all, size_t index)
{
	return index < all->count ? &all->thread[index] : NULL;
}

/* Adds those of @vm that have run, if it can see them. The caller frees @all->thread. */
void threads_add(struct threads *all, const struct vm *vm);

/* "CPU 1" or "CPUs 0-3,6", for the caller to free */
char *describe_cpus(const cpu_set_t *cpus);

#endif
