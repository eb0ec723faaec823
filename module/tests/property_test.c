// SPDX-License-Identifier: GPL-2.0-only
/* Properties of the decoder and the parsers, on random input from the parameter "seed" */

#include <kunit/test.h>
#include <linux/ctype.h>
#include <linux/module.h>

#include "../ui/ui.h"
#include "decode_model.h"
#include "random.h"

#define ROUNDS		50000
#define FALLBACK	0
#define UNTOUCHED	(-99)
#define TEXT_SIZE	160

unsigned int wfx_test_seed = 1;
module_param_named(seed, wfx_test_seed, uint, 0444);
MODULE_PARM_DESC(seed, "The seed of the property tests");

static void assemble(u32 *insn, u32 size_log2, u32 base, u32 tmp, u32 diff, u32 rn, u32 rm)
{
	u32 wide = size_log2 == 3 || below(2) ? BIT(31) : 0;

	insn[0] = 0x085f7c00 | size_log2 << 30 | below(2) << 15 | base << 5 | tmp;
	insn[1] = 0x4a000000 | wide | rm << 16 | rn << 5 | diff;
	insn[2] = 0x35000000 | wide | 2 << 5 | diff;
}

static void decoder_accepts_any_allocation_of_registers(struct kunit *test)
{
	for (int i = 0; i < ROUNDS; i++) {
		u32 tmp = below(31), base = below(32), expected = below(32), size_log2 = below(4);
		u32 insn[WFX_SEQ_LEN];
		struct wfx_seq seq;

		if (base == tmp || expected == tmp)
			continue;

		assemble(insn, size_log2, base, tmp, tmp, tmp, expected);
		KUNIT_ASSERT_TRUE_MSG(test, wfx_decode(insn, &seq) && seq.base == base &&
				      seq.expected == expected && seq.size == 1 << size_log2,
				      "%08x %08x %08x", insn[0], insn[1], insn[2]);
	}
}

static void decoder_accepts_only_real_waits(struct kunit *test)
{
	/* So few that they often play two parts */
	static const u8 regs[] = { 0, 1, 2, 30, 31 };
	unsigned int accepted = 0;

	for (int i = 0; i < 4 * ROUNDS; i++) {
		u32 insn[WFX_SEQ_LEN], tmp = one_of(regs);
		struct wfx_seq seq;

		assemble(insn, below(4), one_of(regs), tmp, below(4) ? tmp : one_of(regs),
			 below(4) ? tmp : one_of(regs), one_of(regs));
		for (int flips = below(3); flips; flips--)
			one_of(insn) ^= BIT(below(32));
		if (!wfx_decode(insn, &seq))
			continue;

		accepted++;
		KUNIT_ASSERT_TRUE_MSG(test, model_agrees(insn, &seq, any(), below(64)),
				      "%08x %08x %08x", insn[0], insn[1], insn[2]);
	}

	KUNIT_EXPECT_GT(test, accepted, ROUNDS / 50);
}

/* The ABI's ranges, by knob: 0, and @min to @max; and perhaps a word */
static const struct {
	int min, max;
	bool word;
} ranges[WFX_NR_KNOBS] = {
	{ 0, 3 }, { 0, 3 }, { 0, 4 }, { 0, 1000000, true }, { 10000, 10000000 }, { 0, 1000000 },
	{ 0, 15 }, { 10000, 10000000, true }, { 0, 10000000, true }, { 0, 1 },
};

static bool is_documented(enum wfx_knob knob, u64 value)
{
	return !value || (value >= ranges[knob].min && value <= ranges[knob].max);
}

static u64 near_an_edge(enum wfx_knob knob)
{
	u64 edges[] = { 0, ranges[knob].min, ranges[knob].max, BIT_ULL(31), BIT_ULL(32),
			BIT_ULL(32) + ranges[knob].max, BIT_ULL(63), any() >> below(64) };

	return one_of(edges) + below(5) - 2;
}

static void make_text(enum wfx_knob knob, char *text)
{
	static const char *const pieces[] = {
		"stock", "auto", "trap", "no", "none", "ipi", "waiter", "pending", "default",
		"preempted", "defer", "spinlock", "idle", ",", ",", " ", "\n", "\r\n", "\t",
		"-", "+", "0", "0x", ".", "us", "[", "99999999999999999999",
	};
	int len = 0;

	text[0] = '\0';
	for (int n = below(5); n; n--) {
		if (!below(4))
			len += sprintf(text + len, "%llu", near_an_edge(knob));
		else if (!below(10))
			len += sprintf(text + len, "%c", 1 + below(255));
		else
			len += sprintf(text + len, "%s", one_of(pieces));
	}
}

