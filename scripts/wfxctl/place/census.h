/* SPDX-License-Identifier: GPL-2.0 */
/* All VMs of the host as tenants, and what they ask of its CPUs */
#ifndef WFXCTL_CENSUS_H
#define WFXCTL_CENSUS_H

#include <time.h>

#include "../lib/sample.h"
#include "affinity.h"
#include "machine.h"

#define NO_TENANT	SIZE_MAX

/* A VM as it was last measured, with the tenant of each vCPU. It has lately @got so much. */
struct member {
	struct vm_sample last;
	size_t *tenant_of, first_tenant, nr_tenants;
	clockid_t clock;
	uint64_t at_ns;
	unsigned int threads, vms_in_process, got;
};

/* A tenant's first thread, and when its demand was last at its peak */
struct history {
	pid_t tid;
	uint64_t peak_at_ns, waited_ns;
};

/* @member goes with @vms, and @history with @host's tenants */
struct census {
	/* The VMs that may be given homes, as vms_find() takes them; with none, all */
	char **which;
	int nr_which;
	/* This process confines threads. Any other learns of homes from the record. */
	bool confines;

	struct vms vms;
	struct member *member;
	struct history *history;
	struct affinities threads;
	struct machine machine;
	struct host host;
};

/* Finds the VMs, their threads, their cgroups and the CPUs again. Complains if it fails. */
int census_take(struct census *c);

/* Sets each tenant's demand. Returns false if a VM or a thread has come or gone. */
bool census_measure(struct census *c);

/* Both, with @ns in between, and the homes that would follow */
int census_look(struct census *c, uint64_t ns);

void census_free(struct census *c);

/* In CPUs. @home has those of all its threads, and @proposed those of the last assignment. */
struct standing {
	double wants, got, share;
	cpu_set_t home, proposed;
};

/* All 0 for a VM that the census lacks */
struct standing census_standing(const struct census *c, const struct vm *vm);

#endif
