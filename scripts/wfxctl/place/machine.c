// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "../lib/cgroup.h"
#include "../lib/clock.h"
#include "../lib/sample.h"
#include "../lib/util.h"
#include "affinity.h"
#include "machine.h"

/* /proc/stat counts in steps of 10 ms */
#define LEAST_LOOK_NS	(150 * NSEC_PER_MSEC)

static unsigned long number_in(const char *dir, const char *file, unsigned long otherwise)
{
	char *text = read_text_in(dir, file);
	unsigned long number = text ? strtoul(text, NULL, 10) : otherwise;

	free(text);

	return number;
}

/* The first CPU that the last match of @pattern lists */
static int first_cpu(const char *dir, const char *pattern, int otherwise)
{
	char *path = format("%s/%s", dir, pattern);
	unsigned long cpu = otherwise;
	glob_t found;

	if (!glob(path, 0, NULL, &found))
		cpu = number_in("", found.gl_pathv[found.gl_pathc - 1], otherwise);
	globfree(&found);
	free(path);

	return MIN(cpu, CPU_SETSIZE - 1UL);
}

static void read_topology(const cpu_set_t *usable, struct host *host)
{
	uint64_t sum = 0;

	memset(host->cpu, 0, sizeof(host->cpu));
	host->nr_cpus = 0;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		struct cpu *it = &host->cpu[cpu];
		char *dir;

		if (!CPU_ISSET(cpu, usable))
			continue;

		dir = format(CPU_DIR "/cpu%d", cpu);
		it->capacity = number_in(dir, "cpu_capacity", ONE_CPU);
		sum += it->capacity;
		it->node = first_cpu(dir, "node*/cpulist", 0);
		it->cache = first_cpu(dir, "cache/index*/shared_cpu_list", it->node);
		host->nr_cpus = cpu + 1;
		free(dir);
	}

	for (struct cpu *it = host->cpu; sum && it < host->cpu + host->nr_cpus; it++) {
		it->capacity = (uint64_t)it->capacity * ONE_CPU * CPU_COUNT(usable) / sum;
		it->free = it->capacity;
	}
}

/*
 * The time outside guests tells where the host's own load is. It has the VMs' exits and
 * their VMMs in it too, so it is scaled to what VMs have not used.
 */
void machine_subtract_load(struct machine *m, struct host *host)
{
	struct cpu_times before = m->times, *from = &before, *to = &m->times;
	double own = -1.0 * m->vms_ns * sysconf(_SC_CLK_TCK) / NSEC_PER_SEC, outside = 0;
	double fraction[CPU_SETSIZE] = {};

	if (now_ns() - m->at_ns < LEAST_LOOK_NS)
		return;

	read_cpu_times(to);
	m->at_ns = now_ns();
	m->vms_ns = 0;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		uint64_t total = growth(from->total[cpu], to->total[cpu]);
		uint64_t busy = growth(growth(from->idle[cpu], to->idle[cpu]), total);
		uint64_t ticks = growth(growth(from->guest[cpu], to->guest[cpu]), busy);

		if (!total || !CPU_ISSET(cpu, &from->online))
			continue;

		own += busy;
		outside += ticks;
		fraction[cpu] = (double)ticks / total;
	}

	for (int cpu = 0; cpu < host->nr_cpus; cpu++) {
		double taken = own > 0 && outside ? fraction[cpu] * MIN(own / outside, 1) : 0;

		host->cpu[cpu].free = host->cpu[cpu].capacity * (1 - taken);
	}
}

static void free_cgroup(void *cgroup)
{
	free(((struct cgroup *)cgroup)->dir);
	free(cgroup);
}

void machine_free(struct machine *m)
{
	tdestroy(m->dirs, free_cgroup);
	m->dirs = NULL;
}

void machine_read(struct machine *m, struct host *host)
{
	cpu_set_t usable = balanced_cpus();

	if (!CPU_EQUAL(&usable, &m->usable))
		read_topology(&usable, host);
	m->usable = usable;
	machine_subtract_load(m, host);

	machine_free(m);
	host->nr_groups = 0;
	host->group = grow(host->group, &host->nr_groups, sizeof(*host->group));
	*host->group = (struct group){ .weight = 1, .limit = UNLIMITED };
}

static int by_dir(const void *left, const void *right)
{
	return strcmp(((const struct cgroup *)left)->dir, ((const struct cgroup *)right)->dir);
}

/* Takes @dir over. Its cpuset is left empty until a thread is found in it. */
static struct cgroup *find_cgroup(struct machine *m, struct host *host, char *dir)
{
	struct cgroup key = { .dir = dir }, **known = tfind(&key, &m->dirs, by_dir), *new;
	char *parent;
	long weight;

	if (known) {
		free(dir);
		return *known;
	}

	parent = must(strdup(dir));
	if (cgroup_up(parent))
		key.group = find_cgroup(m, host, parent)->group;
	else
		free(parent);

	/* That of an idle group reads as 0 */
	weight = number_in(dir, "cpu.weight", -1);
	if (weight >= 0) {
		double quota = cgroup_quota(dir) * ONE_CPU;

		host->group = grow(host->group, &host->nr_groups, sizeof(*host->group));
		host->group[host->nr_groups - 1] = (struct group){
			key.group, MAX(weight, 1), quota ? MIN(quota, UNLIMITED) : UNLIMITED };
		key.group = host->nr_groups - 1;
	}

	new = must(malloc(sizeof(*new)));
	*new = key;
	must(tsearch(new, &m->dirs, by_dir));

	return new;
}

const struct cgroup *machine_cgroup(struct machine *m, struct host *host, pid_t tid)
{
	struct cgroup *cgroup = find_cgroup(m, host, cgroup_of(tid) ?: format(CGROUP_ROOT "/"));

	if (!CPU_COUNT(&cgroup->cpuset))
		cgroup->cpuset = cpuset_of(tid);

	return cgroup;
}