static void text_is_refused_or_reads_back(struct kunit *test)
{
	char *page = kunit_kmalloc(test, PAGE_SIZE, GFP_KERNEL), text[TEXT_SIZE];
	unsigned int accepted = 0;

	KUNIT_ASSERT_NOT_NULL(test, page);
	for (int i = 0; i < ROUNDS; i++) {
		enum wfx_knob knob = below(WFX_NR_KNOBS);
		int ret, value = UNTOUCHED, again = UNTOUCHED;

		make_text(knob, text);
		ret = wfx_knob_parse(knob, text, FALLBACK, &value);
		if (ret) {
			KUNIT_ASSERT_TRUE_MSG(test, (ret == -EINVAL || ret == -ERANGE) &&
					      value == UNTOUCHED, "%d '%s'", knob, text);
			continue;
		}

		accepted++;
		KUNIT_ASSERT_TRUE_MSG(test, value == WFX_WORD ? ranges[knob].word :
				      is_documented(knob, value), "%d '%s'", knob, text);
		wfx_knob_format(knob, value, false, page);
		KUNIT_ASSERT_EQ(test, wfx_knob_parse(knob, page, FALLBACK, &again), 0);
		KUNIT_ASSERT_EQ(test, again, value);
	}

	KUNIT_EXPECT_GT(test, accepted, ROUNDS / 100);
}

static void case_and_white_space_do_not_matter(struct kunit *test)
{
	static const char *const spaces[] = { "", " ", "\t", "\n", " \r\n" };
	char text[TEXT_SIZE], other[2 * TEXT_SIZE];

	for (int i = 0; i < ROUNDS; i++) {
		enum wfx_knob knob = below(WFX_NR_KNOBS);
		int plain = UNTOUCHED, dressed = UNTOUCHED;

		make_text(knob, text);
		sprintf(other, "%s%s%s", one_of(spaces), text, one_of(spaces));
		for (char *c = other; *c; c++)
			*c = isascii(*c) && below(2) ? toupper(*c) : *c;

		KUNIT_ASSERT_EQ_MSG(test, wfx_knob_parse(knob, text, FALLBACK, &plain),
				    wfx_knob_parse(knob, other, FALLBACK, &dressed),
				    "%d '%s'", knob, other);
		KUNIT_ASSERT_EQ(test, plain, dressed);
	}
}

static void numbers_have_their_ranges(struct kunit *test)
{
	char text[TEXT_SIZE];

	for (int i = 0; i < ROUNDS; i++) {
		enum wfx_knob knob = below(WFX_NR_KNOBS);
		u64 n = near_an_edge(knob);
		bool good = is_documented(knob, n);
		bool is_auto = (knob == WFX_SPIN_NS || knob == WFX_SAMPLE_NS) && n == ~0ULL;
		int value = UNTOUCHED;

		if (knob < WFX_NR_CAP_KNOBS) {
			KUNIT_ASSERT_EQ_MSG(test, wfx_knob_from_cap(knob, n, &value),
					    good || is_auto ? 0 : -EINVAL, "%d %llu", knob, n);
			KUNIT_ASSERT_EQ(test, value,
					good ? (int)n : is_auto ? WFX_WORD : UNTOUCHED);
		}

		if (knob > WFX_YIELD && knob != WFX_PV) {
			value = UNTOUCHED;
			sprintf(text, "%llu", n);
			KUNIT_ASSERT_EQ_MSG(test, wfx_knob_parse(knob, text, FALLBACK, &value),
					    good ? 0 : -ERANGE, "%d %s", knob, text);
			KUNIT_ASSERT_EQ(test, value, good ? (int)n : UNTOUCHED);
		}
	}
}

static struct kunit_case property_cases[] = {
	KUNIT_CASE_SLOW(decoder_accepts_any_allocation_of_registers),
	KUNIT_CASE_SLOW(decoder_accepts_only_real_waits),
	KUNIT_CASE_SLOW(text_is_refused_or_reads_back),
	KUNIT_CASE_SLOW(case_and_white_space_do_not_matter),
	KUNIT_CASE_SLOW(numbers_have_their_ranges),
	{}
};

static struct kunit_suite property_suite = {
	.name = "kvm_wfx_property",
	.init = reseed,
	.test_cases = property_cases,
};

kunit_test_suite(property_suite);
