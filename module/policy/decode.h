/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KVM_WFX_DECODE_H
#define KVM_WFX_DECODE_H

#include <linux/types.h>

/* Load-exclusive, EOR, CBNZ, WFE */
#define WFX_SEQ_LEN	4

/* As a base it is the stack pointer, as an operand zero */
#define WFX_REG_31	31

/* Where a wait sequence keeps its word */
struct wfx_seq {
	u8 base;	/* the register with the address */
	u8 expected;	/* the register with the value that keeps the guest waiting */
	u8 size;	/* in bytes */
};

bool wfx_decode(const u32 insn[WFX_SEQ_LEN], struct wfx_seq *seq);

/* A Linux program yields with MOV X8, #124 and SVC #0 */
#define WFX_YIELD_LEN		2
#define WFX_NR_SCHED_YIELD	124
#define WFX_INSN_SVC		0xd4000001

bool wfx_is_yield(const u32 insn[WFX_YIELD_LEN]);

#endif /* KVM_WFX_DECODE_H */
