// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two sequences of Linux that need no dry run. Its kernel waits for a word to change with:
 *
 *	ldxr	tmp, [base]		any width, with or without acquire
 *	eor	tmp, tmp, expected
 *	cbnz	tmp, 1f
 *	wfe				or WFET
 * 1:
 */

#include <linux/bits.h>

#include "loop.h"

#define INSN_SF		BIT(31)
#define LDXR_FORMS	(GENMASK(31, 30) | BIT(15))

#define OP_LDXR		0x085f7c00
#define OP_EOR		0x4a000000
#define OP_CBNZ_NEXT	0x35000040
#define OP_MOVZ		0x52800000

/* @insn comes before a trapped WFE. Returns true if the registers in @seq describe the wait. */
bool wfx_decode(const u32 insn[WFX_SEQ_LEN], struct wfx_seq *seq)
{
	u32 tmp = insn[0] % 32, base = insn[0] >> 5 & 31, expected = insn[1] >> 16 & 31;

	*seq = (struct wfx_seq){ base, expected, 1 << (insn[0] >> 30) };

	/* The whole word must have been compared, and neither input overwritten */
	return (insn[0] & ~LDXR_FORMS) == (OP_LDXR | base << 5 | tmp) &&
	       (insn[1] & ~INSN_SF) == (OP_EOR | expected << 16 | tmp << 5 | tmp) &&
	       (insn[2] & ~INSN_SF) == (OP_CBNZ_NEXT | tmp) &&
	       (seq->size < sizeof(u64) || (insn[1] & insn[2] & INSN_SF)) &&
	       tmp != WFX_REG_31 && tmp != base && tmp != expected;
}

/* Its programs yield with MOV X8, #124 and SVC #0 */
bool wfx_is_yield(const u32 insn[WFX_YIELD_LEN])
{
	return (insn[0] & ~INSN_SF) == (OP_MOVZ | WFX_NR_SCHED_YIELD << 5 | 8) &&
	       insn[1] == WFX_INSN_SVC;
}
