// SPDX-License-Identifier: GPL-2.0-only
/*
 * Executes A64 instructions on a copy of a guest's state, and follows where each
 * value is from. One that only writes registers, and is not worked out here, gives
 * an unknown value. The run ends if that decides a branch or an address, so it never
 * reads where the guest would not.
 */

#include <linux/bitfield.h>

#include "machine.h"

#define FIELD(hi, lo)	((u64)FIELD_GET(GENMASK(hi, lo), insn))
#define RD		FIELD(4, 0)
#define RN		FIELD(9, 5)
#define RT2		FIELD(14, 10)
#define RM		FIELD(20, 16)
#define WIDE		FIELD(31, 31)
#define SIZE		BIT(FIELD(31, 30))

#define SP		31
#define LR		30

#define INSN_ERET	0xd69f03e0

#define FLAG_V		BIT(0)
#define FLAG_C		BIT(1)
#define FLAG_Z		BIT(2)
#define FLAG_N		BIT(3)

/* Above it, a signed pointer has its authentication code */
#define POINTER_MASK	wfx_ones(48)

static s64 extend(u64 bits, unsigned int width)
{
	return (s64)(bits << (64 - width)) >> (64 - width);
}

static unsigned int width_of(bool wide)
{
	return wide ? 64 : 32;
}

static struct wfx_value derived(u64 bits, u32 from)
{
	return (struct wfx_value){ bits, from & ~WFX_WHOLE };
}

static struct wfx_value narrow(struct wfx_value v, bool wide)
{
	return wide ? v : (struct wfx_value){ (u32)v.bits, v.from & ~WFX_WHOLE_X };
}

/* For these two, register 31 is zero */
static struct wfx_value get(const struct wfx_machine *m, unsigned int reg, bool wide)
{
	return reg == SP ? (struct wfx_value){} : narrow(m->x[reg], wide);
}

static void set_sp(struct wfx_machine *m, unsigned int reg, bool wide, struct wfx_value v)
{
	m->x[reg] = narrow(v, wide);
	m->set_regs |= BIT(reg);
}

static void set(struct wfx_machine *m, unsigned int reg, bool wide, struct wfx_value v)
{
	if (reg != SP)
		set_sp(m, reg, wide, v);
}

/* The result of an instruction that is not worked out */
static struct wfx_value unknown(struct wfx_machine *m)
{
	m->nr_unknown++;

	return (struct wfx_value){ .from = WFX_UNKNOWN };
}

static void set_flags(struct wfx_machine *m, u32 insn, u64 result, u32 from)
{
	m->flags = derived((result >> (width_of(WIDE) - 1)) * FLAG_N | !result * FLAG_Z, from);
	m->flag_regs = BIT(RN) | (FIELD(27, 25) == 5 ? BIT(RM) : 0);
}

static struct wfx_value add(struct wfx_machine *m, u32 insn, struct wfx_value a, struct wfx_value b,
			    bool sets_flags)
{
	unsigned int top = width_of(WIDE) - 1;
	bool minus = FIELD(30, 30);
	u64 mask = wfx_ones(top + 1), addend = (minus ? ~b.bits : b.bits) & mask;
	u64 sum = (a.bits + addend + minus) & mask;

	if (sets_flags) {
		set_flags(m, insn, sum, a.from | b.from);
		m->flags.bits |= (minus ? sum <= a.bits : sum < a.bits) ? FLAG_C : 0;
		m->flags.bits |= ((a.bits ^ sum) & (addend ^ sum)) >> top & FLAG_V;

		if (minus && (!a.from || !b.from)) {
			m->flags.from = a.from | b.from;
			m->compared = a.from ? b.bits : a.bits;
		}
	}

	return derived(sum, a.from | b.from);
}

static struct wfx_value logic(struct wfx_machine *m, u32 insn, struct wfx_value a,
			      struct wfx_value b)
{
	u64 bits = FIELD(30, 29) == 1 ? a.bits | b.bits :
		   FIELD(30, 29) == 2 ? a.bits ^ b.bits : a.bits & b.bits;

	if (FIELD(30, 29) == 3)
		set_flags(m, insn, bits, a.from | b.from);

	return derived(bits, a.from | b.from);
}

