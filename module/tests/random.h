/* SPDX-License-Identifier: GPL-2.0-only */
/* Random input for a suite whose .init is reseed() */
#ifndef KVM_WFX_RANDOM_H
#define KVM_WFX_RANDOM_H

#include <kunit/test.h>
#include <linux/prandom.h>

extern unsigned int wfx_test_seed;

static struct rnd_state rnd;

static inline u32 below(u32 limit)
{
	return prandom_u32_state(&rnd) % limit;
}

static inline u64 any(void)
{
	return (u64)prandom_u32_state(&rnd) << 32 | prandom_u32_state(&rnd);
}

#define one_of(array)	((array)[below(ARRAY_SIZE(array))])

static inline int reseed(struct kunit *test)
{
	prandom_seed_state(&rnd, wfx_test_seed);

	return 0;
}

#endif /* KVM_WFX_RANDOM_H */
