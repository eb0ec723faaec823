/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_TRACE_REPORT_H
#define WFXCTL_TRACE_REPORT_H

#include "../wfxctl.h"
#include "maps.h"
#include "symbols.h"

struct report {
	const struct options *opts;
	const struct symbols *symbols;
	/* The VMs when the trace began, and when it ended */
	const struct vms *vms[2];
	const struct totals *totals;
	/* Descriptors of the maps */
	int places, pairs;
};

void print_report(const struct report *report);

#endif
