/* SPDX-License-Identifier: GPL-2.0 */
/* The host's CPUs and cgroups, as an assignment needs them */
#ifndef WFXCTL_MACHINE_H
#define WFXCTL_MACHINE_H

#include "assign.h"

struct machine {
	/* On line, and not isolated */
	cpu_set_t usable;
	/* As read at @at_ns, since when VMs have run for @vms_ns */
	struct cpu_times times;
	uint64_t at_ns, vms_ns;
	/* A tree of the cgroups' directories that have been seen, for tsearch() */
	void *dirs;
};

/* Reads @host's CPUs, and empties its groups. */
void machine_read(struct machine *m, struct host *host);
/* The part of that which sets what is free of each CPU */
void machine_subtract_load(struct machine *m, struct host *host);
void machine_free(struct machine *m);

/* A cgroup is one of @host's groups, or else belongs to its parent's */
struct cgroup {
	char *dir;
	size_t group;
	cpu_set_t cpuset;
};

const struct cgroup *machine_cgroup(struct machine *m, struct host *host, pid_t tid);

#endif
