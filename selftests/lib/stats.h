/* SPDX-License-Identifier: GPL-2.0 */
/* A vCPU's binary statistics. */
#ifndef WFX_STATS_H
#define WFX_STATS_H

#include "kvm_util.h"

struct wfx_stats {
	int fd;
	struct kvm_stats_header header;
	struct kvm_stats_desc *descriptors;
};

void wfx_stats_open(struct wfx_stats *stats, int vcpu_fd);
struct kvm_stats_desc *wfx_stats_find(struct wfx_stats *stats, const char *name);
u64 wfx_stats_read(struct wfx_stats *stats, const char *name);
void wfx_stats_close(struct wfx_stats *stats);

#endif
