/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tracepoints, from this process only, in a tracefs instance of its own. One
 * outside the kvm system is named "<system>/<event>". Patterns are fnmatch()
 * patterns for "<event>: <fields>".
 */
#ifndef WFX_TRACE_H
#define WFX_TRACE_H

#include <sys/types.h>
#include <linux/types.h>

struct wfx_event {
	struct wfx_event *next;
	pid_t tid;
	char text[];
};

/* Starts a new record of @events, a list with spaces between the names. */
void wfx_trace_start(const char *events);

/* From now on, each event is followed by one for each frame: "=> <function>+... [<module>]". */
void wfx_trace_add_stacks(void);

/* Ends the record, which has no gaps, and returns its first event. */
const struct wfx_event *wfx_trace_stop(void);

/* These two look at what has been recorded so far. */
const struct wfx_event *wfx_trace_find(const char *pattern);
unsigned int wfx_trace_count(const char *pattern);

bool wfx_event_is(const struct wfx_event *event, const char *pattern);
u64 wfx_event_field(const struct wfx_event *event, const char *name);

void wfx_trace_cleanup(void);

#endif
