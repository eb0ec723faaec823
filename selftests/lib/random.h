/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded randomness, for the host and the guest alike. */
#ifndef WFX_RANDOM_H
#define WFX_RANDOM_H

#include <stdlib.h>

#include "test_util.h"

static inline u64 wfx_env_number(const char *name, u64 fallback)
{
	return getenv(name) ? atoi_positive(name, getenv(name)) : fallback;
}

/* Each @stream has numbers of its own. WFX_SEED in the environment changes them all. */
static inline u64 wfx_seed(unsigned int stream)
{
	return wfx_env_number("WFX_SEED", 1) << 32 | stream;
}

/* SplitMix64. The library's generator has 32 bits, and poor low ones. */
static inline u64 wfx_random(u64 *state)
{
	u64 z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static inline u64 wfx_random_below(u64 *state, u64 limit)
{
	return wfx_random(state) % limit;
}

#define wfx_random_of(state, array)	((array)[wfx_random_below(state, ARRAY_SIZE(array))])

#endif
