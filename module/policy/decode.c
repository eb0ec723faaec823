// SPDX-License-Identifier: GPL-2.0-only
/*
 * Recognise the sequence in which Linux waits for a word to change:
 *
 *	ldxr	tmp, [base]		any width, with or without acquire
 *	eor	diff, tmp, expected
 *	cbnz	diff, 1f
 *	wfe				or WFET
 * 1:
 */

#include <linux/bitfield.h>
#include <linux/bits.h>

#include "decode.h"

#define INSN_RD		GENMASK(4, 0)
#define INSN_RN		GENMASK(9, 5)
#define INSN_RM		GENMASK(20, 16)
#define INSN_SF		BIT(31)

#define LDXR_SIZE	GENMASK(31, 30)
#define LDXR_ACQUIRE	BIT(15)
#define CBNZ_OFFSET	GENMASK(23, 5)
#define CBNZ_BACKWARDS	BIT(23)

/* With every operand field clear; EOR is unshifted */
#define OP_LDXR		0x085f7c00
#define OP_EOR		0x4a000000
#define OP_CBNZ		0x35000000
#define OP_WFE		0xd503205f
#define OP_WFET		0xd5031000
#define OP_MOVZ		0x52800000

static bool is(u32 insn, u32 op, u32 operands)
{
	return (insn & ~operands) == op;
}

/* @insn ends in a trapped WFE. Returns true if the registers in @seq still describe the wait. */
bool wfx_decode(const u32 insn[WFX_SEQ_LEN], struct wfx_seq *seq)
{
	u32 ldxr = insn[0], eor = insn[1], cbnz = insn[2];
	u8 tmp = FIELD_GET(INSN_RD, ldxr), diff = FIELD_GET(INSN_RD, eor);
	u8 rn = FIELD_GET(INSN_RN, eor), rm = FIELD_GET(INSN_RM, eor);

	if (!is(ldxr, OP_LDXR, LDXR_SIZE | LDXR_ACQUIRE | INSN_RN | INSN_RD) ||
	    !is(eor, OP_EOR, INSN_SF | INSN_RM | INSN_RN | INSN_RD) ||
	    !is(cbnz, OP_CBNZ, INSN_SF | CBNZ_OFFSET | INSN_RD) ||
	    (insn[3] != OP_WFE && !is(insn[3], OP_WFET, INSN_RD)))
		return false;

	/* A difference must lead past the WFE */
	if (FIELD_GET(INSN_RD, cbnz) != diff || (cbnz & CBNZ_BACKWARDS) ||
	    FIELD_GET(CBNZ_OFFSET, cbnz) < 2)
		return false;

	if (tmp == WFX_REG_31 || diff == WFX_REG_31)
		return false;

	/* The loaded value must be one operand of the comparison, and not both */
	if (rn == rm || (rn != tmp && rm != tmp))
		return false;

	seq->base = FIELD_GET(INSN_RN, ldxr);
	seq->expected = rn == tmp ? rm : rn;
	seq->size = 1 << FIELD_GET(LDXR_SIZE, ldxr);

	/* The whole word must have been compared, and neither input overwritten */
	return (seq->size < sizeof(u64) || (eor & cbnz & INSN_SF)) &&
	       seq->base != tmp && seq->base != diff && seq->expected != diff;
}

/* @insn ends in a system call */
bool wfx_is_yield(const u32 insn[WFX_YIELD_LEN])
{
	return is(insn[0], OP_MOVZ | WFX_NR_SCHED_YIELD << 5 | 8, INSN_SF) &&
	       insn[1] == WFX_INSN_SVC;
}
