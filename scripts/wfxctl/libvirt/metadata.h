/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_METADATA_H
#define WFXCTL_METADATA_H

#include <stdio.h>

#include "../lib/policy.h"

#define POLICY_NAMESPACE	"urn:kvm-wfx:policy"

enum metadata {
	METADATA_GOOD,		/* also without a policy */
	METADATA_WRONG,		/* an element in our namespace is at fault */
	METADATA_UNREADABLE,	/* something else is */
};

/*
 * Reads a domain's XML, or a file of libvirt's whose root has the domain as a child,
 * and takes the attributes of <policy> in its <metadata>, with a profile expanded.
 * Complains unless that is good. @policy is empty then, and if there is none.
 */
enum metadata read_metadata(FILE *xml, struct policy *policy);

#endif
