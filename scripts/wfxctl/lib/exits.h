/* SPDX-License-Identifier: GPL-2.0 */
/* Without the module: what the exits of each vCPU thread show, through BPF */
#ifndef WFXCTL_EXITS_H
#define WFXCTL_EXITS_H

#include <stdbool.h>
#include <linux/types.h>

struct exits {
	__u64 wfe, wfi, spun_ns;
	/* At its last exit */
	__u64 cpu_ns, switches, wfe_pc;
	/* Since then it has neither trapped nor lost its CPU */
	__u64 ran_since;
	/* The time before this has been counted as spun, or has seen work */
	__u64 judged_until;
};

/* From now until the process ends, if the kernel has BTF and allows it */
void exits_watch(void);
bool exits_are_watched(void);

/* All 0 for a thread that has made none */
struct exits exits_of(int tid);

#endif
