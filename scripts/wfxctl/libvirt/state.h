/* SPDX-License-Identifier: GPL-2.0 */
/* What the hook remembers about a domain from one call to the next, in /run/kvm-wfx */
#ifndef WFXCTL_STATE_H
#define WFXCTL_STATE_H

#include <sys/types.h>

#include "../lib/policy.h"

/* An empty policy leaves no file */
void state_save(const char *domain, const struct policy *policy);

/* Without a good file, @policy is empty */
void state_load(const char *domain, struct policy *policy);

/* The same for the domain whose QEMU is @pid, unless it has lost its metadata since */
void state_load_for(pid_t pid, struct policy *policy);

/* Notes that the domain's next start continues a guest. Returns whether it could. */
bool state_mark_incoming(const char *domain);

/* Removes that note. Returns whether there was one. */
bool state_take_incoming(const char *domain);

#endif
