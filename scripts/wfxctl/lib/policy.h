/* SPDX-License-Identifier: GPL-2.0 */
/* The knobs of Documentation/ABI/testing/sysfs-class-kvm_wfx, and their values */
#ifndef WFXCTL_POLICY_H
#define WFXCTL_POLICY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "../../../module/ui/knobs.h"

/* Values as sysfs takes them, without white space. An empty one is not set. */
struct policy {
	char value[WFX_NR_KNOBS][48];
};

/* These complain, with the key and what it allows, and return a negative errno */
int find_knob(const char *key);
int policy_set(struct policy *policy, const char *key, const char *value);
/* Replaces @policy by key=value settings, with white space or "#" comments between them */
int policy_parse(struct policy *policy, const char *settings);

/* Each key=value, and @separator behind it */
void policy_print(const struct policy *policy, FILE *file, char separator);

bool policy_is_empty(const struct policy *policy);
bool policy_has(const struct policy *policy, enum wfx_knob knob, const char *value);

/* What a knob allows, as a phrase for the caller to free */
char *describe_knob(enum wfx_knob knob);

#endif
