/* SPDX-License-Identifier: GPL-2.0 */
/* A control group with the cpu controller for the test, and threaded groups below it. */
#ifndef WFX_CGROUP_H
#define WFX_CGROUP_H

#include <sys/types.h>

#define WFX_CGROUP_NAME	"kvm_wfx_selftest"

/* Each creates a group, moves the process or the thread there, and returns its directory. */
const char *wfx_cgroup_enter(void);
const char *wfx_cgroup_isolate(pid_t tid);

void wfx_cgroup_cleanup(void);

#endif
