// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "../config/profile.h"
#include "../lib/util.h"
#include "hang.h"

/* The SCHED_FIFO vCPUs that can run nowhere but on some CPUs */
struct crowd {
	int all, siblings, never_idle;
	bool untrapped_wfe;
};

static struct crowd crowd_of(const struct threads *all, const struct thread *own,
			     const struct policy *policy)
{
	struct crowd crowd = {};
	const struct thread *t;

	for_each_thread(t, all) {
		bool sibling = !strcmp(t->vm->id, own->vm->id);

		if (!t->fifo || !is_within(&t->cpus, &own->cpus))
			continue;

		crowd.all++;
		crowd.siblings += sibling;
		crowd.never_idle += never_traps(sibling ? policy : &t->vm->policy, WFX_WFI_TRAP,
						t->index);
		crowd.untrapped_wfe |= sibling && never_traps(policy, WFX_WFE_TRAP, t->index);
	}

	return crowd;
}

/* Frees @more */
static void append(char **text, char *more)
{
	char *longer = format("%s%s%s", *text ?: "", *text ? " " : "", more);

	free(*text);
	free(more);
	*text = longer;
}

/* A real-time waiter leaves its CPU only by parking, and some waits take a sample to find */
static char *settings_to_park(const struct policy *policy, bool untrapped_wfe)
{
	char *settings = untrapped_wfe ? settings_to_trap(policy, WFX_WFE_TRAP) : NULL;

	if (!policy_has(policy, WFX_YIELD, "waiter"))
		append(&settings, format("yield=waiter"));
	if (policy_has(policy, WFX_PARK_NS, "0"))
		append(&settings, format("park_ns=1ms"));
	if (policy_has(policy, WFX_SAMPLE_NS, "0"))
		append(&settings, format("sample_ns=auto"));

	return settings;
}

static struct hang hang_at(const struct threads *all, const struct thread *t,
			   const struct policy *policy)
{
	struct crowd crowd = crowd_of(all, t, policy);
	int room = CPU_COUNT(&t->cpus);
	bool idle = crowd.all > room && crowd.never_idle >= room &&
		    never_traps(policy, WFX_WFI_TRAP, t->index);
	struct hang hang = {};
	char *cpus;

	if (crowd.siblings > room)
		hang.settings = settings_to_park(policy, crowd.untrapped_wfe);
	if (idle)
		append(&hang.settings, settings_to_trap(policy, WFX_WFI_TRAP));
	if (!hang.settings)
		return hang;

	cpus = describe_cpus(&t->cpus);
	hang.cause = format("%d SCHED_FIFO vCPUs share %s, and %s, so the guest %s",
			    crowd.all, cpus,
			    idle ? "an idle one with untrapped WFI never leaves it" :
				   "one that waits for another does not always park",
			    idle ? "hangs" : "can hang");
	free(cpus);

	return hang;
}

struct hang find_hang(const struct threads *all, const struct vm *vm, const struct policy *policy)
{
	struct hang hang = {};
	const struct thread *t;

	for_each_thread(t, all) {
		if (!hang.cause && t->fifo && !strcmp(t->vm->id, vm->id))
			hang = hang_at(all, t, policy);
	}

	return hang;
}

static bool has_fifo_vcpu(const struct vm *vm)
{
	struct threads own = {};
	const struct thread *t;
	bool found = false;

	threads_add(&own, vm);
	for_each_thread(t, &own)
		found |= t->fifo;
	free(own.thread);

	return found;
}

void warn_of_hang(const struct vm *vm, const struct policy *changes)
{
	struct policy policy = vm->policy;
	struct threads all = {};
	const struct vm *other;
	struct hang hang;
	struct vms vms;

	if (!has_fifo_vcpu(vm) || vms_find(&vms, "all"))
		return;

	for_each_vm(other, &vms)
		threads_add(&all, other);
	policy_overlay(&policy, changes);
	resolve_defaults(&policy);

	hang = find_hang(&all, vm, &policy);
	if (hang.cause)
		complain("warning: in VM %s, %s; 'wfxctl set %s %s' mends that", vm->id, hang.cause,
			 vm->id, hang.settings);

	free(hang.cause);
	free(hang.settings);
	free(all.thread);
	vms_free(&vms);
}
