// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>

#include "traps.h"
#include "util.h"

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
