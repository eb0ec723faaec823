// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/sample.h"
#include "../lib/util.h"
#include "threads.h"

void threads_add(struct threads *all, const struct vm *vm)
{
	struct vm_sample s = { .vm = vm };

	if (!sees_host_pids() || read_vcpus(&s))
		return;

	for (size_t i = 0; i < s.nr_vcpus; i++) {
		struct thread t = { .vm = vm, .index = i, .tid = s.vcpu[i].tid };

		if (!t.tid || sched_getaffinity(t.tid, sizeof(t.cpus), &t.cpus))
			continue;

		t.fifo = (sched_getscheduler(t.tid) & ~SCHED_RESET_ON_FORK) == SCHED_FIFO;
		all->thread = grow(all->thread, &all->count, sizeof(t));
		all->thread[all->count - 1] = t;
	}
	free(s.vcpu);
}

bool is_within(const cpu_set_t *inner, const cpu_set_t *outer)
{
	cpu_set_t both;

	CPU_AND(&both, inner, outer);

	return CPU_EQUAL(&both, inner);
}

char *describe_cpus(const cpu_set_t *cpus)
{
	char *text, separator = ' ';
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputs(CPU_COUNT(cpus) > 1 ? "CPUs" : "CPU", out);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;

		if (!cpu || !CPU_ISSET(cpu - 1, cpus))
			fprintf(out, "%c%d", separator, cpu);
		else if (!CPU_ISSET(cpu + 1, cpus))
			fprintf(out, "-%d", cpu);
		separator = ',';
	}

	return must(fclose(out) ? NULL : text);
}

/* The kernel takes dashes and underscores alike */
static bool boot_untraps(enum wfx_knob knob)
{
	static char *cmdline;

	if (!cmdline) {
		cmdline = read_text(AT_FDCWD, "/proc/cmdline") ?: must(strdup(""));
		for (char *dash = cmdline; (dash = strchr(dash, '-'));)
			*dash = '_';
	}

	return strstr(cmdline, knob == WFX_WFE_TRAP ? "kvm_arm.wfe_trap_policy=notrap" :
						      "kvm_arm.wfi_trap_policy=notrap");
}

static bool is_untrapped(const char *mode, enum wfx_knob knob)
{
	return !strcmp(mode, "notrap") || (!strcmp(mode, "stock") && boot_untraps(knob));
}

bool never_traps(const struct policy *policy, enum wfx_knob knob, unsigned int vcpu)
{
	return is_untrapped(policy_for_vcpu(policy, knob, vcpu), knob);
}

char *settings_to_trap(const struct policy *policy, enum wfx_knob knob)
{
	const char *name = wfx_key_name(knob), *overrides = wfx_key_name(overrides_key(knob));

	if (policy_has(policy, overrides_key(knob), WFX_INHERIT_WORD))
		return format("%s=auto", name);
	if (!is_untrapped(policy_get(policy, knob), knob))
		return format("%s=" WFX_INHERIT_WORD, overrides);

	return format("%s=auto %s=" WFX_INHERIT_WORD, name, overrides);
}
