/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What must hold of every sequence that wfx_decode() accepts, found by executing
 * it. The KUnit suite and the fuzzer share this.
 */
#ifndef KVM_WFX_DECODE_MODEL_H
#define KVM_WFX_DECODE_MODEL_H

#include "../policy/loop.h"

struct model {
	/* x[31] is the stack pointer */
	u64 x[32];
	/* What the load found, wherever it looked; where that was, and how wide */
	u64 memory, address, mask;
};

static u64 model_get(const struct model *m, u32 reg, bool wide)
{
	return (reg & 31) == 31 ? 0 : m->x[reg & 31] & (wide ? ~0ULL : ~0U);
}

static void model_set(struct model *m, u32 reg, u64 value)
{
	if ((reg & 31) != 31)
		m->x[reg & 31] = value;
}

/* Returns 1 if it comes to the WFE, 0 if it branches past it, or -1 for other code */
static int model_run(struct model *m, const u32 insn[WFX_SEQ_LEN])
{
	bool wide_eor = insn[1] >> 31;

	if ((insn[0] & 0x3fff7c00) != 0x085f7c00 || (insn[1] & 0x7fe0fc00) != 0x4a000000 ||
	    (insn[2] & 0x7f000000) != 0x35000000)
		return -1;

	m->address = m->x[insn[0] >> 5 & 31];
	m->mask = ~0ULL >> (64 - (8 << (insn[0] >> 30)));
	model_set(m, insn[0], m->memory & m->mask);
	model_set(m, insn[1],
		  model_get(m, insn[1] >> 5, wide_eor) ^ model_get(m, insn[1] >> 16, wide_eor));
	if (!model_get(m, insn[2], insn[2] >> 31))
		return 1;

	return (s32)(insn[2] << 8) >> 13 > 1 ? 0 : -1;
}

/*
 * With the word at its expected value, the guest comes to the WFE, and the host
 * then finds both in the registers. With bit @flip of the word changed, it does not.
 */
static bool model_agrees(const u32 insn[WFX_SEQ_LEN], const struct wfx_seq *seq, u64 noise,
			 unsigned int flip)
{
	struct model start, m;
	u64 mask, value;

	if (seq->base > 31 || seq->expected > 31 || !seq->size || seq->size > 8)
		return false;

	for (int i = 0; i < 32; i++)
		start.x[i] = (noise | 1) * (2 * i + 1);
	mask = ~0ULL >> (64 - 8 * seq->size);
	value = model_get(&start, seq->expected, true) & mask;
	model_set(&start, seq->expected, value);

	m = start;
	m.memory = value;
	if (model_run(&m, insn) != 1 || m.mask != mask || m.x[seq->base] != m.address ||
	    model_get(&m, seq->expected, true) != value)
		return false;

	m = start;
	m.memory = value ^ 1ULL << flip % (8 * seq->size);

	return !model_run(&m, insn);
}

#endif /* KVM_WFX_DECODE_MODEL_H */
