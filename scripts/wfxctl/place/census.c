// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../lib/clock.h"
#include "../lib/traps.h"
#include "../lib/util.h"
#include "census.h"

/* A demand rises at once, and falls after so long. That spans the pauses of a busy VM. */
#define PEAK_NS		(150 * NSEC_PER_MSEC)

/* Siblings that share a CPU need the policy to hand it over */
static bool may_confine(const struct census *c, const struct vm *vm)
{
	const struct policy *policy = &vm->policy;
	bool chosen = !c->nr_which;

	for (int i = 0; i < c->nr_which; i++)
		chosen |= vm_fits(vm, c->which[i]);

	return chosen && policy_has(policy, WFX_YIELD, "waiter") &&
	       !policy_has(policy, WFX_PARK_NS, "0");
}

static bool is_fair(pid_t tid)
{
	int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;

	return policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE;
}

static size_t common_group(const struct host *host, size_t a, size_t b)
{
	while (a != b) {
		if (a > b)
			a = host->group[a].parent;
		else
			b = host->group[b].parent;
	}

	return a;
}

/* Returns the index of @m's tenant that is like @like, which has one thread */
static size_t join_tenant(struct census *c, struct member *m, const struct tenant *like, pid_t tid)
{
	struct host *host = &c->host;
	size_t i = m->first_tenant, count = host->nr_tenants;

	for (; i < host->nr_tenants; i++) {
		struct tenant *t = &host->tenant[i];

		if (t->stays != like->stays || t->is_realtime != like->is_realtime ||
		    !CPU_EQUAL(&t->allowed, &like->allowed))
			continue;

		t->group = common_group(host, t->group, like->group);
		t->limit += like->limit;
		t->threads++;
		return i;
	}

	host->tenant = grow(host->tenant, &host->nr_tenants, sizeof(*like));
	host->tenant[i] = *like;
	c->history = grow(c->history, &count, sizeof(*c->history));
	c->history[i].tid = tid;
	m->nr_tenants++;

	return i;
}

static size_t add_thread(struct census *c, struct member *m, const struct affinities *known,
			 pid_t tid, bool movable)
{
	const struct affinity *before = affinity_find(known, tid);
	struct affinity a = before ? *before : (struct affinity){ .tid = tid };
	const struct cgroup *cgroup = machine_cgroup(&c->machine, &c->host, tid);
	struct tenant like = { .group = cgroup->group, .threads = 1 };

	like.is_realtime = !is_fair(tid);
	if (!affinity_check(&a, &cgroup->cpuset))
		return NO_TENANT;

	c->threads.of = grow(c->threads.of, &c->threads.count, sizeof(a));
	c->threads.of[c->threads.count - 1] = a;

	CPU_AND(&like.allowed, &a.given, &cgroup->cpuset);
	/* It could be on an isolated CPU, where its owner has put it */
	like.stays = !is_within(&like.allowed, &c->machine.usable);
	CPU_AND(&like.allowed, &like.allowed, &c->machine.usable);
	like.stays |= !movable || CPU_COUNT(&like.allowed) < 2 || like.is_realtime;
	/* libvirt can limit each vCPU */
	like.limit = MIN(c->host.group[like.group].limit, ONE_CPU);

	m->threads++;

	return CPU_COUNT(&like.allowed) ? join_tenant(c, m, &like, tid) : NO_TENANT;
}

static void add_member(struct census *c, struct member *m, const struct vm *vm,
		       const struct affinities *known)
{
	bool movable = may_confine(c, vm);

	m->last.vm = vm;
	m->first_tenant = c->host.nr_tenants;
	if (!sees_host_pids() || clock_getcpuclockid(vm->pid, &m->clock) || read_vcpus(&m->last))
		return;

	while (m->vms_in_process <= (size_t)(m - c->member) &&
	       (vm - m->vms_in_process)->pid == vm->pid)
		m->vms_in_process++;
	for (unsigned int i = 1; i < m->vms_in_process; i++)
		(m - i)->vms_in_process = m->vms_in_process;

	m->at_ns = now_ns();
	m->last.cpu_ns = clock_ns(m->clock);
	m->tenant_of = must(calloc(m->last.nr_vcpus + 1, sizeof(*m->tenant_of)));
	for (size_t i = 0; i < m->last.nr_vcpus; i++) {
		pid_t tid = m->last.vcpu[i].tid;
		bool traps = !never_traps(&vm->policy, WFX_WFE_TRAP, i);

		m->tenant_of[i] = tid ? add_thread(c, m, known, tid, movable && traps) : NO_TENANT;
	}
}

