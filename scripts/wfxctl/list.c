// SPDX-License-Identifier: GPL-2.0
/* list and get: VMs and their settings */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "config/profile.h"
#include "lib/text.h"
#include "lib/units.h"
#include "wfxctl.h"

/* What "get" can show: the keys, the profile, and then the read-only files */
#define PROFILE_ITEM	WFX_NR_KEYS
#define ALL_KEYS	((1U << WFX_NR_KEYS) - 1)

static const char *const facts[] = {
	PROFILE_KEY, "wfe_state", "wfi_state", "writers", "pid", "uid", "comm", "cgroup", "vcpus",
	"debugfs_name", NULL
};

static const char *const headings[] = {
	"WFE", "WFI", "YIELD", "SPIN", "PARK", "DEFER", "PV", "SAMPLE", "POLL", "LOCKED",
	"PROFILE",
};

static_assert(ARRAY_SIZE(headings) == WFX_NR_KNOBS + 1, "every knob has a column");

static void print_json_text(const char *text)
{
	if (text)
		print_escaped(text, FOR_JSON);
	else
		fputs("null", stdout);
}

void print_json_identity(const struct vm *vm)
{
	printf("{\"vm\": \"%s\", \"name\": ", vm->id);
	print_json_text(vm->names.name);
	fputs(", \"uuid\": ", stdout);
	print_json_text(vm->names.uuid);
	printf(", \"pid\": %d, \"vcpus\": %u", vm->pid, vm->vcpus);
}

/* For the caller to free. It complains and returns NULL if the file cannot be read. */
static char *read_fact(const struct config *config, const struct vm *vm, int fact)
{
	char *text = fact ? read_text(vm->dir, facts[fact]) :
			    must(strdup(profile_of(config, &vm->policy)));

	if (!text)
		vm_complain(vm, facts[fact], errno);

	return text;
}

static void print_json_policy(const struct policy *policy, unsigned int wanted)
{
	const char *comma = "";

	fputs(", \"policy\": {", stdout);
	for (int key = 0; key < WFX_NR_KEYS; key++) {
		const char *value = policy_get(policy, key), *quote = isdigit(*value) ? "" : "\"";

		if (!(wanted & 1U << key))
			continue;
		printf("%s\"%s\": %s%s%s", comma, wfx_key_name(key), quote, value, quote);
		comma = ", ";
	}
	putchar('}');
}

static int print_json_files(const struct vm *vm, unsigned int wanted)
{
	const char *opening = ", \"files\": {";
	int status = 0;

	for (int fact = 1; facts[fact]; fact++) {
		char *text;

		if (!(wanted & 1U << (PROFILE_ITEM + fact)))
			continue;

		text = read_fact(NULL, vm, fact);
		status |= !text;
		printf("%s\"%s\": ", opening, facts[fact]);
		print_escaped(text ?: "", FOR_JSON);
		opening = ", ";
		free(text);
	}
	if (wanted >> (PROFILE_ITEM + 1))
		putchar('}');

	return status;
}

static int print_json(const struct config *config, const struct vms *vms, unsigned int wanted)
{
	const struct vm *vm;
	int status = 0;

	putchar('[');
	for_each_vm(vm, vms) {
		fputs(vm == vms->vm ? "" : ",\n ", stdout);
		print_json_identity(vm);
		printf(", \"uid\": %u, \"comm\": ", vm->uid);
		print_escaped(vm->comm, FOR_JSON);
		fputs(", \"cgroup\": ", stdout);
		print_escaped(vm->cgroup, FOR_JSON);
		printf(", \"profile\": \"%s\"", profile_of(config, &vm->policy));
		print_json_policy(&vm->policy, wanted);
		status |= print_json_files(vm, wanted);
		putchar('}');
	}
	puts("]");

	return status;
}

struct row {
	char cell[WFX_NR_KNOBS + 1][64];
};

/* The knobs, with units on their times, and then the profile */
static struct row row_of(const struct config *config, const struct vm *vm)
{
	struct row row;

