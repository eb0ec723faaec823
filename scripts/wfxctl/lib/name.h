/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_NAME_H
#define WFXCTL_NAME_H

#include <stddef.h>

/* QEMU's -name, out of a /proc/<pid>/cmdline with a NUL behind its @size bytes; or NULL */
char *guest_name(const char *cmdline, size_t size);

#endif
