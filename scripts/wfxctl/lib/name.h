/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_NAME_H
#define WFXCTL_NAME_H

#include <stddef.h>

/*
 * QEMU's -name, Firecracker's --id, or what the API socket is called, out of a
 * /proc/<pid>/cmdline with a NUL behind its @size bytes; or NULL
 */
char *guest_name(const char *cmdline, size_t size);

/* "namespace/name" or "pod-<uid>" for the cgroup of a Kubernetes pod; or NULL */
char *pod_name(const char *cgroup);

#endif
