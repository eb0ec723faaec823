// SPDX-License-Identifier: GPL-2.0
/*
 * A tenant that falls behind its share is protected: its share is laid out on CPUs, which the
 * others leave. It keeps what it can of its last layout, and takes what it lacks from the
 * nearest CPUs. Those that get their shares anyway have the rest for a common home, since
 * threads that meet at barriers lose when they have fewer CPUs than that needs. A tenant that
 * has all it wants is not confined.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "../lib/util.h"
#include "assign.h"

/* Less than this is not worth another CPU */
#define CRUMB	(ONE_CPU / 16)

/* Several time slices, so that the scheduler's own unevenness does not count */
#define BEHIND_US	15000
/* A VM that works in bursts has its home at once in the next */
#define PROTECTED_US	10000000

/* What is left of each CPU, cache and node, and how much of each CPU a tenant will come for */
struct layout {
	struct host *host;
	unsigned int cpu[CPU_SETSIZE], cache[CPU_SETSIZE], node[CPU_SETSIZE], used[CPU_SETSIZE];
};

static void judge(struct tenant *t, unsigned int elapsed_us, bool contended)
{
	int64_t missed = MIN((int64_t)t->share * 7 / 8 - t->got, t->missed);

	if (!contended || t->stays || t->share < ONE_CPU / 4) {
		t->behind_us = 0;
		t->protected_us -= MIN(t->protected_us, elapsed_us);
		return;
	}

	t->behind_us = MIN(MAX(t->behind_us + missed * elapsed_us / t->share, 0), BEHIND_US);
	if (t->behind_us == BEHIND_US || t->protected_us)
		t->protected_us = PROTECTED_US;
}

static unsigned int take(struct layout *l, int cpu, unsigned int most)
{
	unsigned int amount = MIN(most, l->cpu[cpu]);

	l->cpu[cpu] -= amount;
	l->cache[l->host->cpu[cpu].cache] -= amount;
	l->node[l->host->cpu[cpu].node] -= amount;

	return amount;
}

static unsigned int lack_of(const struct tenant *t)
{
	unsigned int lack = t->share;

	for (size_t i = 0; i < t->nr_parts; i++)
		lack -= t->part[i].amount;

	return lack;
}

/* A tenant that shrinks gives up what it took last */
static void keep(struct layout *l, struct tenant *t)
{
	unsigned int lack = t->share;
	size_t kept = 0;

	for (size_t i = 0; i < t->nr_parts; i++) {
		struct part part = t->part[i];

		part.amount = CPU_ISSET(part.cpu, &t->allowed) ?
			      take(l, part.cpu, MIN(lack, part.amount)) : 0;
		lack -= part.amount;
		if (part.amount)
			t->part[kept++] = part;
	}
	t->nr_parts = kept;
}

static void top_up(struct layout *l, struct tenant *t)
{
	unsigned int lack = lack_of(t);

	for (size_t i = 0; i < t->nr_parts; i++) {
		unsigned int more = take(l, t->part[i].cpu, lack);

		t->part[i].amount += more;
		lack -= more;
	}
}

/* Nearness comes first. Then the tightest fit, or else the largest piece. */
static unsigned int merit(const struct layout *l, const struct tenant *t, int cpu,
			  unsigned int lack)
{
	const struct cpu *it = &l->host->cpu[cpu];
	const struct cpu *first = t->nr_parts ? &l->host->cpu[t->part->cpu] : NULL;
	bool in_cache = first ? it->cache == first->cache : l->cache[it->cache] + CRUMB >= lack;
	bool in_node = first ? it->node == first->node : l->node[it->node] + CRUMB >= lack;

	return (1 + in_node + in_cache) * 2 * UNLIMITED +
	       (l->cpu[cpu] + CRUMB >= lack ? 2 * UNLIMITED - l->cpu[cpu] : l->cpu[cpu]);
}

static void extend(struct layout *l, struct tenant *t)
{
	for (unsigned int lack = lack_of(t); lack >= (t->nr_parts ? CRUMB : 1);) {
		unsigned int least = MIN(lack, CRUMB), best_merit = 0;
		int best = -1;

		for (int cpu = 0; cpu < l->host->nr_cpus; cpu++) {
			unsigned int its = l->cpu[cpu] >= least && CPU_ISSET(cpu, &t->allowed) ?
					   merit(l, t, cpu, lack) : 0;

			if (its > best_merit) {
				best_merit = its;
				best = cpu;
			}
		}
		if (best < 0)
			return;

		t->part = must(reallocarray(t->part, t->nr_parts + 1, sizeof(*t->part)));
		t->part[t->nr_parts] = (struct part){ best, take(l, best, lack) };
		lack -= t->part[t->nr_parts++].amount;
	}
}

static int by_share(const void *left, const void *right)
{
	const struct tenant *a = *(struct tenant *const *)left, *b = *(struct tenant *const *)right;

	return (int)b->share - (int)a->share ?: (a > b) - (a < b);
}

