/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs record, for user space to read */
#ifndef WFXCTL_TRACE_MAPS_H
#define WFXCTL_TRACE_MAPS_H

#include <linux/types.h>

enum histogram { HIST_WAIT, HIST_PARK, HIST_YIELD, NR_HISTOGRAMS };

/* Slot n holds times from 2^n ns. The first and the last are open-ended. */
#define NR_SLOTS	40

/* The events for which the kernel has counters too */
enum event { EVENT_WFE, EVENT_PARK, EVENT_BOOST, NR_EVENTS };

struct vm_key {
	__u32 pid;
	char debugfs_name[28];
};

/* For a vCPU @what is its index, for a place its PC, for a pair PAIR() */
struct key {
	struct vm_key vm;
	__u64 what;
};

#define PAIR(from, to)	((__u64)(from) << 32 | (__u32)(to))

/* For a place, the weight is time in ns. For a pair, it is the yields that worked. */
struct tally {
	__u64 count;
	__u64 weight;
};

struct totals {
	__u64 slots[NR_HISTOGRAMS][NR_SLOTS];
	__u64 seen[NR_EVENTS];
	/* How far the vCPUs' own counters advanced over those */
	__u64 counted[NR_EVENTS];
	/* Updates that a full map refused */
	__u64 dropped;
};

#endif
