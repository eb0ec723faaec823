// SPDX-License-Identifier: GPL-2.0
/* doctor: settings that do not suit a VM */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../config/profile.h"
#include "doctor.h"
#include "hang.h"

/* Fewer events than this say little */
#define ENOUGH	10000

static unsigned int nr_advices;

static void begin_line(const char *kind, const struct vm *vm)
{
	printf("%s: VM %s (", kind, vm->id);
	print_vm_name(vm);
	fputs("): ", stdout);
}

void give_advice(const struct vm *vm, char *mend, const char *fmt, ...)
{
	va_list args;

	begin_line("advice", vm);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');

	printf("  mend: %s\n", mend);
	free(mend);
	nr_advices++;
}

char *set_command(const struct vm *vm, const char *settings)
{
	return format("wfxctl set %s %s", vm->id, settings);
}

/* Mainline's settings are deliberate if anybody has set them, here or for all new VMs */
static bool is_left_behind(const struct config *config, const struct vm *vm)
{
	struct policy fresh = vm->policy;

	for (int knob = 0; knob < WFX_NR_KNOBS; knob++) {
		/* Without parking it does nothing, so a canary need not name it */
		if (knob != WFX_SAMPLE_NS)
			policy_put(&fresh, knob, "default");
	}
	resolve_defaults(&fresh);

	return !*vm->writers && !strcmp(profile_of(config, &vm->policy), "mainline") &&
	       strcmp(profile_of(config, &fresh), "mainline");
}

static void check_settings(const struct config *config, const struct vms *vms,
			   bool lacks_lazy_preemption)
{
	bool defers = false;
	const struct vm *vm;

	for_each_vm(vm, vms) {
		defers |= !policy_has(&vm->policy, WFX_DEFER_NS, "0");
		if (is_left_behind(config, vm))
			give_advice(vm, set_command(vm, "profile=" BASE_PROFILE),
				    "has mainline's settings only because it is older than the module");
	}

	if (defers && lacks_lazy_preemption)
		puts("note: defer_ns does nothing without lazy preemption; boot with preempt=lazy");
}

static bool outweighs(const struct vm_sample *s, const char *bad, const char *good)
{
	return sample_counter(s, bad) >= ENOUGH && sample_counter(s, bad) > sample_counter(s, good);
}

/* The counters are of the VM's whole life, so a setting that is off already gets no advice */
static void check_counters(const struct vm_sample *s, const struct threads *all)
{
	const struct vm *vm = s->vm;
	const struct thread *t;
	bool fifo = false;

	for_each_thread(t, all)
		fifo |= t->vm == vm && t->fifo;

	if (outweighs(s, "wait_fallback", "wait_recognised")) {
		begin_line("note", vm);
		puts("most of its waits cannot be read, so it gets no more than yield=ipi gives");
	}
	if (outweighs(s, "park_timeout", "park_woken") && !fifo &&
	    !policy_has(&vm->policy, WFX_PARK_NS, "0"))
		give_advice(vm, set_command(vm, "park_ns=0"), "most of its parks run to their limit");
	if (outweighs(s, "defer_refused", "defer_granted") &&
	    !policy_has(&vm->policy, WFX_DEFER_NS, "0"))
		give_advice(vm, set_command(vm, "defer_ns=0"), "its critical sections outlast defer_ns");
}

static void check_threads(const struct sample *sample)
{
	struct threads all = {};
	const struct vm *vm;

	for_each_vm(vm, &sample->vms)
		threads_add(&all, vm);

	for_each_vm(vm, &sample->vms) {
		struct hang hang = find_hang(&all, vm, &vm->policy);

		if (hang.cause)
			give_advice(vm, set_command(vm, hang.settings), "%s", hang.cause);
		free(hang.cause);
		free(hang.settings);
	}

	check_quotas(&all);
	check_placement(&sample->vms, &all);
	if (all.count && sample->count > 1)
		check_shares();
	for (size_t i = 0; i < sample->count; i++)
		check_counters(&sample->of[i], &all);
	free(all.thread);
}

int advise(const struct config *config, bool lacks_lazy_preemption)
{
	struct sample sample = {};
	bool is_root = !geteuid();

	if (is_root ? sample_take(&sample, "all", true) : vms_find(&sample.vms, "all"))
		return EXIT_FAILURE;

	printf("VMs:         %zu\n", sample.vms.count);
	check_settings(config, &sample.vms, lacks_lazy_preemption);
	check_threads(&sample);

	if (!is_root || !sees_host_pids())
		puts("The threads of VMs were not checked: that takes root, outside any container.");
	else if (!nr_advices)
		puts("No advice for the VMs.");
	sample_free(&sample);

	return nr_advices ? EXIT_FAILURE : 0;
}
