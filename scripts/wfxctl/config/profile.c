// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../lib/util.h"
#include "../lib/vm.h"
#include "profile.h"

/* Not "default", which follows the module's parameters, and those may be mainline's */
#define BALANCED	"wfe_trap=auto wfi_trap=auto yield=waiter spin_ns=auto park_ns=1ms " \
			"defer_ns=100us sample_ns=auto"

/* Each starts from mainline's values, and takes its settings in order */
static const struct builtin {
	const char *name;
	const char *settings[3];
} builtins[] = {
	{ "mainline", { } },
	{ BASE_PROFILE, { BALANCED } },
	{ "latency", { BALANCED, "wfi_trap=notrap" } },
	{ "frugal", { BALANCED, "wfe_trap=trap wfi_trap=trap halt_poll_ns=0" } },
};

static bool find_builtin(const char *name, struct policy *policy)
{
	for (const struct builtin *b = builtins; b < builtins + ARRAY_SIZE(builtins); b++) {
		struct policy layer;

		if (strcmp(b->name, name))
			continue;

		*policy = (struct policy){};
		for (int key = 0; key < WFX_NR_KEYS; key++)
			policy_put(policy, key, key == WFX_LOCKED ? "" : mainline_value(key));
		for (const char *const *text = b->settings; *text && !policy_parse(&layer, *text);
		     text++)
			policy_overlay(policy, &layer);

		return true;
	}

	return false;
}

bool profile_is_reserved(const char *name)
{
	struct policy policy;

	return find_builtin(name, &policy) || !strcmp(name, NO_PROFILE);
}

const struct section *profile_section(const struct config *config, const char *name)
{
	for (size_t i = 0; i < config->count; i++) {
		if (config->section[i].kind == PROFILE && !strcmp(config->section[i].name, name))
			return &config->section[i];
	}

	return NULL;
}

static int complain_of_profile(const struct config *config, const char *name)
{
	char *names;
	size_t size;
	FILE *out = must(open_memstream(&names, &size));

	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		fprintf(out, "%s%s", i ? ", " : "", builtins[i].name);
	for (size_t i = 0; i < config->count; i++) {
		if (config->section[i].kind == PROFILE)
			fprintf(out, ", %s", config->section[i].name);
	}
	must(fclose(out) ? NULL : names);

	complain("unknown profile '%s'; there are %s", name, names);
	free(names);

	return EXIT_USAGE;
}

/* Leaves @policy with the profile that @base starts from, if any */
static void put_under(struct policy *policy, struct policy *base)
{
	policy_overlay(base, policy);
	*policy = *base;
}

static int expand_from(const struct config *config, struct policy *policy)
{
	for (size_t steps = 0; *policy->profile; steps++) {
		const struct section *section = profile_section(config, policy->profile);
		struct policy base;

		if (steps > config->count) {
			complain("profile %s starts from itself", policy->profile);
			return EXIT_USAGE;
		}

		if (section)
			base = section->policy;
		else if (!find_builtin(policy->profile, &base))
			return complain_of_profile(config, policy->profile);

		put_under(policy, &base);
		if (complaint_place && section && section->profile_place)
			complaint_place = section->profile_place;
	}

	return 0;
}

int profile_expand(struct policy *policy, const struct config *config)
{
	struct config own = {};
	int status = 0;

	if (!config && *policy->profile && !profile_is_reserved(policy->profile))
		status = config_load(&own, NULL);

	status = status ?: expand_from(config ?: &own, policy);
	config_free(&own);

	return status;
}

void resolve_defaults(struct policy *policy)
{
	int dir = open(PARAMETERS_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (int knob = 0; knob < WFX_NR_KNOBS; knob++) {
		if (policy_has(policy, knob, "default") && !read_key(dir, knob, policy))
			policy_put(policy, knob, mainline_value(knob));
	}

	if (dir >= 0)
		close(dir);
}

static bool matches(const struct policy *policy, struct policy profile)
{
	resolve_defaults(&profile);
	for (int key = 0; key < WFX_NR_KEYS; key++) {
		const char *value = policy_get(&profile, key);

		if (*value && !policy_has(policy, key, value))
			return false;
	}

	return true;
}

/* One of the file's wins over a built-in one only if it says more, as by "locked" */
const char *profile_of(const struct config *config, const struct policy *policy)
{
	const char *found = NULL;
	struct policy builtin;

	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
		if (find_builtin(builtins[i].name, &builtin) && matches(policy, builtin))
			found = builtins[i].name;
	}

	for (size_t i = 0; i < config->count; i++) {
		const struct section *section = &config->section[i];

		if (section->kind == PROFILE && matches(policy, section->policy) &&
		    (!found || *policy_get(&section->policy, WFX_LOCKED)))
			return section->name;
	}

	return found ?: NO_PROFILE;
}