/* Of tenants that are allowed on equally many CPUs. Unless @all, only the protected ones. */
static void lay_out(struct layout *l, struct tenant **tenants, size_t nr, bool all)
{
	size_t count = 0;

	for (size_t i = 0; i < nr; i++) {
		if (all || tenants[i]->protected_us)
			tenants[count++] = tenants[i];
		else
			tenants[i]->nr_parts = 0;
	}

	qsort(tenants, count, sizeof(*tenants), by_share);
	for (size_t i = 0; i < count; i++)
		keep(l, tenants[i]);
	for (size_t i = 0; i < count; i++)
		top_up(l, tenants[i]);
	for (size_t i = 0; i < count; i++)
		extend(l, tenants[i]);
}

/* A thread takes half of any CPU that it may share, so a small part is left out */
static void draw_own_home(struct layout *l, struct tenant *t)
{
	cpu_set_t old = t->home;

	CPU_ZERO(&t->home);
	for (const struct part *part = t->part; part < t->part + t->nr_parts; part++) {
		unsigned int whole = MIN(l->host->cpu[part->cpu].capacity, t->share);

		if (8 * part->amount < whole * (CPU_ISSET(part->cpu, &old) ? 1 : 2))
			continue;

		l->used[part->cpu] += part->amount;
		if (t->is_short)
			CPU_SET(part->cpu, &t->home);
	}
}

/* A CPU joins it with more room than it needs to remain */
static void draw_common_homes(struct layout *l)
{
	cpu_set_t joins = {}, remains = {}, wanted = {};
	struct host *host = l->host;

	for (int cpu = 0; cpu < host->nr_cpus; cpu++) {
		if (8 * l->used[cpu] <= 5 * host->cpu[cpu].free)
			CPU_SET(cpu, &joins);
		if (8 * l->used[cpu] <= 7 * host->cpu[cpu].free)
			CPU_SET(cpu, &remains);
	}

	for (struct tenant *t = host->tenant; t < host->tenant + host->nr_tenants; t++) {
		if (t->protected_us)
			continue;

		CPU_AND(&t->home, &t->home, &remains);
		CPU_OR(&t->home, &t->home, &joins);
		CPU_AND(&t->home, &t->home, &t->allowed);
		if (t->is_short)
			CPU_OR(&wanted, &wanted, &t->home);
		if (!t->is_short || t->stays)
			CPU_ZERO(&t->home);
	}

	for (int cpu = 0; cpu < host->nr_cpus; cpu++)
		l->used[cpu] += CPU_ISSET(cpu, &wanted) ? ONE_CPU : 0;
}

/* Sets of allowed CPUs that overlap, and small parts, can leave a CPU to nobody */
static void give_away_unused(struct layout *l, int cpu)
{
	struct host *host = l->host;

	if (2 * l->used[cpu] >= host->cpu[cpu].free)
		return;

	for (struct tenant *t = host->tenant; t < host->tenant + host->nr_tenants; t++) {
		if (!CPU_ISSET(cpu, &t->allowed) || !CPU_COUNT(&t->home))
			continue;

		CPU_SET(cpu, &t->home);
		l->used[cpu] += t->share;
		if (2 * l->used[cpu] >= host->cpu[cpu].free)
			return;
	}
}

/* Tenants that stay come into the others' homes, where those could not get out of their way */
static bool is_overrun(const struct host *host)
{
	uint64_t excess = 0, shares = 0;

	for (const struct tenant *t = host->tenant; t < host->tenant + host->nr_tenants; t++) {
		shares += t->share;
		if (t->stays && t->is_short && CPU_COUNT(&t->allowed) > 1)
			excess += MAX(MIN(t->demand, t->limit), t->share) - t->share;
	}

	return 8 * excess > shares;
}

void assign_homes(struct host *host)
{
	struct tenant **order = tenants_by_freedom(host);
	struct tenant *t, *end = host->tenant + host->nr_tenants;
	struct layout l = { .host = host };
	bool contended = false, overrun;

	assign_shares(host);
	for (t = host->tenant; t < end; t++)
		contended |= t->is_short;
	for (t = host->tenant; t < end; t++)
		judge(t, host->elapsed_us, contended);

	for (int cpu = 0; cpu < host->nr_cpus; cpu++) {
		l.cpu[cpu] = host->cpu[cpu].free;
		l.cache[host->cpu[cpu].cache] += l.cpu[cpu];
		l.node[host->cpu[cpu].node] += l.cpu[cpu];
	}

	/* Those that have little choice go first, whether they are protected or not */
	for (size_t i = 0, next = 0; i < host->nr_tenants; i = next) {
		int freedom = CPU_COUNT(&order[i]->allowed);

		while (next < host->nr_tenants && CPU_COUNT(&order[next]->allowed) == freedom)
			next++;
		lay_out(&l, order + i, next - i, next < host->nr_tenants);
	}
	free(order);

	for (t = host->tenant; t < end; t++) {
		if (t->protected_us)
			draw_own_home(&l, t);
	}
	draw_common_homes(&l);
	for (int cpu = 0; cpu < host->nr_cpus; cpu++)
		give_away_unused(&l, cpu);

	overrun = is_overrun(host);
	for (t = host->tenant; t < end; t++) {
		if (overrun || t->stays || CPU_EQUAL(&t->home, &t->allowed))
			CPU_ZERO(&t->home);
	}
}