static int by_id(const void *left, const void *right)
{
	return strverscmp(((const struct vm *)left)->id, ((const struct vm *)right)->id);
}

static struct member *member_for(const struct census *c, const struct vm *vm)
{
	struct vm *found = c->vms.count ? bsearch(vm, c->vms.vm, c->vms.count, sizeof(*vm), by_id) :
					  NULL;

	return found ? &c->member[found - c->vms.vm] : NULL;
}

/* A tenant that still has its first thread goes on where it was */
static void inherit(struct census *c, const struct member *m, struct census *old)
{
	const struct member *was = member_for(old, m->last.vm);

	for (size_t n = 0; was && n < MIN(m->nr_tenants, was->nr_tenants); n++) {
		size_t i = m->first_tenant + n, j = was->first_tenant + n;
		struct tenant *t = &c->host.tenant[i], *from = &old->host.tenant[j];

		if (c->history[i].tid != old->history[j].tid)
			continue;

		c->history[i] = old->history[j];
		t->demand = from->demand;
		t->got = from->got;
		t->missed = from->missed;
		t->behind_us = from->behind_us;
		t->protected_us = from->protected_us;
		t->home = from->home;
		t->part = from->part;
		t->nr_parts = from->nr_parts;
		from->part = NULL;
	}
}

/* All but the machine and the groups, which outlast a census */
static void free_members(struct census *c)
{
	for (size_t i = 0; i < c->vms.count; i++) {
		free(c->member[i].last.vcpu);
		free(c->member[i].tenant_of);
	}
	for (size_t i = 0; i < c->host.nr_tenants; i++)
		free(c->host.tenant[i].part);
	free(c->host.tenant);
	free(c->history);
	free(c->member);
	free(c->threads.of);
	vms_free(&c->vms);
}

void census_free(struct census *c)
{
	free_members(c);
	free(c->host.group);
	machine_free(&c->machine);
}

/* A thread that has left its VM, or a VM's sight, still has to be let out of its home */
static void keep_strays(struct census *c, const struct affinities *known)
{
	struct affinities found;

	affinities_sort(&c->threads);
	found = c->threads;
	for (struct affinity *a = known->of; a < known->of + known->count; a++) {
		if (!CPU_COUNT(&a->home) || affinity_find(&found, a->tid))
			continue;

		c->threads.of = grow(c->threads.of, &c->threads.count, sizeof(*a));
		c->threads.of[c->threads.count - 1] = *a;
		found.of = c->threads.of;
	}
	affinities_sort(&c->threads);
}

int census_take(struct census *c)
{
	struct census old = *c;
	struct vms vms;

	if (vms_find(&vms, "all"))
		return EXIT_FAILURE;
	if (!c->confines) {
		free(old.threads.of);
		affinities_load(&old.threads);
	}

	c->vms = vms;
	c->member = must(calloc(vms.count + 1, sizeof(*c->member)));
	c->history = NULL;
	c->threads = (struct affinities){};
	c->host.tenant = NULL;
	c->host.nr_tenants = 0;
	machine_read(&c->machine, &c->host);

	for (size_t i = 0; i < vms.count; i++) {
		add_member(c, &c->member[i], &vms.vm[i], &old.threads);
		inherit(c, &c->member[i], &old);
	}
	keep_strays(c, &old.threads);
	free_members(&old);

	return 0;
}

