// SPDX-License-Identifier: GPL-2.0
/* doctor: VMs that have work, and get well under their shares */
#include "../place/census.h"
#include "doctor.h"

#define LOOK_NS		(500 * NSEC_PER_MSEC)
#define WELL_UNDER	0.7
/* A loss of fewer CPUs is not worth a service */
#define LEAST_LOSS	0.25

void check_shares(void)
{
	static struct census c;
	const struct vm *vm;
	bool helps = false;

	if (affinities_are_claimed() || census_look(&c, LOOK_NS))
		return;

	for (size_t i = 0; i < c.host.nr_tenants; i++)
		helps |= CPU_COUNT(&c.host.tenant[i].home);

	for_each_vm(vm, &c.vms) {
		struct standing s = census_standing(&c, vm);

		if (helps && s.got < WELL_UNDER * s.share && s.share - s.got >= LEAST_LOSS)
			give_advice(vm, format("systemctl enable --now kvm-wfx-place"),
				    "has work for its share of %.2f CPUs, but gets %.2f",
				    s.share, s.got);
	}
	census_free(&c);
}
