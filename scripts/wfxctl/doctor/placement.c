// SPDX-License-Identifier: GPL-2.0
/* doctor: threads that are confined to the wrong CPUs */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"

/* A CPU idles if it does so for three quarters of a look */
#define LOOK_US		300000

static void find_idle_cpus(cpu_set_t *idle)
{
	struct cpu_times before, after;

	read_cpu_times(&before);
	usleep(LOOK_US);
	read_cpu_times(&after);

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &after.online) &&
		    4 * growth(before.idle[cpu], after.idle[cpu]) >=
		    3 * growth(before.total[cpu], after.total[cpu]))
			CPU_SET(cpu, idle);
	}
}

/* Counts the vCPUs that can run nowhere but on @cpus; with @vm, only its own */
static int confined_to(const struct threads *all, const struct vm *vm, const cpu_set_t *cpus)
{
	const struct thread *t;
	int count = 0;

	for_each_thread(t, all)
		count += (!vm || t->vm == vm) && is_within(&t->cpus, cpus);

	return count;
}

/* Is it the first of the vCPUs that have its very CPUs? */
static bool leads(const struct threads *all, const struct thread *own)
{
	for (const struct thread *t = all->thread; t < own; t++) {
		if (CPU_EQUAL(&t->cpus, &own->cpus))
			return false;
	}

	return true;
}

static void check_untrapped_wfe(const struct threads *all, const struct vm *vm)
{
	const struct thread *t;
	char *settings;

	for_each_thread(t, all) {
		if (t->vm != vm || !never_traps(&vm->policy, WFX_WFE_TRAP, t->index) ||
		    confined_to(all, vm, &t->cpus) <= CPU_COUNT(&t->cpus))
			continue;

		settings = settings_to_trap(&vm->policy, WFX_WFE_TRAP);
		give_advice(vm, set_command(vm, settings),
			    "vCPUs share CPUs with WFE untrapped, so a waiter spins for whole time slices");
		free(settings);
		return;
	}
}

/* Adds the CPUs that vCPUs with untrapped WFI fill. Returns the VM of one, or NULL. */
static const struct vm *find_never_idle(const struct threads *all, cpu_set_t *filled)
{
	struct threads untrapped = {};
	const struct vm *found = NULL;
	const struct thread *t;

	for_each_thread(t, all) {
		if (!never_traps(&t->vm->policy, WFX_WFI_TRAP, t->index))
			continue;
		untrapped.thread = grow(untrapped.thread, &untrapped.count, sizeof(*t));
		untrapped.thread[untrapped.count - 1] = *t;
	}

	for_each_thread(t, &untrapped) {
		if (confined_to(&untrapped, NULL, &t->cpus) >= CPU_COUNT(&t->cpus)) {
			CPU_OR(filled, filled, &t->cpus);
			found = t->vm;
		}
	}
	free(untrapped.thread);

	return found;
}

static bool is_vcpu(const struct threads *all, pid_t tid)
{
	const struct thread *t;

	for_each_thread(t, all) {
		if (t->tid == tid)
			return true;
	}

	return false;
}

/* @others are the CPUs that are on line and not @filled */
static void check_thread(const struct vm *vm, int tasks, pid_t tid, const cpu_set_t *filled,
			 const cpu_set_t *others)
{
	char *path, *comm, *name, *place, *target;
	cpu_set_t cpus;

	if (!tid || sched_getaffinity(tid, sizeof(cpus), &cpus) || !is_within(&cpus, filled))
		return;

	path = format("%d/comm", tid);
	comm = read_text(tasks, path);
	name = escape(comm ?: "?", FOR_TERMINAL);
	place = describe_cpus(&cpus);
	target = describe_cpus(others);
	give_advice(vm, format("taskset -pc%s %d", strchr(target, ' '), tid),
		    "emulator thread %d (%s) %s %s, which a vCPU with untrapped WFI never leaves",
		    tid, name, CPU_COUNT(&cpus) > 1 ? "can run only on" : "is pinned on", place);
	free(target);
	free(place);
	free(name);
	free(comm);
	free(path);
}

