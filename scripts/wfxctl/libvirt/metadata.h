/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_METADATA_H
#define WFXCTL_METADATA_H

#include <stdio.h>

#include "../lib/policy.h"

#define POLICY_NAMESPACE	"urn:kvm-wfx:policy"

/*
 * Reads a domain's XML, and takes the attributes of <policy> in its <metadata>.
 * Without one, @policy stays empty. Complains, and returns EXIT_FAILURE; or else 0.
 */
int read_metadata(FILE *xml, struct policy *policy);

#endif