static bool holds(const struct wfx_machine *m, unsigned int cond)
{
	/* For each pair of conditions, the values of NZCV that meet the first */
	static const u16 met[] = { 0xf0f0, 0xcccc, 0xff00, 0xaaaa, 0x0c0c, 0xaa55, 0x0a05 };

	return cond >= 14 || (met[cond / 2] >> m->flags.bits & 1) != (cond & 1);
}

static u64 rotate(u64 bits, unsigned int by, unsigned int width)
{
	return by ? (bits >> by | bits << (width - by)) & wfx_ones(width) : bits;
}

/* Returns 0 for a reserved encoding */
static u64 bitmask(u32 insn)
{
	unsigned int pattern = FIELD(22, 22) << 6 | (~FIELD(15, 10) & 0x3f), width = 64;
	u64 bits;

	while (width > pattern)
		width /= 2;
	if (width < 2 || width > width_of(WIDE) || FIELD(15, 10) % width == width - 1)
		return 0;

	bits = rotate(wfx_ones(FIELD(15, 10) % width + 1), FIELD(21, 16) % width, width);
	for (; width < width_of(WIDE); width *= 2)
		bits |= bits << width;

	return bits;
}

/* SBFM and UBFM, which are all shifts and extensions */
static bool move_field(struct wfx_machine *m, u32 insn)
{
	unsigned int r = FIELD(21, 16), s = FIELD(15, 10), width = width_of(WIDE);
	struct wfx_value v = get(m, RN, WIDE);
	u64 bits;

	if (FIELD(29, 29) || FIELD(22, 22) != WIDE || r >= width || s >= width)
		return false;

	bits = FIELD(30, 30) ? v.bits & wfx_ones(s + 1) : extend(v.bits, s + 1);
	if (s < r)
		bits <<= width - r;
	else
		bits = FIELD(30, 30) ? bits >> r : (s64)bits >> r;
	set(m, RD, WIDE, derived(bits, v.from));

	return true;
}

static bool move_wide(struct wfx_machine *m, u32 insn)
{
	unsigned int shift = 16 * FIELD(22, 21);
	struct wfx_value v = FIELD(30, 29) == 3 ? get(m, RD, WIDE) : (struct wfx_value){};
	u64 bits = (v.bits & ~(0xffffULL << shift)) | (u64)FIELD(20, 5) << shift;

	set(m, RD, WIDE, derived(FIELD(30, 29) ? bits : ~bits, v.from));

	return FIELD(30, 29) != 1 && shift < width_of(WIDE);
}

static bool with_immediate(struct wfx_machine *m, u32 insn, u64 pc)
{
	struct wfx_value v = {};
	bool flags;

	switch (FIELD(25, 23)) {
	case 0 ... 1:	/* ADR, ADRP */
		v.bits = extend(FIELD(23, 5) << 2 | FIELD(30, 29), 21);
		v.bits = WIDE ? (pc & ~0xfffULL) + (v.bits << 12) : pc + v.bits;
		set(m, RD, true, v);
		return true;
	case 2:
		flags = FIELD(29, 29);
		v.bits = FIELD(21, 10) << 12 * FIELD(22, 22);
		v = add(m, insn, narrow(m->x[RN], WIDE), v, flags);
		break;
	case 4:
		flags = FIELD(30, 29) == 3;
		v.bits = bitmask(insn);
		if (!v.bits)
			return false;
		v = logic(m, insn, get(m, RN, WIDE), v);
		break;
	case 5:
		return move_wide(m, insn);
	case 6:
		if (!move_field(m, insn))
			set(m, RD, WIDE, unknown(m));
		return true;
	case 7:		/* EXTR, of which ROR is worked out */
		v = get(m, RN, WIDE);
		v = derived(rotate(v.bits, FIELD(15, 10) % width_of(WIDE), width_of(WIDE)), v.from);
		set(m, RD, WIDE, RN == RM && FIELD(30, 29) == 0 ? v : unknown(m));
		return true;
	default:
		flags = FIELD(22, 22);
		v = unknown(m);
	}

	if (flags)
		set(m, RD, WIDE, v);
	else
		set_sp(m, RD, WIDE, v);

	return true;
}

static u64 shift(u64 bits, unsigned int type, unsigned int by, unsigned int width)
{
	bits = type == 0 ? bits << by : type == 1 ? bits >> by :
	       type == 2 ? extend(bits, width) >> by : rotate(bits, by, width);

	return bits & wfx_ones(width);
}

static struct wfx_value shifted(struct wfx_value v, u32 insn)
{
	unsigned int by = FIELD(15, 10);

