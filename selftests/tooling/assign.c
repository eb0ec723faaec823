// SPDX-License-Identifier: GPL-2.0
/*
 * Properties of wfxctl's assignment of shares and homes, on random hosts.
 *
 *   assign CASE SEED     fails with a message, or prints nothing
 *   assign time SEED     prints the microseconds that 2,000 VMs on 256 CPUs take
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lib/clock.h"
#include "lib/util.h"
#include "place/assign.h"

#define ROUNDS		300
#define STEP_US		20000
#define CACHE_CPUS	8
#define MOST		2000

#define check(what)		must_hold(what, __LINE__)
#define for_each_tenant(t)	for (struct tenant *t = tenants; t < tenants + host.nr_tenants; t++)

static struct tenant tenants[MOST];
static struct group groups[MOST + 2];
static struct host host;
static int round_nr;

static void must_hold(bool holds, int line)
{
	if (!holds)
		errx(1, "line %d fails in round %d", line, round_nr);
}

static unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static void make_host(int cpus)
{
	for_each_tenant(t)
		free(t->part);
	host = (struct host){ .nr_cpus = cpus, .group = groups, .nr_groups = 1, .tenant = tenants,
			      .elapsed_us = STEP_US };
	groups[0] = (struct group){ 0, 1, UNLIMITED };
	for (int cpu = 0; cpu < cpus; cpu++)
		host.cpu[cpu] = (struct cpu){ ONE_CPU, ONE_CPU, cpu - cpu % CACHE_CPUS,
					      cpu - cpu % (2 * CACHE_CPUS) };
}

static size_t add_group(size_t parent, unsigned int weight)
{
	groups[host.nr_groups] = (struct group){ parent, weight, UNLIMITED };

	return host.nr_groups++;
}

static void allow(struct tenant *t, int first, int count)
{
	CPU_ZERO(&t->allowed);
	for (int cpu = first; cpu < MIN(first + count, host.nr_cpus); cpu++)
		CPU_SET(cpu, &t->allowed);
}

/* It has work for all its threads, and has got nothing */
static struct tenant *add_vm(unsigned int threads, unsigned int weight)
{
	struct tenant *t = &tenants[host.nr_tenants++];

	*t = (struct tenant){ .group = add_group(0, weight), .threads = threads };
	t->limit = threads * ONE_CPU;
	t->demand = t->limit;
	t->missed = t->limit;
	allow(t, 0, host.nr_cpus);

	return t;
}

static void make_fleet(int cpus, int vms)
{
	make_host(cpus);
	for (int cpu = 0; cpu < cpus; cpu++) {
		host.cpu[cpu].capacity >>= !below(8);
		host.cpu[cpu].free = host.cpu[cpu].capacity - below(ONE_CPU / 16);
	}

	while (vms--) {
		struct tenant *t = add_vm(1 + below(8), 50 << below(4));

		t->demand = below(2) ? t->limit : below(t->limit);
		t->got = below(3) ? 0 : t->demand;
		if (!below(6))
			groups[t->group].limit = ONE_CPU / 2 + below(2 * ONE_CPU);
		if (!below(5))
			allow(t, below(cpus) / CACHE_CPUS * CACHE_CPUS, CACHE_CPUS);
	}
}

static void settle(void)
{
	for (int i = 0; i < 4; i++)
		assign_homes(&host);
}

static bool is_near(unsigned int share, double cpus)
{
	return abs((int)share - (int)(cpus * ONE_CPU)) <= 2;
}

static void shares(void)
{
	unsigned int weight = 1 + below(3000);
	uint64_t sum = 0, room = 0;

	make_host(4);
	add_vm(4, weight);
	add_vm(4, 3 * weight);
	settle();
	check(is_near(tenants[0].share, 1) && is_near(tenants[1].share, 3));
	check(CPU_COUNT(&tenants[0].home) == 1 && CPU_COUNT(&tenants[1].home) == 3);

	/* Two VMs in one pod, of which the second is under a quota */
	groups[add_vm(4, 100)->group].parent = tenants[1].group;
	groups[tenants[2].group].limit = ONE_CPU / 2;
	settle();
	check(is_near(tenants[1].share, 2.5) && is_near(tenants[2].share, 0.5));

	/* No weight holds a real-time thread back */
	add_vm(1, 1)->is_realtime = true;
	settle();
	check(is_near(tenants[3].share, 1));

	make_fleet(1 + below(48), 1 + below(40));
	for_each_tenant(t)
		allow(t, 0, host.nr_cpus);
	assign_shares(&host);
	for (int cpu = 0; cpu < host.nr_cpus; cpu++)
		room += host.cpu[cpu].free;
	for_each_tenant(t)
		sum += t->share;

	for_each_tenant(t) {
		check(t->share <= MIN(t->demand, groups[t->group].limit) && sum <= room);
		check(!t->is_short || sum + host.nr_tenants >= room);
		for_each_tenant(other)
			check(!t->is_short || (t->share + 2ULL) * groups[other->group].weight >=
					      (other->share - MIN(other->share, 2)) *
					      (uint64_t)groups[t->group].weight);
	}
}

