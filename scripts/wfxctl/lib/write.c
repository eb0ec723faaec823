// SPDX-License-Identifier: GPL-2.0
/* Changing the policy of VMs, whole or not at all */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"
#include "vm.h"

struct plan {
	const struct vms *vms;
	/* VM i gets @policies[i * @stride] */
	const struct policy *policies;
	size_t stride;
	bool preset;
};

/* Each VM has WFX_NR_KEYS steps. The lock is the first, as it lets presets win over the VMM. */
static int key_of(size_t step)
{
	return (step + WFX_LOCKED) % WFX_NR_KEYS;
}

static const struct vm *vm_of(const struct plan *plan, size_t step)
{
	return &plan->vms->vm[step / WFX_NR_KEYS];
}

static const char *value_of(const struct plan *plan, size_t step)
{
	return policy_get(&plan->policies[step / WFX_NR_KEYS * plan->stride], key_of(step));
}

static bool is_missing(const struct plan *plan, size_t step)
{
	return vm_of(plan, step)->missing_keys & 1U << key_of(step);
}

/* Returns 0 or an errno */
static int write_step(const struct plan *plan, size_t step, const char *value)
{
	char *form, *text;
	int error;

	if (!*value_of(plan, step) || is_missing(plan, step))
		return 0;

	form = key_of(step) < WFX_NR_KNOBS ? must(strdup(value)) : overrides_for_sysfs(value);
	text = format("%s%s", plan->preset ? WFX_PRESET_PREFIX : "", form);
	error = -write_text(vm_of(plan, step)->dir, wfx_key_name(key_of(step)), text);
	free(text);
	free(form);

	return error;
}

static void roll_back(const struct plan *plan, size_t end)
{
	while (end--) {
		const char *old = policy_get(&vm_of(plan, end)->policy, key_of(end));
		int error = write_step(plan, end, old);

		if (error && !vm_has_gone(error))
			complain("could not put %s=%s back in VM %s: %s", wfx_key_name(key_of(end)),
				 old, vm_of(plan, end)->id, strerror(error));
	}
}

static int check_module(const struct plan *plan)
{
	for (size_t step = 0; step < plan->vms->count * WFX_NR_KEYS; step++) {
		const char *value = value_of(plan, step);

		if (is_missing(plan, step) && plan->preset)
			return complain("the loaded module has no presets; it is older than wfxctl");
		if (is_missing(plan, step) && *value && strcmp(value, "default") &&
		    strcmp(value, mainline_value(key_of(step))))
			return complain("the loaded module has no %s; it is older than wfxctl",
					wfx_key_name(key_of(step)));
	}

	return 0;
}

static int carry_out(const struct plan *plan)
{
	int ret = check_module(plan);
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);

	for (size_t step = 0; !ret && step < plan->vms->count * WFX_NR_KEYS; step++) {
		int error = write_step(plan, step, value_of(plan, step));

		if (error && !(plan->vms->pattern && vm_has_gone(error))) {
			roll_back(plan, step);
			ret = vm_complain(vm_of(plan, step), wfx_key_name(key_of(step)), error);
		}
	}

	sigprocmask(SIG_SETMASK, &before, NULL);

	return ret;
}

int vms_apply(const struct vms *vms, const struct policy *policy)
{
	return carry_out(&(struct plan){ vms, policy, 0, false });
}

int vms_apply_each(const struct vms *vms, const struct policy *policies, bool preset)
{
	return carry_out(&(struct plan){ vms, policies, 1, preset });
}
