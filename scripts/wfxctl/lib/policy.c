// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "policy.h"

const struct wfx_knob_type wfx_knobs[WFX_NR_KNOBS] = WFX_KNOB_TYPES;

const char *policy_get(const struct policy *policy, int key)
{
	return key < WFX_NR_KNOBS ? policy->knob[key] : policy->overrides[key - WFX_NR_KNOBS];
}

void policy_put(struct policy *policy, int key, const char *value)
{
	if (key < WFX_NR_KNOBS)
		snprintf(policy->knob[key], sizeof(*policy->knob), "%s", value);
	else
		snprintf(policy->overrides[key - WFX_NR_KNOBS], OVERRIDES_SIZE, "%s", value);
}

void policy_overlay(struct policy *policy, const struct policy *over)
{
	for (int key = 0; key < WFX_NR_KEYS; key++) {
		const char *value = policy_get(over, key);
		struct overrides merged = {};

		if (*value == OVERRIDES_KEEP) {
			overrides_parse(&merged, policy_get(policy, key));
			overrides_parse(&merged, value);
			overrides_format(&merged, policy->overrides[key - WFX_NR_KNOBS]);
		} else if (*value) {
			policy_put(policy, key, value);
		}
	}
}

int key_called(const char *name)
{
	for (int key = 0; key < WFX_NR_KEYS; key++) {
		if (!strcasecmp(name, wfx_key_name(key)))
			return key;
	}

	return -1;
}

const char *mainline_value(int key)
{
	return key < WFX_NR_KNOBS ? wfx_knobs[key].mainline : WFX_INHERIT_WORD;
}

int overrides_key(enum wfx_knob knob)
{
	return knob == WFX_WFE_TRAP ? WFX_VCPU_WFE_TRAP : WFX_VCPU_WFI_TRAP;
}

const char *policy_for_vcpu(const struct policy *policy, enum wfx_knob knob, unsigned int vcpu)
{
	struct overrides overrides = {};

	overrides_parse(&overrides, policy_get(policy, overrides_key(knob)));

	return vcpu < MAX_VCPUS && overrides.mode[vcpu] ? overrides.mode[vcpu] : policy->knob[knob];
}

void policy_print(const struct policy *policy, FILE *file, char separator)
{
	for (int key = 0; key < WFX_NR_KEYS; key++) {
		if (*policy_get(policy, key))
			fprintf(file, "%s=%s%c", wfx_key_name(key), policy_get(policy, key),
				separator);
	}
}

bool policy_is_empty(const struct policy *policy)
{
	for (int key = 0; key < WFX_NR_KEYS; key++) {
		if (*policy_get(policy, key))
			return false;
	}

	return !*policy->profile;
}

bool policy_has(const struct policy *policy, int key, const char *value)
{
	return !strcmp(policy_get(policy, key), value);
}
