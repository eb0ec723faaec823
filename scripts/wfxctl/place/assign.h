/* SPDX-License-Identifier: GPL-2.0 */
/* Shares and homes. These functions see only their argument. */
#ifndef WFXCTL_ASSIGN_H
#define WFXCTL_ASSIGN_H

#include <stddef.h>

#include "../lib/cpus.h"

/* Amounts of CPU time are in these units, of the host's average CPU */
#define ONE_CPU		1024
#define UNLIMITED	(CPU_SETSIZE * ONE_CPU)
/* A thread competes as a cgroup of this cpu.weight does */
#define THREAD_WEIGHT	100

/* @free is what the host's other load leaves. @cache and @node are each named by a CPU in it. */
struct cpu {
	unsigned int capacity, free;
	int cache, node;
};

/* A cgroup. The first is the root, and each other comes after its parent. */
struct group {
	size_t parent;
	unsigned int weight, limit;
};

struct part {
	int cpu;
	unsigned int amount;
};

/*
 * The threads of one VM that are @allowed on the same CPUs. They could use @demand, and never
 * more than @limit, and have just @got so much and @missed so much more. One that @stays is
 * never confined.
 */
struct tenant {
	size_t group;
	unsigned int threads, demand, limit, got, missed;
	cpu_set_t allowed;
	bool stays, is_realtime;

	/* The results. @home is empty for a tenant that is not confined. */
	unsigned int share;
	bool is_short;
	cpu_set_t home;
	/* These and @home are also where the next assignment starts */
	unsigned int behind_us, protected_us;
	struct part *part;
	size_t nr_parts;
};

/* A CPU that is off line or isolated has no capacity, and is in nobody's allowed set */
struct host {
	struct cpu cpu[CPU_SETSIZE];
	int nr_cpus;
	struct group *group;
	size_t nr_groups;
	struct tenant *tenant;
	size_t nr_tenants;
	/* Since the last assignment */
	unsigned int elapsed_us;
};

/* shares.c: sets each tenant's @share and @is_short */
void assign_shares(struct host *host);

/* The tenants by their number of allowed CPUs, then by the set; for the caller to free */
struct tenant **tenants_by_freedom(const struct host *host);

/* homes.c: sets all the results */
void assign_homes(struct host *host);

#endif
