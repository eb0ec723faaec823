// SPDX-License-Identifier: GPL-2.0-only
/*
 * An SGI costs two switches if its sender and a busy target share a CPU. The load balancer
 * does not part them: it evens the run queues out with other tasks.
 */

#include "policy.h"

#define FIRST_GAP_NS	WFX_MS(1)
#define LAST_GAP_NS	WFX_MS(256)

/* An attempt visits all siblings, so a large VM makes fewer */
bool wfx_separates(struct wfx_separation *s, unsigned int nr_vcpus, u64 now)
{
	if (now < s->at)
		return false;

	if (now - s->at > LAST_GAP_NS)
		s->gap_ns = 0;
	s->at = now + FIRST_GAP_NS * DIV_ROUND_UP(nr_vcpus, WFX_SEARCH_LIMIT);

	return true;
}

/* Where the load balancer keeps undoing it, the VM would get more than its share */
void wfx_separated(struct wfx_separation *s)
{
	s->at += s->gap_ns;
	s->gap_ns = clamp_t(u32, 2 * s->gap_ns, FIRST_GAP_NS, LAST_GAP_NS);
}