	return by ? derived(shift(v.bits, FIELD(23, 22), by, width_of(WIDE)), v.from) : v;
}

static struct wfx_value extended(struct wfx_value v, u32 insn, unsigned int shift)
{
	unsigned int width = 8 << FIELD(14, 13);
	u64 bits = FIELD(15, 15) ? extend(v.bits, width) : v.bits & wfx_ones(width);

	return derived(bits << shift, v.from);
}

static void compare_if(struct wfx_machine *m, u32 insn, struct wfx_value a, struct wfx_value b)
{
	u32 from = m->flags.from;

	if (holds(m, FIELD(15, 12)))
		add(m, insn, a, FIELD(11, 11) ? (struct wfx_value){ RM } : b, true);
	else
		m->flags.bits = FIELD(3, 0);

	m->flags = derived(m->flags.bits, m->flags.from | from);
}

static void select_if(struct wfx_machine *m, u32 insn, struct wfx_value a, struct wfx_value b)
{
	if (!holds(m, FIELD(15, 12)))
		a = derived((FIELD(30, 30) ? ~b.bits : b.bits) + FIELD(10, 10), b.from);

	set(m, RD, WIDE, derived(a.bits, a.from | m->flags.from));
}

/* A remainder, as in "yield at every hundredth turn", and a clock's scaling take these */
static struct wfx_value multiply(struct wfx_machine *m, u32 insn, struct wfx_value a,
				 struct wfx_value b)
{
	struct wfx_value c = get(m, RT2, true);
	unsigned int op = FIELD(23, 21);
	u64 bits;

	if (op == 2 || op == 6) {
		bits = op == 2 ? (__int128_t)(s64)a.bits * (s64)b.bits >> 64 :
				 (__uint128_t)a.bits * b.bits >> 64;
		return derived(bits, a.from | b.from);
	}

	if (op == 0)
		bits = a.bits * b.bits;
	else if (op == 1)
		bits = extend(a.bits, 32) * extend(b.bits, 32);
	else if (op == 5)
		bits = (u64)(u32)a.bits * (u32)b.bits;
	else
		return unknown(m);

	return derived(FIELD(15, 15) ? c.bits - bits : c.bits + bits, a.from | b.from | c.from);
}

/* UDIV, SDIV of what is not negative, and the shifts by a register */
static struct wfx_value two_sources(struct wfx_machine *m, u32 insn, struct wfx_value a,
				    struct wfx_value b)
{
	unsigned int op = FIELD(15, 10), width = width_of(WIDE);

	if (op == 2 || (op == 3 && !((a.bits | b.bits) >> (width - 1))))
		return derived(b.bits ? a.bits / b.bits : 0, a.from | b.from);
	if (op / 4 == 2)
		return derived(shift(a.bits, op % 4, b.bits % width, width), a.from | b.from);

	return unknown(m);
}

static bool with_registers(struct wfx_machine *m, u32 insn)
{
	struct wfx_value a = get(m, RN, WIDE), b = get(m, RM, WIDE);
	bool flags = FIELD(29, 29), in_range = FIELD(15, 10) < width_of(WIDE);
	unsigned int rd = RD, rm = RM;

	if ((insn & 0x3fe00410) == 0x3a400000) {
		compare_if(m, insn, a, b);
		return true;
	}
	if ((insn & 0x3fe00800) == 0x1a800000) {
		select_if(m, insn, a, b);
		return true;
	}

	/* A counter may be compared, and a delay doubled */
	if (a.from & b.from & WFX_CHANGING && rd != SP && (rm != RN || FIELD(15, 10)) &&
	    !(FIELD(28, 28) && FIELD(30, 30)))
		m->computed = true;

	if ((insn & 0x7fe0ffe0) == 0x2a0003e0) {
		set(m, RD, WIDE, b);
	} else if ((insn & 0x1f000000) == 0x0a000000 && in_range) {
		b = shifted(b, insn);
		b.bits ^= FIELD(21, 21) ? wfx_ones(width_of(WIDE)) : 0;
		set(m, RD, WIDE, logic(m, insn, a, b));
	} else if ((insn & 0x1f200000) == 0x0b000000 && in_range && FIELD(23, 22) != 3) {
		set(m, RD, WIDE, add(m, insn, a, shifted(b, insn), flags));
	} else if ((insn & 0x1fe00000) == 0x0b200000 && FIELD(12, 10) <= 4) {
		b = narrow(extended(b, insn, FIELD(12, 10)), WIDE);
		a = add(m, insn, narrow(m->x[RN], WIDE), b, flags);
		if (rd != SP || !flags)
			set_sp(m, RD, WIDE, a);
	} else if ((insn & 0x7f000000) == 0x1b000000) {
		set(m, RD, WIDE, multiply(m, insn, a, b));
	} else if ((insn & 0x7fe00000) == 0x1ac00000) {
		set(m, RD, WIDE, two_sources(m, insn, a, b));
	} else {
		set(m, RD, WIDE, unknown(m));
		m->flags.from |= flags ? WFX_UNKNOWN : 0;
	}

	return true;
}

