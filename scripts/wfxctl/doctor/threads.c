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

char *describe_cpus(const cpu_set_t *cpus)
{
	char *list = format_cpus(cpus);
	char *text = format("CPU%s %s", CPU_COUNT(cpus) > 1 ? "s" : "", list);

	free(list);

	return text;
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