/* vhost's workers are threads of the VMM too */
static void check_emulator(const struct threads *all, const struct vm *vm, const cpu_set_t *filled,
			   const cpu_set_t *others)
{
	char *path = format("/proc/%d/task", vm->pid);
	DIR *tasks = opendir(path);
	struct dirent *entry;

	while (tasks && (entry = readdir(tasks))) {
		pid_t tid = atoi(entry->d_name);

		if (!is_vcpu(all, tid))
			check_thread(vm, dirfd(tasks), tid, filled, others);
	}

	if (tasks)
		closedir(tasks);
	free(path);
}

static void check_untrapped_wfi(const struct vms *vms, const struct threads *all,
				const cpu_set_t *online)
{
	cpu_set_t filled = {}, others;
	const struct vm *vm, *filler = find_never_idle(all, &filled);
	char *settings;

	if (!filler)
		return;

	CPU_XOR(&others, online, &filled);
	if (CPU_COUNT(&others)) {
		for_each_vm(vm, vms)
			check_emulator(all, vm, &filled, &others);
		return;
	}

	settings = settings_to_trap(&filler->policy, WFX_WFI_TRAP);
	give_advice(filler, set_command(filler, settings),
		    "vCPUs with untrapped WFI fill every CPU of the host, so all other threads compete with them");
	free(settings);
}

/* Takes a CPU out of @idle for each vCPU too many on those of @first, as far as they last */
static void spread(const struct threads *all, const struct thread *first, int count,
		   cpu_set_t *idle)
{
	int surplus = count - CPU_COUNT(&first->cpus), cpu = 0;
	char *mend = NULL, *place, *longer;
	const struct thread *t;

	for (t = all->thread + all->count - 1; t > first && surplus && CPU_COUNT(idle); t--) {
		if (!CPU_EQUAL(&t->cpus, &first->cpus))
			continue;

		while (!CPU_ISSET(cpu, idle))
			cpu++;
		CPU_CLR(cpu, idle);
		longer = format("%s%staskset -pc %d %d", mend ?: "", mend ? "; " : "", cpu, t->tid);
		free(mend);
		mend = longer;
		surplus--;
	}

	place = describe_cpus(&first->cpus);
	if (mend)
		give_advice(first->vm, mend, "%d vCPUs are pinned to %s while other CPUs idle",
			    count, place);
	free(place);
}

/* A CPU that a vCPU is pinned to is kept for it, however idle it is */
static void check_crowds(const struct threads *all, const cpu_set_t *online)
{
	cpu_set_t idle = {}, taken = {}, both;
	const struct thread *t;
	bool looked = false;

	for_each_thread(t, all) {
		if (!is_within(online, &t->cpus) && leads(all, t) &&
		    confined_to(all, NULL, &t->cpus) >= CPU_COUNT(&t->cpus))
			CPU_OR(&taken, &taken, &t->cpus);
	}

	for_each_thread(t, all) {
		int count = leads(all, t) ? confined_to(all, NULL, &t->cpus) : 0;

		if (count <= CPU_COUNT(&t->cpus) || is_within(online, &t->cpus))
			continue;

		if (!looked) {
			find_idle_cpus(&idle);
			CPU_AND(&both, &idle, &taken);
			CPU_XOR(&idle, &idle, &both);
		}
		looked = true;
		spread(all, t, count, &idle);
	}
}

void check_placement(const struct vms *vms, const struct threads *all)
{
	struct cpu_times times;
	const struct vm *vm;

	read_cpu_times(&times);
	for_each_vm(vm, vms)
		check_untrapped_wfe(all, vm);
	check_untrapped_wfi(vms, all, &times.online);
	check_crowds(all, &times.online);
}
