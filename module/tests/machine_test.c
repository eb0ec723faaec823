// SPDX-License-Identifier: GPL-2.0-only
/* The machine of a dry run computes what this CPU does, for the same code and random input */

#include <kunit/test.h>
#include <linux/prandom.h>

#include "../policy/machine.h"
#include "arena.h"

#define ROUNDS		300
#define DATA_WORDS	8
#define RETURN		0x1000

/* A function of x0, which points to the data, and of x1 and x2. Its result is in x0. */
#define FUNCTION(text)	CODE(".text.functions, \"ax\"", "0: hint #34\n" text "\nret")

typedef u64 function_t(u64 *data, u64 a, u64 b);

static u64 data[ARENA_WORDS];

static u64 any_value(struct rnd_state *rnd)
{
	u64 bits = (u64)prandom_u32_state(rnd) << 32 | prandom_u32_state(rnd);
	const u64 values[] = { bits, bits % 3, -(bits % 3), BIT_ULL(31) - bits % 2,
			       BIT_ULL(63) - bits % 2 };

	return values[prandom_u32_state(rnd) % ARRAY_SIZE(values)];
}

static __nocfi u64 on_the_cpu(u64 pc, u64 a, u64 b)
{
	return ((function_t *)pc)(data, a, b);
}

static void expect_same(struct kunit *test, const u64 *functions, size_t nr)
{
	struct wfx_machine *m = kunit_kzalloc(test, sizeof(*m), GFP_KERNEL);
	struct rnd_state rnd;

	KUNIT_ASSERT_NOT_NULL(test, m);
	prandom_seed_state(&rnd, 1);

	for (size_t i = 0; i < nr * ROUNDS; i++) {
		struct wfx_guest guest = guest_at(functions[i % nr], data, true);
		u64 a = any_value(&rnd), b = any_value(&rnd);

		for (int j = 0; j < DATA_WORDS; j++)
			data[j] = any_value(&rnd);
		guest.x[1] = a;
		guest.x[2] = b;
		guest.x[30] = RETURN;

		wfx_machine_start(m, &guest);
		while (m->pc != RETURN)
			KUNIT_ASSERT_NE_MSG(test, wfx_machine_step(m), WFX_STEP_FAILED, "in %zu",
					    i % nr);

		KUNIT_ASSERT_EQ_MSG(test, m->x[0].bits, on_the_cpu(guest.pc, a, b),
				    "in %zu, with %llx and %llx", i % nr, a, b);
	}
}

/* Gathers all conditions in x0 */
#define CONDITIONS	"mov x0, #0\n"						\
	".irp c, eq, ne, cs, cc, mi, pl, vs, vc, hi, ls, ge, lt, gt, le\n"	\
	"cset x3, \\c; orr x0, x3, x0, lsl #1\n"				\
	".endr"

static void flags_and_branches(struct kunit *test)
{
	const u64 functions[] = {
		FUNCTION("cmp x1, x2;" CONDITIONS),
		FUNCTION("cmp w1, w2;" CONDITIONS),
		FUNCTION("cmn x1, x2;" CONDITIONS),
		FUNCTION("cmn w1, w2, lsl #1;" CONDITIONS),
		FUNCTION("cmp x1, #0;" CONDITIONS),
		FUNCTION("cmp w1, #1, lsl #12;" CONDITIONS),
		FUNCTION("cmp x1, w2, sxtw;" CONDITIONS),
		FUNCTION("cmp w1, w2, sxtb #2;" CONDITIONS),
		FUNCTION("tst x1, x2;" CONDITIONS),
		FUNCTION("tst w1, #0x80000001;" CONDITIONS),
		FUNCTION("cmp x1, #1; ccmp x1, x2, #5, ne;" CONDITIONS),
		FUNCTION("cmp x1, #1; ccmn w2, #1, #10, hi;" CONDITIONS),
		FUNCTION("mov x0, #1; cbz w1, 1f; cbnz x2, 1f; mov x0, #2; 1:"),
		FUNCTION("mov x0, #1; tbz x1, #63, 1f; tbnz w2, #0, 1f; mov x0, #2; 1:"),
		FUNCTION("mov x0, #1; cmp x1, x2; b.le 1f; mov x0, #2; 1:"),
		FUNCTION("mov x4, x30; bl 1f; mov x30, x4; b 2f; 1: mov x0, x30; ret; 2:"),
	};

	expect_same(test, functions, ARRAY_SIZE(functions));
}

