/* SPDX-License-Identifier: GPL-2.0 */
/* The knobs of Documentation/ABI/testing/sysfs-class-kvm_wfx, and their values */
#ifndef WFXCTL_POLICY_H
#define WFXCTL_POLICY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum knob_id {
	WFE_TRAP,
	WFI_TRAP,
	YIELD,
	SPIN_NS,
	PARK_NS,
	DEFER_NS,
	PV,
	HALT_POLL_NS,
	LOCKED,
	NR_KNOBS
};

struct knob {
	const char *name;
	const char *heading;
	/* The value that asks for mainline's behaviour */
	const char *mainline;
	/* Values that stand alone, and values that make a list; both end in NULL */
	const char *words[6];
	const char *items[5];
	/* A knob with a @max_ns takes 0, and times from @min_ns up to that */
	uint64_t min_ns, max_ns;
};

extern const struct knob knobs[NR_KNOBS];

/* Values as sysfs takes them, without white space. An empty one is not set. */
struct policy {
	char value[NR_KNOBS][48];
};

/* These complain, with the key and what it allows, and return a negative errno */
int find_knob(const char *key);
int policy_set(struct policy *policy, const char *key, const char *value);
/* Replaces @policy by key=value settings, with white space or "#" comments between them */
int policy_parse(struct policy *policy, const char *settings);

/* Each key=value, and @separator behind it */
void policy_print(const struct policy *policy, FILE *file, char separator);

bool policy_is_empty(const struct policy *policy);
bool policy_has(const struct policy *policy, enum knob_id knob, const char *value);

/* What a knob allows, as a phrase for the caller to free */
char *describe_knob(enum knob_id knob);

#endif
