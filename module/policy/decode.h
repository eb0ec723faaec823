/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KVM_WFX_DECODE_H
#define KVM_WFX_DECODE_H

#include <linux/types.h>

/* Load-exclusive, EOR, CBNZ, WFE */
#define WFX_SEQ_LEN	4

/* As a base it is the stack pointer, as an operand zero */
#define WFX_REG_31	31

/**
 * struct wfx_seq - where a wait sequence keeps its word
 * @base: the register with the address
 * @expected: the register with the value that keeps the guest waiting
 * @size: of the word, in bytes
 */
struct wfx_seq {
	u8 base;
	u8 expected;
	u8 size;
};

bool wfx_decode(const u32 insn[WFX_SEQ_LEN], struct wfx_seq *seq);

#endif /* KVM_WFX_DECODE_H */