/* Floating point and Advanced SIMD. A few write the flags, or a general register. */
static bool with_vectors(struct wfx_machine *m, u32 insn)
{
	bool converts = (insn & 0x5f20fc00) == 0x1e200000 || (insn & 0x5f200000) == 0x1e000000;
	struct wfx_value v = unknown(m);

	if ((insn & 0x5f203c00) == 0x1e202000 || (insn & 0x5f200c00) == 0x1e200400)
		m->flags = v;
	else if ((converts && FIELD(18, 17) != 1 && FIELD(18, 16) != 7) ||
		 (insn & 0xbfe0ec00) == 0x0e002c00)
		set(m, RD, true, v);

	return true;
}

/* Vector registers are not followed */
static bool transfer_vector(struct wfx_machine *m, u64 va, unsigned int size, bool loads)
{
	unsigned int first = size > sizeof(u64) ? sizeof(u64) : size;
	struct wfx_value v = { .from = WFX_UNKNOWN };

	return loads || (wfx_store(m, va, first, v) && wfx_store(m, va + size - first, first, v));
}

/* @opc is 0 to store, 1 to load, and 2 or 3 to extend the sign to 64 or 32 bits */
static bool transfer(struct wfx_machine *m, u64 va, unsigned int size, unsigned int opc,
		     unsigned int reg)
{
	struct wfx_value v;

	if (!opc)
		return wfx_store(m, va, size, get(m, reg, true));
	if ((opc == 3 && size >= sizeof(u32)) || !wfx_load(m, va, size, &v))
		return false;

	set(m, reg, opc != 3, opc == 1 ? v : derived(extend(v.bits, 8 * size), v.from));

	return true;
}

/* @mode is 1 to index the base afterwards, and 3 to do so before */
static u64 index_base(struct wfx_machine *m, u32 insn, s64 offset, unsigned int mode)
{
	struct wfx_value base = m->x[RN];

	if (mode & 1)
		set_sp(m, RN, true, derived(base.bits + offset, base.from));

	return base.bits + (mode == 1 ? 0 : offset);
}

static bool transfer_pair(struct wfx_machine *m, u32 insn)
{
	unsigned int size = FIELD(26, 26) ? 4 << FIELD(31, 30) : WIDE ? sizeof(u64) : sizeof(u32);
	u64 va = index_base(m, insn, extend(FIELD(21, 15), 7) * size, FIELD(24, 23));

	if (FIELD(26, 26))
		return transfer_vector(m, va, size, FIELD(22, 22)) &&
		       transfer_vector(m, va + size, size, FIELD(22, 22));

	return transfer(m, va, size, FIELD(22, 22), RD) &&
	       transfer(m, va + size, size, FIELD(22, 22), RT2);
}

static bool compare_and_swap(struct wfx_machine *m, u32 insn)
{
	u64 va = m->x[RN].bits, expected = get(m, RM, true).bits & wfx_ones(8 * SIZE);
	struct wfx_value old;

	if (!wfx_load(m, va, SIZE, &old) || (old.bits == expected && !transfer(m, va, SIZE, 0, RD)))
		return false;

	set(m, RM, true, old);

	return true;
}

/* LDADD, LDCLR, LDEOR, LDSET and SWP */
static bool update(struct wfx_machine *m, u32 insn)
{
	struct wfx_value old, v = get(m, RM, true);
	unsigned int op = FIELD(15, 12);

	if ((op > 3 && op != 8) || !wfx_load(m, m->x[RN].bits, SIZE, &old))
		return false;

	if (op != 8)
		v = derived(op == 0 ? old.bits + v.bits : op == 1 ? old.bits & ~v.bits :
			    op == 2 ? old.bits ^ v.bits : old.bits | v.bits, old.from | v.from);
	if (!wfx_store(m, m->x[RN].bits, SIZE, v))
		return false;

	set(m, RD, true, old);

	return true;
}

