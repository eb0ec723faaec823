/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_DOCTOR_H
#define WFXCTL_DOCTOR_H

#include "../config/config.h"
#include "../wfxctl.h"
#include "threads.h"

/* advice.c: prints advice on the running VMs, and fails if there is any */
int advise(const struct config *config, bool lacks_lazy_preemption);

/* One piece of it. Frees @mend, the command that mends the fault. */
void __printf(3, 4) give_advice(const struct vm *vm, char *mend, const char *fmt, ...);

/* That command for some settings */
char *set_command(const struct vm *vm, const char *settings);

/* Less than this many CPUs is not worth a word */
#define FEW_CPUS	0.05

struct span {
	const struct vm_sample *from, *to;
	double ns;
};

/* span.c: prints what that VM of @sample has used since, unless it is new. */
bool span_begin(struct span *span, const struct sample *earlier, const struct sample *sample,
		size_t index);
/* How far a counter has grown; and for a time, how many CPUs that amounts to */
uint64_t span_count(const struct span *span, const char *name);
double span_cpus(const struct span *span, const char *name);

/* explain.c, forecast.c: what the policy does, or would do, for the VMs that @which names */
int explain(const char *which, uint64_t ns);
int forecast(const char *which, uint64_t ns);

/* placement.c, quota.c, shares.c */
void check_placement(const struct vms *vms, const struct threads *all);
void check_quotas(const struct threads *all);
void check_shares(void);

#endif
