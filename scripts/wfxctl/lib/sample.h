/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of VMs and their vCPUs, at one moment */
#ifndef WFXCTL_SAMPLE_H
#define WFXCTL_SAMPLE_H

#include "vm.h"

/* The columns of the file vcpu_stats after the index and the thread, and two more */
enum vcpu_counter {
	RUN_DELAY_NS,
	PARKED_NS,
	WFE_EXITS,
	WFI_EXITS,
	PARKS,
	YIELD_FAIL,
	SPUN_NS,
	NR_VCPU_COLUMNS,
	CPU_NS = NR_VCPU_COLUMNS,
	/* Its part of its cgroup's, which it may share with siblings */
	THROTTLED_NS,
	NR_VCPU_COUNTERS
};

struct vcpu_sample {
	pid_t tid;
	uint64_t value[NR_VCPU_COUNTERS];
};

struct counter {
	char *name;
	uint64_t value;
};

struct vm_sample {
	const struct vm *vm;
	/* Tells this VM from a later one with the same id */
	ino_t inode;
	struct vcpu_sample *vcpu;
	size_t nr_vcpus;
	/* Of the VMM's whole process */
	uint64_t cpu_ns;
	/* All of stats/, or what KVM has of it, and run_delay_ns, cpu_ns and throttled_ns */
	struct counter *counter;
	size_t nr_counters;
};

struct sample {
	struct vms vms;
	struct vm_sample *of;
	size_t count;
	uint64_t at_ns;
};

/* Fills in the columns of @s->vm's vCPUs, for the caller to free. Returns 0 or an errno. */
int read_vcpus(struct vm_sample *s);

/* As vms_find(). Without @counters, only the vCPUs are read. */
int sample_take(struct sample *sample, const char *which, bool counters);
void sample_free(struct sample *sample);

/* Takes a sample of @vms again; see vms_find_again() */
int sample_again(struct sample *sample, const struct vms *vms, bool counters);

/* Makes @sample the @earlier one, and takes it anew, of the same VM if that was one */
int sample_next(struct sample *sample, struct sample *earlier, bool counters);

const struct vm_sample *sample_find(const struct sample *sample, const struct vm_sample *vm);
bool sample_has(const struct vm_sample *vm, const char *name);
uint64_t sample_counter(const struct vm_sample *vm, const char *name);

/* A thread takes its run-queue delay along when it exits, so that one can shrink */
static inline uint64_t growth(uint64_t earlier, uint64_t now)
{
	return now > earlier ? now - earlier : 0;
}

#endif