/* Adds the time for which each tenant's threads were queued or parked to its @waited_ns */
static bool add_waits(struct census *c, struct member *m, uint64_t ran_ns)
{
	struct vm_sample now = { .vm = m->last.vm };
	bool same = !read_vcpus(&now);

	for (size_t i = 0; i < MIN(now.nr_vcpus, m->last.nr_vcpus); i++) {
		const uint64_t *from = m->last.vcpu[i].value, *to = now.vcpu[i].value;
		uint64_t parked_ns = growth(from[PARKED_NS], to[PARKED_NS]);

		if (now.vcpu[i].tid != m->last.vcpu[i].tid) {
			same = false;
			continue;
		}

		/* A vCPU waits only for a sibling that runs. Any other park is an idle. */
		if (m->tenant_of[i] != NO_TENANT)
			c->history[m->tenant_of[i]].waited_ns += MIN(parked_ns, ran_ns) +
				growth(from[RUN_DELAY_NS], to[RUN_DELAY_NS]);
		memcpy(m->last.vcpu[i].value, to, sizeof(now.vcpu[i].value));
	}
	free(now.vcpu);

	return same && now.nr_vcpus == m->last.nr_vcpus;
}

/* Only the whole process has a clock that others can read, so its threads count alike */
static void set_demands(struct census *c, const struct member *m, uint64_t now, uint64_t ns)
{
	for (size_t i = m->first_tenant; i < m->first_tenant + m->nr_tenants; i++) {
		struct tenant *t = &c->host.tenant[i];
		struct history *h = &c->history[i];
		unsigned int demand;

		t->got = (uint64_t)m->got * t->threads / m->threads;
		demand = MIN(t->got + (double)h->waited_ns * ONE_CPU / ns, t->threads * ONE_CPU);
		h->waited_ns = 0;
		t->missed = demand - MIN(demand, t->got);
		if (demand >= t->demand)
			h->peak_at_ns = now;
		if (demand >= t->demand || now - h->peak_at_ns > PEAK_NS)
			t->demand = demand;
	}
}

bool census_measure(struct census *c)
{
	uint64_t now = now_ns();
	bool same = true;

	for (struct member *m = c->member; m < c->member + c->vms.count; m++) {
		uint64_t cpu_ns, ran_ns, ns = now - m->at_ns;

		if (!m->tenant_of || !ns)
			continue;

		cpu_ns = clock_ns(m->clock);
		ran_ns = growth(m->last.cpu_ns, cpu_ns) / m->vms_in_process;
		/* Most VMs of a large host idle, and are not worth the reading */
		if (cpu_ns != m->last.cpu_ns)
			same &= add_waits(c, m, ran_ns);
		m->last.cpu_ns = cpu_ns;
		m->got = (double)ran_ns * ONE_CPU / ns;
		m->at_ns = now;
		c->machine.vms_ns += ran_ns;
		c->host.elapsed_us = MIN(ns / NSEC_PER_USEC, UINT_MAX);
		set_demands(c, m, now, ns);
	}

	return same;
}

int census_look(struct census *c, uint64_t ns)
{
	if (census_take(c))
		return EXIT_FAILURE;

	sleep_until(now_ns() + ns);
	census_measure(c);
	machine_subtract_load(&c->machine, &c->host);
	assign_homes(&c->host);

	return 0;
}

struct standing census_standing(const struct census *c, const struct vm *vm)
{
	const struct member *m = member_for(c, vm);
	struct standing s = { .got = m ? (double)m->got / ONE_CPU : 0 };

	/* Threads on isolated CPUs are in no tenant, and what they get is theirs */
	if (m && m->threads)
		s.share = s.got;

	for (size_t i = 0; m && i < m->nr_tenants; i++) {
		const struct tenant *t = &c->host.tenant[m->first_tenant + i];

		s.wants += (double)t->demand / ONE_CPU;
		s.share += (double)t->share / ONE_CPU - s.got * t->threads / m->threads;
		CPU_OR(&s.proposed, &s.proposed, &t->home);
	}

	s.share = MAX(s.share, 0);

	for (size_t i = 0; m && i < m->last.nr_vcpus; i++) {
		const struct affinity *a = affinity_find(&c->threads, m->last.vcpu[i].tid);

		if (a)
			CPU_OR(&s.home, &s.home, &a->home);
	}

	return s;
}
