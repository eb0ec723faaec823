/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU controller of cgroup2 */
#ifndef WFXCTL_CGROUP_H
#define WFXCTL_CGROUP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CGROUP_ROOT	"/sys/fs/cgroup"

/* Its cgroup's path from the root, and its directory, for the caller to free; or NULL */
char *cgroup_name(pid_t tid);
char *cgroup_of(pid_t tid);

/*
 * The directory of the nearest cgroup of @tid that has the controller, for the caller to
 * free; or NULL. It has been throttled for @throttled_ns, by any limit above it too.
 */
char *cpu_cgroup_of(pid_t tid, uint64_t *throttled_ns);

/* Cuts @dir to its parent. Returns false if that is the root. */
bool cgroup_up(char *dir);

/* In CPUs, or 0 if its cpu.max sets none */
double cgroup_quota(const char *dir);

#endif
