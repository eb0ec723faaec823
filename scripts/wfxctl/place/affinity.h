/* SPDX-License-Identifier: GPL-2.0 */
/* Confining the threads of vCPUs, and the record from which that can be undone */
#ifndef WFXCTL_AFFINITY_H
#define WFXCTL_AFFINITY_H

#include <sys/types.h>

#include "../lib/cpus.h"

#define PLACE_DIR	"/run/kvm-wfx"

/*
 * A thread, which was @born at that time. Its owner has @given it an affinity. In place of
 * that it has its @home, unless that is empty, and is about to have the @next.
 */
struct affinity {
	pid_t tid;
	uint64_t born;
	cpu_set_t given, home, next;
};

struct affinities {
	struct affinity *of;
	size_t count;
};

/* The CPUs that are on line, of a thread's cpuset */
cpu_set_t cpuset_of(pid_t tid);

/*
 * Brings @a up to date. An affinity that is not its home is one that the owner has given since.
 * Returns false if the thread has gone.
 */
bool affinity_check(struct affinity *a, const cpu_set_t *cpuset);

/* Sorts @all for affinity_find() */
void affinities_sort(struct affinities *all);
struct affinity *affinity_find(const struct affinities *all, pid_t tid);

/* The threads that are confined, by the record. The caller frees @all->of. */
void affinities_load(struct affinities *all);

/* Gives each thread its @next, after it has recorded that. Complains if it fails. */
int affinities_apply(struct affinities *all);

/* Gives every thread in the record back what its owner gave it. Likewise. */
int affinities_undo(void);

/* Returns 0 if this process is now the only one that confines threads, or an errno */
int affinities_claim(void);
bool affinities_are_claimed(void);

#endif
