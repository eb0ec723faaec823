// SPDX-License-Identifier: GPL-2.0
/* apply and verify: VMs against the file */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "config/profile.h"
#include "doctor/hang.h"
#include "libvirt/state.h"
#include "wfxctl.h"

/* The kernel cuts a process's name to so many bytes */
#define COMM_LEN	15

/* VMs, and what each is to have */
struct goal {
	struct vms vms;
	struct policy *policies;
};

static bool fits(const struct vm *vm, enum criterion by, const char *glob)
{
	char uid[16];

	switch (by) {
	case BY_NAME:
		return vm_name_fits(vm, glob);
	case BY_CGROUP:
		return !fnmatch(glob, vm->cgroup, 0);
	case BY_UID:
		snprintf(uid, sizeof(uid), "%u", vm->uid);
		return !fnmatch(glob, uid, 0);
	default:
		return !fnmatch(glob, vm->comm, 0) ||
		       (strlen(vm->comm) == COMM_LEN && !strncmp(glob, vm->comm, COMM_LEN));
	}
}

static bool rule_fits(const struct section *rule, const struct vm *vm)
{
	for (int by = 0; by < NR_CRITERIA; by++) {
		const struct globs *globs = &rule->criteria[by];
		bool any = !globs->count;

		for (size_t i = 0; i < globs->count; i++)
			any |= fits(vm, by, globs->glob[i]);
		if (!any)
			return false;
	}

	return true;
}

static void overlay_sections(struct policy *policy, const struct config *config,
			     enum section_kind kind, const struct vm *vm)
{
	for (size_t i = 0; i < config->count; i++) {
		if (config->section[i].kind == kind && rule_fits(&config->section[i], vm))
			policy_overlay(policy, &config->section[i].policy);
	}
}

static void choose_policy(struct policy *policy, const struct config *config, const struct vm *vm)
{
	struct policy metadata;

	overlay_sections(policy, config, DEFAULTS, vm);
	overlay_sections(policy, config, RULE, vm);
	state_load_for(vm->pid, &metadata);
	policy_overlay(policy, &metadata);
	resolve_defaults(policy);
}

static int goal_find(struct goal *goal, const struct options *opts)
{
	struct config config;
	int status = config_load(&config, opts->config);

	*goal = (struct goal){};
	if (!status && !config.nr_files && opts->preset)
		return 0;
	if (!status && !config.nr_files)
		return complain("there is no " CONFIG_PATH ", and no *.conf in " CONFIG_PATH ".d; see kvm-wfx.conf(5)");

	status = status ?: vms_find(&goal->vms, opts->nr_args ? opts->args[0] : "all");
	goal->policies = must(calloc(goal->vms.count + 1, sizeof(*goal->policies)));
	for (size_t i = 0; i < goal->vms.count; i++)
		choose_policy(&goal->policies[i], &config, &goal->vms.vm[i]);
	config_free(&config);

	return status;
}

static void goal_free(struct goal *goal)
{
	free(goal->policies);
	vms_free(&goal->vms);
}

/* Prints them, with @verb before what is wanted, and returns how many VMs have any */
static size_t print_differences(const struct goal *goal, const char *verb)
{
	size_t count = 0;

	for (size_t i = 0; i < goal->vms.count; i++) {
		const struct vm *vm = &goal->vms.vm[i];
		bool differs = false;

		for (int key = 0; key < WFX_NR_KEYS; key++) {
			const char *wanted = policy_get(&goal->policies[i], key);

			if (!*wanted || policy_has(&vm->policy, key, wanted))
				continue;

			printf("%s (", vm->id);
			print_vm_name(vm);
			printf("): %s=%s %s %s\n", wfx_key_name(key), policy_get(&vm->policy, key),
			       verb, wanted);
			differs = true;
		}
		count += differs;
	}

	return count;
}

int cmd_apply(const struct options *opts)
{
	struct goal goal;
	size_t count;
	int status;

	if (opts->preset && opts->dry_run) {
		complain("--preset does not go with --dry-run");
		return EXIT_USAGE;
	}

	/* udev shows what its programs say only while it is being debugged */
	use_syslog = opts->preset && getenv("DEVPATH");
	openlog("kvm-wfx", 0, LOG_DAEMON);

	status = goal_find(&goal, opts);
	for (size_t i = 0; i < goal.vms.count; i++)
		warn_of_hang(&goal.vms.vm[i], &goal.policies[i]);
	if (!status && !opts->dry_run)
		status = vms_apply_each(&goal.vms, goal.policies, opts->preset);

	if (!status && !opts->preset) {
		count = print_differences(&goal, opts->dry_run ? "would become" : "has become");
		printf("%zu of %zu VMs %s.\n", count, goal.vms.count,
		       opts->dry_run ? "would change" : "changed");
	}
	goal_free(&goal);

	return status;
}

int cmd_verify(const struct options *opts)
{
	struct goal goal;
	int status = goal_find(&goal, opts);

	if (!status) {
		size_t count = print_differences(&goal, "should be");

		printf("%zu of %zu VMs differ.\n", count, goal.vms.count);
		status = count ? EXIT_FAILURE : 0;
	}
	goal_free(&goal);

	return status;
}