static bool load_or_store(struct wfx_machine *m, u32 insn)
{
	unsigned int opc = FIELD(23, 22), scale = FIELD(31, 30) + 4 * (FIELD(26, 26) & opc / 2);
	struct wfx_value offset;
	u64 va = m->x[RN].bits;

	if (m->x[RN].from & WFX_UNKNOWN || scale > 4)
		return false;

	if ((insn & 0x7e000000) == 0x28000000 || ((insn & 0x3e000000) == 0x2c000000 && SIZE < 8))
		return transfer_pair(m, insn);
	if ((insn & 0x3fa07c00) == 0x08a07c00)
		return compare_and_swap(m, insn);
	/* LDAPR */
	if ((insn & 0x3ffffc00) == 0x38bfc000)
		return transfer(m, va, SIZE, 1, RD);
	if ((insn & 0x3f200c00) == 0x38200000)
		return update(m, insn);

	/* Exclusive, acquiring or releasing. An exclusive store succeeds. */
	if ((insn & 0x3f207c00) == 0x08007c00) {
		if (!transfer(m, va, SIZE, opc & 1, RD))
			return false;
		if (!opc)
			set(m, RM, false, (struct wfx_value){});
		return true;
	}

	/* The second has LDAPUR and STLUR too */
	if ((insn & 0x3b000000) == 0x39000000) {
		va += FIELD(21, 10) << scale;
	} else if (((insn & 0x3b200000) == 0x38000000 && FIELD(11, 10) != 2) ||
		   (insn & 0x3f200c00) == 0x19000000) {
		va = index_base(m, insn, extend(FIELD(20, 12), 9), FIELD(11, 10));
	} else if ((insn & 0x3b204c00) == 0x38204800) {
		offset = extended(get(m, RM, true), insn, FIELD(12, 12) * scale);
		if (offset.from & WFX_UNKNOWN)
			return false;
		va += offset.bits;
	} else {
		return false;
	}

	if (FIELD(26, 26))
		return transfer_vector(m, va, BIT(scale), opc & 1);

	/* PRFM */
	return (scale == 3 && opc == 2) || transfer(m, va, SIZE, opc, RD);
}

static enum wfx_step branch_if(struct wfx_machine *m, bool taken, u64 target, struct wfx_test test)
{
	m->test = test;
	m->test.else_pc = taken ? m->pc : target;
	if (taken)
		m->pc = target;

	return test.from & WFX_UNKNOWN ? WFX_STEP_FAILED : WFX_STEP_TEST;
}

static u64 strip_code(const struct wfx_machine *m, u64 pointer)
{
	return (pointer & POINTER_MASK) | (m->pc & ~POINTER_MASK);
}

static enum wfx_step hint(struct wfx_machine *m, unsigned int number)
{
	switch (number) {
	case 0 ... 1:	/* NOP, YIELD */
		return WFX_STEP_PAUSE;
	case 2:
		return WFX_STEP_WFE;
	case 3:		/* WFI */
		return WFX_STEP_FAILED;
	case 28 ... 31:	/* AUTIASP and its like. PACIASP, as a NOP, leaves nothing to undo. */
		m->x[LR].bits = strip_code(m, m->x[LR].bits);
		return WFX_STEP_DONE;
	default:
		return WFX_STEP_DONE;
	}
}

/* The clock stands still in a run, so that a time-out is as near as it really is */
static struct wfx_value read_system_reg(struct wfx_machine *m, u32 insn)
{
	const struct wfx_guest *g = m->guest;
	enum wfx_system_reg reg = FIELD(7, 7) ? WFX_TPIDR_EL1 : WFX_SP_EL0;
	u32 op = insn - RD;

	if (op == 0xd53be020 || op == 0xd53be040 || op == 0xd53be0a0 || op == 0xd53be0c0) {
		m->clock = m->clock ?: g->system_reg(g->context, WFX_CLOCK);
		return (struct wfx_value){ m->clock, WFX_TIME };
	}

	if (op == 0xd53be000 || op == 0xd53bd040)
		reg = op == 0xd53be000 ? WFX_CNTFRQ : WFX_TPIDR_EL0;
	else if (!g->kernel || (op != 0xd5384100 && op != 0xd538d080))
		return unknown(m);

