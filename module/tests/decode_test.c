// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>

#include "../policy/decode.c"

/* The assembler encodes the cases, so that they share no constant with the decoder */
#define SEQ(ldxr, eor, cbnz)							\
({										\
	const u32 *code;							\
										\
	asm(".pushsection .rodata\n.balign 4\n"					\
	    "0:" ldxr "\n" eor "\n" cbnz "\nwfe\n1:\n.popsection\n"		\
	    "adrp %0, 0b\nadd %0, %0, :lo12:0b" : "=r" (code));			\
	code;									\
})

static void expect_wait(struct kunit *test, const u32 *code, u8 base, u8 expected, u8 size)
{
	struct wfx_seq seq;

	KUNIT_ASSERT_TRUE_MSG(test, wfx_decode(code, &seq), "%08x %08x", code[0], code[1]);
	KUNIT_EXPECT_EQ(test, seq.base, base);
	KUNIT_EXPECT_EQ(test, seq.expected, expected);
	KUNIT_EXPECT_EQ(test, seq.size, size);
}

static void expect_none(struct kunit *test, const u32 *code)
{
	struct wfx_seq seq;

	KUNIT_EXPECT_FALSE_MSG(test, wfx_decode(code, &seq), "%08x %08x %08x", code[0], code[1],
			       code[2]);
}

static void every_width(struct kunit *test)
{
	expect_wait(test, SEQ("ldxrb w0, [x1]", "eor w0, w0, w2", "cbnz w0, 1f"), 1, 2, 1);
	expect_wait(test, SEQ("ldxrh w3, [x9]", "eor w3, w3, w4", "cbnz w3, 1f"), 9, 4, 2);
	expect_wait(test, SEQ("ldxr w5, [x30]", "eor w5, w5, w0", "cbnz w5, 1f"), 30, 0, 4);
	expect_wait(test, SEQ("ldxr x7, [x0]", "eor x7, x7, x29", "cbnz x7, 1f"), 0, 29, 8);
}

static void equivalent_forms(struct kunit *test)
{
	expect_wait(test, SEQ("ldaxr w0, [x1]", "eor w0, w0, w2", "cbnz w0, 1f"), 1, 2, 4);
	expect_wait(test, SEQ("ldxr w0, [sp]", "eor w0, w0, wzr", "cbnz w0, 1f"), 31, 31, 4);
	expect_wait(test, SEQ("ldxr x0, [x1]", "eor x0, x0, x1", "cbnz x0, 1f"), 1, 1, 8);
}

static void lost_operands(struct kunit *test)
{
	expect_none(test, SEQ("ldxr x1, [x1]", "eor x1, x1, x2", "cbnz x1, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x1, x0, x2", "cbnz x1, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x2, x0, x2", "cbnz x2, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x0, x0, x0", "cbnz x0, 1f"));
	expect_none(test, SEQ("ldxr xzr, [x1]", "eor x0, xzr, x2", "cbnz x0, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor xzr, x0, x2", "cbnz xzr, 1f"));
}

static void other_conditions(struct kunit *test)
{
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x0, x3, x2", "cbnz x0, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x0, x0, x2", "cbnz x3, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x0, x0, x2", "cbz x0, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x0, x0, x2", "cbnz x0, 0b"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x0, x0, x2", "cbnz x0, 1f - 4"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor w0, w0, w2", "cbnz x0, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x0, x0, x2", "cbnz w0, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eor x0, x0, x2, lsl 1", "cbnz x0, 1f"));
}

static void other_instructions(struct kunit *test)
{
	expect_none(test, SEQ("ldar x0, [x1]", "eor x0, x0, x2", "cbnz x0, 1f"));
	expect_none(test, SEQ("ldxp x0, x3, [x1]", "eor x0, x0, x2", "cbnz x0, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "eon x0, x0, x2", "cbnz x0, 1f"));
	expect_none(test, SEQ("ldxr x0, [x1]", "and x0, x0, x2", "cbnz x0, 1f"));
}

static struct kunit_case decode_cases[] = {
	KUNIT_CASE(every_width),
	KUNIT_CASE(equivalent_forms),
	KUNIT_CASE(lost_operands),
	KUNIT_CASE(other_conditions),
	KUNIT_CASE(other_instructions),
	{}
};

static struct kunit_suite decode_suite = {
	.name = "kvm_wfx_decode",
	.test_cases = decode_cases,
};

kunit_test_suite(decode_suite);

MODULE_DESCRIPTION("KUnit tests of kvm_wfx");
MODULE_LICENSE("GPL");
