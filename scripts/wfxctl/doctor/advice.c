// SPDX-License-Identifier: GPL-2.0
/* doctor: settings that do not suit a VM, or the placement of its threads */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../wfxctl.h"
#include "doctor.h"

/* Fewer events than this say little */
#define ENOUGH	10000

static unsigned int nr_advices;

static void __printf(2, 3) advice(const struct vm *vm, const char *fmt, ...)
{
	va_list args;

	printf("advice: VM %s (", vm->id);
	print_vm_name(vm);
	fputs("): ", stdout);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
	nr_advices++;
}

static bool never_traps(const struct vm *vm, enum wfx_knob knob, bool stock_never_traps)
{
	return policy_has(&vm->policy, knob, "notrap") ||
	       (stock_never_traps && policy_has(&vm->policy, knob, "stock"));
}

static bool cpus_of(pid_t tid, cpu_set_t *cpus)
{
	return tid && !sched_getaffinity(tid, sizeof(*cpus), cpus);
}

static bool is_within(const cpu_set_t *inner, const cpu_set_t *outer)
{
	cpu_set_t both;

	CPU_AND(&both, inner, outer);

	return CPU_EQUAL(&both, inner);
}

/* Counts the VM's vCPUs that can run nowhere but on @cpus */
static int confined_to(const struct vm_sample *s, const cpu_set_t *cpus)
{
	cpu_set_t own;
	int count = 0;

	for (size_t i = 0; i < s->nr_vcpus; i++)
		count += cpus_of(s->vcpu[i].tid, &own) && is_within(&own, cpus);

	return count;
}

/* Adds the CPUs that the VM's vCPUs fill, with @spare vCPUs left over */
static bool find_filled(const struct vm_sample *s, int spare, cpu_set_t *filled)
{
	cpu_set_t cpus, previous = {};
	bool found = false;

	for (size_t i = 0; i < s->nr_vcpus; i++) {
		if (!cpus_of(s->vcpu[i].tid, &cpus) || CPU_EQUAL(&cpus, &previous))
			continue;

		previous = cpus;
		if (confined_to(s, &cpus) >= CPU_COUNT(&cpus) + spare) {
			CPU_OR(filled, filled, &cpus);
			found = true;
		}
	}

	return found;
}

static bool is_vcpu(const struct sample *sample, pid_t tid)
{
	for (size_t i = 0; i < sample->count; i++) {
		for (size_t j = 0; j < sample->of[i].nr_vcpus; j++) {
			if (sample->of[i].vcpu[j].tid == tid)
				return true;
		}
	}

	return false;
}

static void check_thread(const struct vm *vm, int tasks, pid_t tid, const cpu_set_t *untrapped)
{
	char *path, *comm, *name;
	cpu_set_t cpus;
	int cpu = 0;

	if (!cpus_of(tid, &cpus) || !is_within(&cpus, untrapped))
		return;

	while (!CPU_ISSET(cpu, &cpus))
		cpu++;

	path = format("%d/comm", tid);
	comm = read_text(tasks, path);
	name = escape(comm ? comm : "?", FOR_TERMINAL);
	advice(vm, "emulator thread %d (%s) is pinned on CPU %d%s, which a vCPU with untrapped WFI never leaves; pin it elsewhere, or set wfi_trap=auto",
	       tid, name, cpu, CPU_COUNT(&cpus) > 1 ? " and others like it" : "");
	free(name);
	free(comm);
	free(path);
}

/* vhost's workers are threads of the VMM too */
static void check_threads(const struct sample *sample, const struct vm *vm,
			  const cpu_set_t *untrapped)
{
	char *path = format("/proc/%d/task", vm->pid);
	DIR *tasks = opendir(path);
	struct dirent *entry;

	while (tasks && (entry = readdir(tasks))) {
		pid_t tid = atoi(entry->d_name);

		if (!is_vcpu(sample, tid))
			check_thread(vm, dirfd(tasks), tid, untrapped);
	}

	if (tasks)
		closedir(tasks);
	free(path);
}

static void check_placement(const struct host *host, const struct sample *sample)
{
	const struct vm_sample *s, *end = sample->of + sample->count;
	cpu_set_t untrapped = {}, crowded = {};

	for (s = sample->of; s < end; s++) {
		if (never_traps(s->vm, WFX_WFI_TRAP, host->wfi_untrapped))
			find_filled(s, 0, &untrapped);
		if (never_traps(s->vm, WFX_WFE_TRAP, host->wfe_untrapped) &&
		    find_filled(s, 1, &crowded))
			advice(s->vm, "vCPUs share CPUs with WFE untrapped, so a waiter spins for whole time slices; set wfe_trap=auto");
	}

	for (s = sample->of; s < end && CPU_COUNT(&untrapped); s++)
		check_threads(sample, s->vm, &untrapped);
}

static void check_settings(const struct host *host, const struct vm *vm)
{
	bool mainline = true;

	for (int id = 0; id < WFX_LOCKED; id++)
		mainline &= policy_has(&vm->policy, id, wfx_knobs[id].mainline);

	if (mainline)
		advice(vm, "has mainline's settings, as a VM does that is older than the module; 'wfxctl set' changes them");
	if (host->lacks_lazy_preemption && !policy_has(&vm->policy, WFX_DEFER_NS, "0"))
		advice(vm, "defer_ns does nothing without lazy preemption; boot with preempt=lazy");
}

static bool outweighs(const struct vm_sample *s, const char *bad, const char *good)
{
	return sample_counter(s, bad) >= ENOUGH && sample_counter(s, bad) > sample_counter(s, good);
}

static void check_counters(const struct vm_sample *s)
{
	if (outweighs(s, "wait_fallback", "wait_recognised"))
		advice(s->vm, "most of its waits cannot be read, so it gets no more than yield=ipi gives");
	if (outweighs(s, "park_timeout", "park_woken"))
		advice(s->vm, "most of its parks run to their limit; lower park_ns, or set it to 0");
	if (outweighs(s, "defer_refused", "defer_granted"))
		advice(s->vm, "its critical sections outlast defer_ns");
}

int advise(const struct host *host)
{
	struct sample sample = {};
	bool is_root = !geteuid();
	const struct vm *vm;

	if (is_root ? sample_take(&sample, "all", true) : vms_find(&sample.vms, "all"))
		return EXIT_FAILURE;

	printf("VMs:         %zu\n", sample.vms.count);
	for_each_vm(vm, &sample.vms)
		check_settings(host, vm);
	for (size_t i = 0; i < sample.count; i++)
		check_counters(&sample.of[i]);

	if (!is_root || !sees_host_pids()) {
		puts("The threads of VMs were not checked: that takes root, outside any container.");
	} else {
		check_placement(host, &sample);
		if (!nr_advices)
			puts("No advice for the VMs.");
	}
	sample_free(&sample);

	return 0;
}
