// SPDX-License-Identifier: GPL-2.0
#include "stats.h"

void wfx_stats_open(struct wfx_stats *stats, int vcpu_fd)
{
	stats->fd = ioctl(vcpu_fd, KVM_GET_STATS_FD, NULL);
	TEST_ASSERT(stats->fd >= 0, "KVM_GET_STATS_FD failed");
	read_stats_header(stats->fd, &stats->header);
	stats->descriptors = read_stats_descriptors(stats->fd, &stats->header);
}

struct kvm_stats_desc *wfx_stats_find(struct wfx_stats *stats, const char *name)
{
	for (u32 i = 0; i < stats->header.num_desc; i++) {
		struct kvm_stats_desc *desc =
			get_stats_descriptor(stats->descriptors, i, &stats->header);

		if (!strcmp(desc->name, name))
			return desc;
	}

	return NULL;
}

u64 wfx_stats_read(struct wfx_stats *stats, const char *name)
{
	struct kvm_stats_desc *desc = wfx_stats_find(stats, name);
	u64 value;

	TEST_ASSERT(desc, "There is no statistic called %s", name);
	read_stat_data(stats->fd, &stats->header, desc, &value, 1);
	return value;
}

void wfx_stats_close(struct wfx_stats *stats)
{
	free(stats->descriptors);
	close(stats->fd);
}
