// SPDX-License-Identifier: GPL-2.0
/* list, get and set: VMs and their settings */
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/units.h"
#include "wfxctl.h"

#define ALL_KNOBS	((1U << WFX_NR_KNOBS) - 1)

static const char *const headings[] = {
	"WFE", "WFI", "YIELD", "SPIN", "PARK", "DEFER", "PV", "SAMPLE", "POLL", "LOCKED",
};

static_assert(ARRAY_SIZE(headings) == WFX_NR_KNOBS, "every knob has a column");

void print_json_identity(const struct vm *vm)
{
	printf("{\"vm\": \"%s\", \"name\": ", vm->id);
	if (vm->name)
		print_escaped(vm->name, FOR_JSON);
	else
		fputs("null", stdout);
	printf(", \"pid\": %d, \"vcpus\": %u", vm->pid, vm->vcpus);
}

static void print_json(const struct vms *vms, unsigned int wanted)
{
	const struct vm *vm;

	putchar('[');
	for_each_vm(vm, vms) {
		const char *comma = "";

		fputs(vm == vms->vm ? "" : ",\n ", stdout);
		print_json_identity(vm);
		printf(", \"uid\": %u, \"comm\": ", vm->uid);
		print_escaped(vm->comm, FOR_JSON);
		fputs(", \"cgroup\": ", stdout);
		print_escaped(vm->cgroup, FOR_JSON);
		fputs(", \"policy\": {", stdout);
		for (int id = 0; id < WFX_NR_KNOBS; id++) {
			const char *value = vm->policy.value[id];
			const char *quote = isdigit(*value) ? "" : "\"";

			if (!(wanted & 1U << id))
				continue;
			printf("%s\"%s\": %s%s%s", comma, wfx_knobs[id].name, quote, value, quote);
			comma = ", ";
		}
		fputs("}}", stdout);
	}
	puts("]");
}

/* The policy, with units on its times */
static struct policy readable(const struct vm *vm)
{
	struct policy policy = vm->policy;

	for (int id = 0; id < WFX_NR_KNOBS; id++) {
		if (wfx_knobs[id].max_ns && isdigit(*policy.value[id]))
			snprintf(policy.value[id], sizeof(policy.value[id]), "%s",
				 format_time(strtoull(vm->policy.value[id], NULL, 10)).text);
	}

	return policy;
}

static void print_table(const struct vms *vms)
{
	const struct vm *vm;
	int width[WFX_NR_KNOBS];

	printf("%-10s %7s %5s ", "VM", "PID", "VCPUS");
	for (int id = 0; id < WFX_NR_KNOBS; id++) {
		width[id] = strlen(headings[id]);
		for_each_vm(vm, vms) {
			int len = strlen(readable(vm).value[id]);

			width[id] = len > width[id] ? len : width[id];
		}
		printf("%-*s ", width[id], headings[id]);
	}
	puts("NAME");

	for_each_vm(vm, vms) {
		struct policy policy = readable(vm);

		printf("%-10s %7d %5u ", vm->id, vm->pid, vm->vcpus);
		for (int id = 0; id < WFX_NR_KNOBS; id++)
			printf("%-*s ", width[id], policy.value[id]);
		print_vm_name(vm);
		putchar('\n');
	}
}

/* For one VM, these are arguments for "set" */
static void print_settings(const struct vms *vms, unsigned int wanted)
{
	const struct vm *vm;

	for_each_vm(vm, vms) {
		for (int id = 0; id < WFX_NR_KNOBS; id++) {
			if (!(wanted & 1U << id))
				continue;
			if (vms->all)
				printf("%s ", vm->id);
			printf("%s=%s\n", wfx_knobs[id].name, vm->policy.value[id]);
		}
	}
}

int cmd_list(const struct options *opts)
{
	struct vms vms;

	if (vms_find(&vms, "all"))
		return EXIT_FAILURE;

	if (opts->json)
		print_json(&vms, ALL_KNOBS);
	else
		print_table(&vms);
	vms_free(&vms);

	return 0;
}

int cmd_get(const struct options *opts)
{
	unsigned int wanted = opts->nr_args > 1 ? 0 : ALL_KNOBS;
	struct vms vms;

	for (int i = 1; i < opts->nr_args; i++) {
		int id = find_knob(opts->args[i]);

		if (id < 0)
			return EXIT_USAGE;
		wanted |= 1U << id;
	}

	if (vms_find(&vms, opts->args[0]))
		return EXIT_FAILURE;

	if (opts->json)
		print_json(&vms, wanted);
	else
		print_settings(&vms, wanted);
	vms_free(&vms);

	return 0;
}

/* The shell has split $(cat FILE) at every space, also inside a setting */
static bool parse_words(struct policy *policy, char **words, int count)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	bool good = false;

	for (int i = 0; i < count; i++)
		fprintf(out, "%s ", words[i]);
	must(fclose(out) ? NULL : text);

	if (count > 1 && strchr(text, '#'))
		complain("cannot tell where the comment behind '#' ends; quote the whole text, as in \"$(cat FILE)\"");
	else
		good = !policy_parse(policy, text);
	free(text);

	return good;
}

int cmd_set(const struct options *opts)
{
	struct policy policy;
	struct vms vms;
	int status;

	if (!parse_words(&policy, opts->args + 1, opts->nr_args - 1))
		return EXIT_USAGE;

	if (vms_find(&vms, opts->args[0]))
		return EXIT_FAILURE;

	status = vms_apply(&vms, &policy);
	vms_free(&vms);

	return status;
}
