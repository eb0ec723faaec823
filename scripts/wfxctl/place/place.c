// SPDX-License-Identifier: GPL-2.0
/* place: while VMs compete, keep the vCPUs of each on CPUs that amount to its share */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "../lib/clock.h"
#include "../wfxctl.h"
#include "census.h"

/* Each kind of work comes so often, unless it would then take more than its part of a CPU */
#define MEASURE_NS	(20 * NSEC_PER_MSEC)
#define MEASURE_PART	100
#define MOVE_PART	10
#define CENSUS_NS	NSEC_PER_SEC
#define CENSUS_PART	200

#define DRY_RUN_NS	(500 * NSEC_PER_MSEC)

/* Charges the CPU time since the last call to the budget that is spent up to @until */
static void charge(uint64_t *until, unsigned int part)
{
	static uint64_t charged_ns;
	uint64_t used_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	/* A second's budget can be saved up */
	*until = MAX(*until + NSEC_PER_SEC, now_ns()) - NSEC_PER_SEC;
	*until += part * (used_ns - charged_ns);
	charged_ns = used_ns;
}

static int move_threads(struct census *c)
{
	for (size_t i = 0; i < c->threads.count; i++)
		CPU_ZERO(&c->threads.of[i].next);

	for (const struct member *m = c->member; m < c->member + c->vms.count; m++) {
		for (size_t i = 0; m->tenant_of && i < m->last.nr_vcpus; i++) {
			if (m->tenant_of[i] != NO_TENANT)
				affinity_find(&c->threads, m->last.vcpu[i].tid)->next =
					c->host.tenant[m->tenant_of[i]].home;
		}
	}

	return affinities_apply(&c->threads);
}

static int keep_placing(struct census *c)
{
	uint64_t census_at = 0, census_spent = 0, measure_spent = 0;

	charge(&census_spent, 0);
	do {
		bool is_due = !census_measure(c) || !module_is_loaded() || now_ns() >= census_at;

		charge(&measure_spent, MEASURE_PART);
		if (is_due && now_ns() >= census_spent) {
			if (census_take(c))
				return EXIT_FAILURE;

			census_at = now_ns() + CENSUS_NS;
			charge(&census_spent, CENSUS_PART);
		}

		assign_homes(&c->host);
		charge(&measure_spent, MEASURE_PART);
		if (move_threads(c))
			return EXIT_FAILURE;
		charge(&measure_spent, MOVE_PART);
	} while (sleep_until(MAX(now_ns() + MEASURE_NS, measure_spent)));

	return 0;
}

static int print_homes(struct census *c)
{
	const struct vm *vm;

	if (census_look(c, DRY_RUN_NS))
		return EXIT_FAILURE;

	printf("%-10s %7s %7s %7s %-11s NAME\n", "VM", "WANTS%", "CPU%", "SHARE%", "HOME");
	for_each_vm(vm, &c->vms) {
		struct standing s = census_standing(c, vm);
		char *home = format_cpus(&s.proposed);

		printf("%-10s %7.1f %7.1f %7.1f %-11s ", vm->id, 100 * s.wants, 100 * s.got,
		       100 * s.share, *home ? home : "-");
		print_vm_name(vm);
		putchar('\n');
		free(home);
	}

	return 0;
}

/* Each hierarchy of version 1 is listed with its controllers */
static bool has_old_cgroups(void)
{
	char *text = read_text(AT_FDCWD, "/proc/self/cgroup");
	bool has = text && (strstr(text, ":cpu:") || strstr(text, ":cpu,") ||
			    strstr(text, ":cpuset"));

	free(text);

	return has;
}

static int check_usage(const struct options *opts)
{
	struct vms vms;
	cpu_set_t cpus;

	if (geteuid() || !sees_host_pids())
		return complain("place takes root, outside any container");
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return complain("place takes a host of at most %d CPUs", CPU_SETSIZE);

	if (!opts->undo && has_old_cgroups())
		return complain("place needs the cpu and cpuset controllers on cgroup2, or unused");

	for (int i = 0; i < opts->nr_args; i++) {
		if (vms_find(&vms, opts->args[i]))
			return EXIT_FAILURE;
		vms_free(&vms);
	}

	return 0;
}

int cmd_place(const struct options *opts)
{
	static struct census c;
	int status, error;

	if (opts->undo && (opts->dry_run || opts->nr_args)) {
		complain("--undo takes neither a VM nor --dry-run");
		return EXIT_USAGE;
	}
	if (check_usage(opts))
		return EXIT_FAILURE;

	c.which = opts->args;
	c.nr_which = opts->nr_args;
	if (opts->dry_run)
		return print_homes(&c);

	error = affinities_claim();
	if (error == EAGAIN)
		return complain("another 'wfxctl place' is running; stop that first");
	if (error)
		return complain(PLACE_DIR ": %s", strerror(error));

	catch_stop(false);
	status = affinities_undo();
	if (status || opts->undo)
		return status;

	c.confines = true;
	affinities_load(&c.threads);
	status = keep_placing(&c);
	census_free(&c);

	return affinities_undo() ?: status;
}