	for (int id = 0; id < WFX_NR_KNOBS; id++) {
		const char *value = policy_get(&vm->policy, id);
		bool overridden = id <= WFX_WFI_TRAP &&
				  !policy_has(&vm->policy, overrides_key(id), WFX_INHERIT_WORD);

		snprintf(row.cell[id], sizeof(*row.cell), "%s%s",
			 wfx_knobs[id].max_ns && isdigit(*value) ?
				format_time(strtoull(value, NULL, 10)).text : value,
			 overridden ? "*" : "");
	}
	snprintf(row.cell[WFX_NR_KNOBS], sizeof(*row.cell), "%s", profile_of(config, &vm->policy));

	return row;
}

static void print_table(const struct config *config, const struct vms *vms)
{
	struct row *rows = must(calloc(vms->count + 1, sizeof(*rows)));
	int width[ARRAY_SIZE(headings)];

	for (size_t i = 0; i < vms->count; i++)
		rows[i] = row_of(config, &vms->vm[i]);

	printf("%-10s %7s %5s ", "VM", "PID", "VCPUS");
	for (size_t column = 0; column < ARRAY_SIZE(headings); column++) {
		width[column] = strlen(headings[column]);
		for (size_t i = 0; i < vms->count; i++) {
			int len = strlen(rows[i].cell[column]);

			width[column] = len > width[column] ? len : width[column];
		}
		printf("%-*s ", width[column], headings[column]);
	}
	puts("NAME");

	for (size_t i = 0; i < vms->count; i++) {
		const struct vm *vm = &vms->vm[i];

		printf("%-10s %7d %5u ", vm->id, vm->pid, vm->vcpus);
		for (size_t column = 0; column < ARRAY_SIZE(headings); column++)
			printf("%-*s ", width[column], rows[i].cell[column]);
		print_vm_name(vm);
		putchar('\n');
	}
	free(rows);
}

/* A line for each of the text's. For one VM, those of the keys are arguments for "set". */
static void print_item(const struct vms *vms, const struct vm *vm, const char *name, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		if (vms->pattern)
			printf("%s ", vm->id);
		printf("%s=", name);
		print_escaped(line, FOR_TERMINAL);
		putchar('\n');
	}
}

static int print_items(const struct config *config, const struct vms *vms, unsigned int wanted)
{
	const struct vm *vm;
	int status = 0;

	for_each_vm(vm, vms) {
		for (int item = 0; wanted >> item; item++) {
			int fact = item - PROFILE_ITEM;
			char *text;

			if (!(wanted & 1U << item))
				continue;

			text = fact < 0 ? must(strdup(policy_get(&vm->policy, item))) :
					  read_fact(config, vm, fact);
			status |= !text;
			print_item(vms, vm, fact < 0 ? wfx_key_name(item) : facts[fact], text);
			free(text);
		}
	}

	return status;
}

/* With no items @wanted, the table. A mistake in the file is no failure. */
static int show(const char *which, bool json, unsigned int wanted)
{
	struct config config = {};
	struct vms vms;
	int status = 0;

	if (vms_find(&vms, which))
		return EXIT_FAILURE;
	if (json || !wanted || wanted & 1U << PROFILE_ITEM)
		config_in_force(&config);

	if (json)
		status = print_json(&config, &vms, wanted ?: ALL_KEYS);
	else if (wanted)
		status = print_items(&config, &vms, wanted);
	else
		print_table(&config, &vms);

	config_free(&config);
	vms_free(&vms);

	return status;
}

int cmd_list(const struct options *opts)
{
	struct config config;

	if (!opts->profiles) {
		allow_stock(false);
		return show("all", opts->json, 0);
	}
	if (opts->json) {
		complain("--profiles does not go with --json");
		return EXIT_USAGE;
	}

	config_in_force(&config);
	print_profiles(&config, stdout, "\n");
	putchar('\n');
	config_free(&config);

	return 0;
}

int cmd_get(const struct options *opts)
{
	unsigned int wanted = opts->nr_args > 1 ? 0 : ALL_KEYS;

	for (int i = 1; i < opts->nr_args; i++) {
		const char *name = opts->args[i];
		int key = key_called(name), fact = find_word(facts, name, strlen(name));

		if (key < 0 && fact < 0) {
			complain_of_key(name, "profile, wfe_state, wfi_state, writers, pid, uid, comm, cgroup, vcpus, debugfs_name");
			return EXIT_USAGE;
		}
		wanted |= 1U << (key < 0 ? PROFILE_ITEM + fact : key);
	}

	return show(opts->args[0], opts->json, wanted);
}
