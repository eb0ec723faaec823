/* SPDX-License-Identifier: GPL-2.0 */
/* What libvirt's own files say about a domain. libvirt cannot be asked while it waits for us. */
#ifndef WFXCTL_DOMAIN_H
#define WFXCTL_DOMAIN_H

#include <stdbool.h>
#include <sys/types.h>

#define LIBVIRT_RUN_DIR	"/run/libvirt/qemu"

/* Its QEMU, or 0 */
pid_t domain_pid(const char *domain);

/* Whether the running domain is known to have no policy. No hook tells of a removal. */
bool domain_lacks_policy(const char *domain);

/* Whether one of its snapshots has a policy that is wrong, or cannot be read */
bool domain_has_bad_snapshot(const char *domain);

#endif