static void arithmetic(struct kunit *test)
{
	const u64 functions[] = {
		FUNCTION("add x0, x1, x2, asr #7; sub w0, w0, w2, lsr #3"),
		FUNCTION("sub x0, x1, #77; add x0, x0, w2, uxth #4; neg x0, x0"),
		FUNCTION("add x0, sp, #16; mov x3, sp; sub x0, x0, x3"),
		FUNCTION("eor x0, x1, x2, ror #9; bic x0, x0, x1, lsl #2; orn w0, w0, w2, asr #31"),
		FUNCTION("and x0, x1, #0x0ff00ff00ff00ff0; orr x0, x0, #0x5555555555555555"),
		FUNCTION("eor w0, w1, #0xf000000f; and x0, x0, #0xffffffffffffff7f"),
		FUNCTION("mov x0, #-9; movk x0, #77, lsl #32; mov w3, #-7000; eor x0, x0, x3"),
		FUNCTION("mov x0, x1; movk w0, #1, lsl #16; mov w3, w2; eor x0, x0, x3"),
		FUNCTION("lsl x0, x1, #5; asr x3, x2, #9; lsr w4, w2, #1; eor x0, x0, x3;"
			 "add x0, x0, x4"),
		FUNCTION("sbfx x0, x1, #3, #7; sbfiz w3, w2, #4, #9; eor x0, x0, x3"),
		FUNCTION("ubfx x0, x1, #30, #7; ubfiz x3, x2, #4, #9; sxtw x4, w1; eor x0, x0, x3;"
			 "add x0, x0, x4; asr w3, w2, #4; add x0, x0, x3"),
		FUNCTION("cmp x1, x2; csneg x0, x1, x2, lt; csinv w3, w2, w1, hi; add x0, x0, x3"),
		FUNCTION("madd x0, x1, x2, x1; msub w3, w1, w2, w2; eor x0, x0, x3"),
		FUNCTION("smulh x0, x1, x2; umulh x3, x1, x2; smull x4, w1, w2; umull x5, w1, w2;"
			 "add x0, x0, x3; eor x0, x0, x4; add x0, x0, x5"),
		FUNCTION("udiv x0, x1, x2; lsr w3, w1, #1; lsr w4, w2, #1; sdiv w3, w3, w4;"
			 "add x0, x0, x3"),
		FUNCTION("lsl x0, x1, x2; asr w3, w1, w2; ror x4, x1, x2; ror w5, w1, #7;"
			 "add x0, x0, x3; eor x0, x0, x4; add x0, x0, x5"),
		FUNCTION("adrp x0, 0b; adr x3, 0b; add x0, x0, x3"),
	};

	expect_same(test, functions, ARRAY_SIZE(functions));
}

static void loads_and_stores(struct kunit *test)
{
	const u64 functions[] = {
		FUNCTION("ldrsb x3, [x0, #7]; ldrsh w4, [x0, #6]; ldrsw x0, [x0, #12];"
			 "add x0, x0, x3; eor x0, x0, x4"),
		FUNCTION("strb w1, [x0, #3]; strh w2, [x0, #6]; ldr x0, [x0]"),
		FUNCTION("ldr x3, [x0, #16]!; ldr w4, [x0], #-8; ldur x5, [x0, #-8];"
			 "add x0, x0, x3; add x0, x0, x4; add x0, x0, x5"),
		FUNCTION("and x1, x1, #7; mov w3, #-1; add x4, x0, #8; ldr x5, [x4, w3, sxtw #3];"
			 "prfm pldl1keep, [x0]; ldrb w0, [x0, x1]; add x0, x0, x5"),
		FUNCTION("stp x1, x2, [sp, #-32]!; ldp w3, w4, [sp, #8]; ldp x0, x5, [sp], #32;"
			 "add x0, x0, x4; sub x0, x0, x3; eor x0, x0, x5"),
		FUNCTION("1: ldaxr w3, [x0]; add w3, w3, w1; stlxr w4, w3, [x0]; cbnz w4, 1b;"
			 "add x5, x0, #4; stlrh w2, [x5]; ldar x0, [x0]"),
	};

	expect_same(test, functions, ARRAY_SIZE(functions));
}

static void atomics(struct kunit *test)
{
	const u64 functions[] = {
		FUNCTION("cas x1, x2, [x0]; ldr x0, [x0]; add x0, x1, x0, lsl #1"),
		FUNCTION("casalb w1, w2, [x0]; ldr x0, [x0]; add x0, x1, x0, lsl #1"),
		FUNCTION("swp w1, w3, [x0]; ldadd x2, x4, [x0]; ldr x0, [x0]; add x0, x0, x3;"
			 "eor x0, x0, x4"),
		FUNCTION("stclr x1, [x0]; stseth w2, [x0]; ldeor w2, w3, [x0]; ldr x0, [x0];"
			 "add x0, x0, x3"),
	};

	if (!cpus_have_final_cap(ARM64_HAS_LSE_ATOMICS))
		kunit_skip(test, "needs FEAT_LSE");

	expect_same(test, functions, ARRAY_SIZE(functions));
}

static struct kunit_case machine_cases[] = {
	KUNIT_CASE(flags_and_branches),
	KUNIT_CASE(arithmetic),
	KUNIT_CASE(loads_and_stores),
	KUNIT_CASE(atomics),
	{}
};

static struct kunit_suite machine_suite = {
	.name = "kvm_wfx_machine",
	.test_cases = machine_cases,
};

kunit_test_suite(machine_suite);
