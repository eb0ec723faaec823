/* SPDX-License-Identifier: GPL-2.0 */
/* Times with units */
#ifndef WFXCTL_UNITS_H
#define WFXCTL_UNITS_H

#include <stdint.h>

/*
 * Takes "20us" or "1.5 msec"; a bare number counts in units of @bare_ns. Returns 0,
 * -ERANGE for more than @ns can hold, or -EINVAL, also for a fraction of a nanosecond.
 */
int parse_time(const char *text, uint64_t bare_ns, uint64_t *ns);

/* For a message: why parse_time() cannot read a number, in brackets behind a space; or "" */
const char *time_fault(const char *text, uint64_t bare_ns);

struct time_text {
	char text[24];
};

/* Exactly, in the largest unit that takes no fraction */
struct time_text format_time(uint64_t ns);

#endif
