// SPDX-License-Identifier: GPL-2.0
/*
 * Fair shares, as the scheduler means them: down the tree of cgroups, each child gets by its
 * weight, and what one cannot use goes to the others. Tenants that are allowed on few CPUs
 * first divide those among themselves.
 */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../lib/util.h"
#include "assign.h"

/* A group or a tenant, in the tree of those that take part in one division */
struct node {
	struct node *parent, *child, *sibling;
	unsigned int weight, limit, want;
	bool is_linked;
	struct tenant *tenant;
};

static void link_node(struct node *node)
{
	for (; node->parent && !node->is_linked; node = node->parent) {
		node->is_linked = true;
		node->sibling = node->parent->child;
		node->parent->child = node;
	}
}

static unsigned int add_wants(struct node *node)
{
	uint64_t sum = node->tenant ? node->tenant->share : 0;

	for (struct node *child = node->child; child; child = child->sibling)
		sum += add_wants(child);
	node->want = MIN(sum, node->limit);

	return node->want;
}

static int by_modesty(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	uint64_t x = (uint64_t)a->want * b->weight, y = (uint64_t)b->want * a->weight;

	return x != y ? (x > y) - (x < y) : (a > b) - (a < b);
}

/* This also takes the tree apart. @spare has room for all nodes. */
static void divide(struct node *node, unsigned int amount, struct node **spare)
{
	uint64_t weights = 0;
	size_t count = 0;

	if (node->tenant)
		node->tenant->share = amount;
	for (struct node *child = node->child; child; child = child->sibling) {
		spare[count++] = child;
		weights += child->weight;
	}
	node->child = NULL;
	node->is_linked = false;

	qsort(spare, count, sizeof(*spare), by_modesty);
	for (size_t i = 0; i < count; i++) {
		uint64_t due = (uint64_t)amount * spare[i]->weight / weights;
		unsigned int given = MIN(spare[i]->want, due);

		amount -= given;
		weights -= spare[i]->weight;
		divide(spare[i], given, spare + count);
	}
}

static int by_freedom(const void *left, const void *right)
{
	const struct tenant *a = *(struct tenant *const *)left, *b = *(struct tenant *const *)right;
	int order = memcmp(&a->allowed, &b->allowed, sizeof(a->allowed));

	if (!order)
		return (a > b) - (a < b);

	return CPU_COUNT(&a->allowed) - CPU_COUNT(&b->allowed) ?: order;
}

struct tenant **tenants_by_freedom(const struct host *host)
{
	struct tenant **order = must(calloc(host->nr_tenants + 1, sizeof(*order)));

	for (size_t i = 0; i < host->nr_tenants; i++)
		order[i] = &host->tenant[i];
	qsort(order, host->nr_tenants, sizeof(*order), by_freedom);

	return order;
}

static unsigned int free_in(const struct host *host, const cpu_set_t *cpus)
{
	unsigned int sum = 0;

	for (int cpu = 0; cpu < host->nr_cpus; cpu++)
		sum += !cpus || CPU_ISSET(cpu, cpus) ? host->cpu[cpu].free : 0;

	return sum;
}

/* Lowers the shares of the linked tenants to what they get of @amount */
static void share_out(struct node *root, unsigned int amount, struct node **spare)
{
	unsigned int wanted = add_wants(root);

	divide(root, MIN(amount, wanted), spare);
}

static void share_within_sets(struct host *host, struct node *root, struct node **spare)
{
	struct tenant **order = tenants_by_freedom(host);
	struct node *leaves = root + host->nr_groups;
	/* Where in @order each set of CPUs begins */
	size_t *start = must(calloc(host->nr_tenants + 1, sizeof(*start))), nr_sets = 0;

	for (size_t i = 0; i < host->nr_tenants; i++) {
		if (!i || !CPU_EQUAL(&order[i]->allowed, &order[i - 1]->allowed))
			start[nr_sets++] = i;
	}
	start[nr_sets] = host->nr_tenants;

	for (size_t set = 0; set < nr_sets; set++) {
		const cpu_set_t *cpus = &order[start[set]]->allowed;

		for (size_t inner = 0; inner <= set; inner++) {
			if (!is_within(&order[start[inner]]->allowed, cpus))
				continue;
			for (size_t i = start[inner]; i < start[inner + 1]; i++)
				link_node(&leaves[order[i] - host->tenant]);
		}
		share_out(root, free_in(host, cpus), spare);
	}
	free(start);
	free(order);
}

static void share_among_all(struct host *host, struct node *root, unsigned int amount,
			    struct node **spare)
{
	for (size_t i = 0; i < host->nr_tenants; i++)
		link_node(&root[host->nr_groups + i]);
	share_out(root, amount, spare);
}

void assign_shares(struct host *host)
{
	size_t count = host->nr_groups + host->nr_tenants;
	struct node *root = must(calloc(count, sizeof(*root))), *leaves = root + host->nr_groups;
	struct node **spare = must(calloc(count, sizeof(*spare)));
	unsigned int *wants = must(calloc(count, sizeof(*wants)));

	for (size_t i = 0; i < host->nr_groups; i++) {
		const struct group *g = &host->group[i];

		root[i] = (struct node){ .parent = i ? root + g->parent : NULL,
					 .weight = g->weight, .limit = g->limit };
	}

	for (size_t i = 0; i < host->nr_tenants; i++) {
		struct tenant *t = &host->tenant[i];

		/* A home ends the queueing that earned it, and would then be taken away */
		t->share = t->demand + (t->protected_us ? MIN(t->demand / 2, ONE_CPU) : 0);
		leaves[i] = (struct node){ .tenant = t, .limit = t->limit };
		leaves[i].parent = t->is_realtime ? root : root + t->group;
		leaves[i].weight = t->is_realtime ? UINT_MAX : t->threads * THREAD_WEIGHT;
	}

	/* What cpu.max holds back is no reason to be short */
	share_among_all(host, root, UNLIMITED, spare);
	for (size_t i = 0; i < host->nr_tenants; i++)
		wants[i] = host->tenant[i].share;

	share_within_sets(host, root, spare);
	share_among_all(host, root, free_in(host, NULL), spare);
	for (size_t i = 0; i < host->nr_tenants; i++)
		host->tenant[i].is_short = host->tenant[i].share < wants[i] - wants[i] / 8;

	free(wants);
	free(spare);
	free(root);
}