	return (struct wfx_value){ g->system_reg(g->context, reg) };
}

static enum wfx_step system_insn(struct wfx_machine *m, u32 insn)
{
	if ((insn & 0xfffff01f) == 0xd503201f)
		return hint(m, FIELD(11, 5));
	/* WFET */
	if ((insn & 0xffffffe0) == 0xd5031000)
		return WFX_STEP_WFE;
	/* CLREX and the barriers, of which the last two are ISB and SB */
	if ((insn & 0xfffff01f) == 0xd503301f && FIELD(7, 5) >= 2 && FIELD(7, 5) != 3)
		return FIELD(7, 5) >= 6 ? WFX_STEP_PAUSE : WFX_STEP_DONE;

	/* Any other system call is work, and so is the return from one */
	if (insn == WFX_INSN_SVC || insn == INSN_ERET) {
		m->computed |= m->guest->kernel || m->x[8].bits != WFX_NR_SCHED_YIELD;
		set(m, 0, true, (struct wfx_value){});
		return WFX_STEP_PAUSE;
	}

	/* MRS */
	if ((insn & 0xfff00000) != 0xd5300000)
		return WFX_STEP_FAILED;

	set(m, RD, true, read_system_reg(m, insn));

	return WFX_STEP_DONE;
}

static enum wfx_step control(struct wfx_machine *m, u32 insn, u64 pc)
{
	u64 target = pc + 4 * extend(FIELD(23, 5), 19);
	struct wfx_value v;

	if ((insn & 0xff000000) == 0x54000000)
		return branch_if(m, holds(m, FIELD(3, 0)), target, (struct wfx_test){
			m->flags.from, !FIELD(3, 1) && !(m->flags.bits & FLAG_Z), m->compared });

	if ((insn & 0x7e000000) == 0x34000000) {
		v = get(m, RD, WIDE);
		return branch_if(m, !!v.bits == FIELD(24, 24), target,
				 (struct wfx_test){ v.from, v.bits });
	}
	if ((insn & 0x7e000000) == 0x36000000) {
		v = get(m, RD, true);
		return branch_if(m, (v.bits >> (WIDE << 5 | FIELD(23, 19)) & 1) == FIELD(24, 24),
				 pc + 4 * extend(FIELD(18, 5), 14), (struct wfx_test){ v.from });
	}

	/* B and BL; BR, BLR and RET; RETAA and RETAB */
	if ((insn & 0x7c000000) == 0x14000000) {
		m->pc = pc + 4 * extend(FIELD(25, 0), 26);
		set(m, WIDE ? LR : SP, true, (struct wfx_value){ pc + 4 });
	} else if ((insn & 0xff9ffc1f) == 0xd61f0000 && !(m->x[RN].from & WFX_UNKNOWN)) {
		m->pc = get(m, RN, true).bits;
		set(m, FIELD(21, 21) ? LR : SP, true, (struct wfx_value){ pc + 4 });
	} else if ((insn & 0xfffffbff) == 0xd65f0bff && !(m->x[LR].from & WFX_UNKNOWN)) {
		m->pc = strip_code(m, m->x[LR].bits);
	} else {
		return system_insn(m, insn);
	}

	return WFX_STEP_DONE;
}

void wfx_machine_start(struct wfx_machine *m, const struct wfx_guest *guest)
{
	__builtin_memset(m, 0, __builtin_offsetof(struct wfx_machine, x));
	m->guest = guest;
	m->flags.bits = guest->nzcv;
	m->pc = guest->pc;

	for (int i = 0; i <= SP; i++)
		m->x[i] = (struct wfx_value){ guest->x[i] };
}

enum wfx_step wfx_machine_step(struct wfx_machine *m)
{
	u64 pc = m->pc;
	bool done;
	u32 insn;

	if (!wfx_fetch(m, &insn))
		return WFX_STEP_FAILED;

	m->pc += sizeof(insn);
	if (FIELD(28, 26) == 5)
		return control(m, insn, pc);

	if (FIELD(28, 26) == 4)
		done = with_immediate(m, insn, pc);
	else if (FIELD(27, 25) == 5)
		done = with_registers(m, insn);
	else
		done = FIELD(27, 25) == 7 ? with_vectors(m, insn) : load_or_store(m, insn);

	return done ? WFX_STEP_DONE : WFX_STEP_FAILED;
}