static void room(void)
{
	make_fleet(64, 1 + below(5));
	for_each_tenant(t)
		allow(t, 0, host.nr_cpus);
	settle();
	for_each_tenant(t)
		check(!CPU_COUNT(&t->home));

	/* Nor is there a reason while the scheduler gives each its share */
	make_host(4);
	add_vm(4, 100)->got = 2 * ONE_CPU;
	add_vm(4, 100)->got = 2 * ONE_CPU;
	settle();
	check(!CPU_COUNT(&tenants[0].home) && !CPU_COUNT(&tenants[1].home));
}

static void bounds(void)
{
	make_fleet(2 + below(48), 1 + below(40));
	for_each_tenant(t)
		t->stays = !below(20);
	settle();

	for_each_tenant(t) {
		check(is_within(&t->home, &t->allowed));
		check(!CPU_COUNT(&t->home) || (t->is_short && !t->stays));
	}
}

static void no_cpu_is_unused(void)
{
	cpu_set_t wanted = {}, used = {};

	make_fleet(2 + below(48), 1 + below(40));
	settle();

	for_each_tenant(t) {
		if (t->is_short) {
			CPU_OR(&wanted, &wanted, &t->allowed);
			CPU_OR(&used, &used, CPU_COUNT(&t->home) ? &t->home : &t->allowed);
		}
		for (size_t i = 0; !t->is_short && i < t->nr_parts; i++)
			CPU_SET(t->part[i].cpu, &used);
	}
	check(is_within(&wanted, &used));
}

static void stability(void)
{
	static cpu_set_t before[MOST];
	size_t moved = 0, vms = 4 + below(28);

	make_fleet(2 + below(48), 1 + below(40));
	settle();
	for_each_tenant(t)
		before[t - tenants] = t->home;
	assign_homes(&host);
	for_each_tenant(t)
		check(CPU_EQUAL(&before[t - tenants], &t->home));

	/* When one VM takes another's place, the rest stay where they are */
	make_host(2 * vms);
	while (host.nr_tenants < vms)
		add_vm(4, 100);
	settle();
	for_each_tenant(t)
		before[t - tenants] = t->home;
	tenants[below(vms)].demand = 0;
	add_vm(4, 100);
	settle();
	for (size_t i = 0; i < vms; i++)
		moved += !CPU_EQUAL(&before[i], &tenants[i].home);
	check(moved == 1);
}

static void topology(void)
{
	unsigned int size = 1 << below(5), vms = 4 * CACHE_CPUS / size;

	/* Neighbours by number have different caches, and those different nodes */
	make_host(4 * CACHE_CPUS);
	for (int cpu = 0; cpu < host.nr_cpus; cpu++)
		host.cpu[cpu] = (struct cpu){ ONE_CPU, ONE_CPU, cpu % 4, cpu % 2 };
	while (host.nr_tenants < vms)
		add_vm(2 * size, 100);
	settle();

	for_each_tenant(t) {
		check(CPU_COUNT(&t->home) == (int)size);
		for (size_t i = 0; i < t->nr_parts; i++)
			check((t->part[i].cpu - t->part->cpu) % (size > CACHE_CPUS ? 2 : 4) == 0);
	}

	/* Two slow CPUs are worth a fast one */
	make_host(3);
	for (int cpu = 1; cpu < 3; cpu++)
		host.cpu[cpu] = (struct cpu){ ONE_CPU / 2, ONE_CPU / 2, 0, 0 };
	add_vm(3, 100);
	add_vm(3, 100);
	settle();
	check(CPU_COUNT(&tenants[0].home) == 1 && CPU_COUNT(&tenants[1].home) == 2);
}

static void time_it(void)
{
	uint64_t longest = 0;

	make_fleet(256, MOST);
	for_each_tenant(t)
		t->demand = below(10) ? t->demand / 64 : t->demand;

	for (int i = 0; i < 10; i++) {
		uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		assign_homes(&host);
		longest = MAX(longest, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
	}
	printf("%lu\n", longest / NSEC_PER_USEC);
	exit(0);
}

int main(int argc, char **argv)
{
	static const struct property {
		const char *name;
		void (*try)(void);
	} properties[] = {
		{ "shares", shares }, { "room", room }, { "bounds", bounds },
		{ "unused", no_cpu_is_unused }, { "stability", stability },
		{ "topology", topology }, { "time", time_it },
	};

	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(properties); i++) {
		if (strcmp(argv[1], properties[i].name))
			continue;

		srandom(atoi(argv[2]));
		for (; round_nr < ROUNDS; round_nr++)
			properties[i].try();
		return 0;
	}
	errx(2, "usage: assign CASE SEED");
}
