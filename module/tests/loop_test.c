// SPDX-License-Identifier: GPL-2.0-only
/* Which loops a dry run takes for waits, and on which words */

#include <kunit/test.h>

#include "../policy/loop.c"
#include "../policy/machine.c"
#include "../policy/memory.c"
#include "arena.h"

#define WORD	5
#define TICKET	9

/* The guest is stopped at the label 0, with TICKET in x1 and WORD in every word of the arena */
#define LOOP(text)	CODE(".rodata", text "\nudf #0")

static u64 arena[ARENA_WORDS];
static struct wfx_machine machine;
static struct wfx_loop found;

static bool is_wait(struct wfx_guest *guest)
{
	wfx_read_loop(&machine, guest, &found);

	return found.verdict == WFX_WAITS;
}

static bool waits_in(struct kunit *test, u64 pc, bool kernel)
{
	struct wfx_guest guest = guest_at(pc, arena, kernel);
	bool waits;

	memset64(arena, WORD, ARENA_WORDS);
	guest.x[1] = TICKET;
	waits = is_wait(&guest);

	for (int i = 0; i < ARENA_WORDS; i++)
		KUNIT_ASSERT_EQ_MSG(test, arena[i], WORD, "a dry run has written to the guest");

	return waits;
}

static void expect_word(struct kunit *test, unsigned int i, unsigned int offset, u8 size,
			u64 value, bool until)
{
	KUNIT_ASSERT_LT(test, i, found.nr_words);
	KUNIT_EXPECT_EQ(test, found.words[i].va, (u64)arena + offset);
	KUNIT_EXPECT_EQ(test, found.words[i].size, size);
	KUNIT_EXPECT_EQ(test, found.words[i].value, value);
	KUNIT_EXPECT_EQ(test, found.words[i].until, until);
}

static void expect_one(struct kunit *test, u64 pc, u8 size, u64 value, bool until, bool counts)
{
	KUNIT_ASSERT_TRUE_MSG(test, waits_in(test, pc, false), "%08x", *(u32 *)pc);
	KUNIT_EXPECT_EQ(test, found.nr_words, 1);
	KUNIT_EXPECT_EQ(test, found.counts, counts);
	expect_word(test, 0, 0, size, value, until);
}

static void expect_work(struct kunit *test, u64 pc, bool kernel)
{
	KUNIT_EXPECT_FALSE_MSG(test, waits_in(test, pc, kernel), "%08x", *(u32 *)pc);
}

static void any_hint_or_none(struct kunit *test)
{
	const u64 loops[] = {
		LOOP("0: yield; ldr w2, [x0]; cmp w2, #5; b.eq 0b"),
		LOOP("0: nop; ldr w2, [x0]; cmp w2, #5; b.eq 0b"),
		LOOP("1: isb; ldar w2, [x0]; 0: cmp w2, w2; tbz w2, #1, 1b"),
		LOOP("0: ldr w2, [x0]; dmb ishld; cmp w2, w1; b.lo 0b"),
	};

	for (int i = 0; i < ARRAY_SIZE(loops); i++) {
		expect_one(test, loops[i], 4, WORD, false, false);
		KUNIT_EXPECT_FALSE(test, found.traps);
	}
}

static void waits_for_a_value(struct kunit *test)
{
	expect_one(test, LOOP("0: ldrb w2, [x0]; cbnz w2, 0b"), 1, 0, true, false);
	expect_one(test, LOOP("0: ldr x2, [x0]; cmp x1, x2; b.ne 0b"), 8, TICKET, true, false);
	expect_one(test, LOOP("0: wfe; ldaxrh w2, [x0]; cmp w2, w1; b.ne 0b"), 2, TICKET, true,
		   false);
	KUNIT_EXPECT_TRUE(test, found.traps);

	/* Other values end these too */
	expect_one(test, LOOP("0: ldr x2, [x0]; cmp w2, w1; b.ne 0b"), 8, WORD, false, false);
	expect_one(test, LOOP("0: ldr w2, [x0]; cbz w2, 1f; cmp w2, w1; b.ne 0b; 1:"), 4, WORD,
		   false, false);
}

static void atomics_that_change_nothing(struct kunit *test)
{
	expect_one(test, LOOP("0: mov w2, #0; casa w2, w1, [x0]; cbnz w2, 0b"), 4, 0, true, false);
	expect_one(test, LOOP("0: mov w2, #5; swpa w2, w3, [x0]; cbnz w3, 0b"), 4, 0, true, false);
	expect_one(test, LOOP("0: mov w4, #5; ldaxr w2, [x0]; stxr w3, w4, [x0]; cbnz w3, 0b;"
			      "cbnz w2, 0b"), 4, 0, true, false);
}

static void bounded_counts_and_back_off(struct kunit *test)
{
	expect_one(test, LOOP("0: ldr w2, [x0]; cbz w2, 1f; add x3, x3, #1; cmp x3, #999; b.ne 0b;"
			      "1:"), 4, 0, true, true);
	expect_one(test, LOOP("0: ldr w2, [x0]; add x3, x3, #1; isb; cbnz w2, 0b"), 4, 0, true,
		   true);

	/* Stopped outside the delay, and inside it */
	expect_one(test, LOOP("0: mov x3, #9999; 1: isb; subs x3, x3, #1; b.ne 1b;"
			      "ldr w2, [x0]; cbnz w2, 0b"), 4, 0, true, false);
	expect_one(test, LOOP("1: mov x3, #9999; 0: yield; sub x3, x3, #1; cbnz x3, 0b;"
			      "ldr w2, [x0]; cbnz w2, 1b"), 4, 0, true, false);
	expect_one(test, LOOP("0: mov x3, x1; 1: yield; subs x3, x3, #1; b.ne 1b; add x1, x1, x1;"
			      "ldr w2, [x0]; cbnz w2, 0b"), 4, 0, true, true);
}

static void calls(struct kunit *test)
{
	expect_one(test, LOOP("0: bl 1f; ldr w2, [x0]; cbnz w2, 0b; udf #0;"
			      "1: paciasp; stp x29, x30, [sp, #-16]!; mov x29, sp; isb;"
			      "ldp x29, x30, [sp], #16; autiasp; ret"), 4, 0, true, false);
	expect_one(test, LOOP("0: mov x19, x0; mov x8, #124; svc #0; mov x0, x19; ldr w2, [x0];"
			      "cbnz w2, 0b"), 4, 0, true, false);
	expect_work(test, LOOP("0: mov x19, x0; mov x8, #63; svc #0; mov x0, x19; ldr w2, [x0];"
			       "cbnz w2, 0b"), false);
}

static void several_words(struct kunit *test)
{
	/* The third load decides nothing */
	u64 pc = LOOP("0: ldr x2, [x0]; cmp x2, #5; b.ne 1f; mrs x3, sp_el0; ldr w4, [x3, #16];"
		      "ldr x5, [x3, #32]; yield; tbz w4, #1, 0b; 1:");

	KUNIT_ASSERT_TRUE(test, waits_in(test, pc, true));
	KUNIT_EXPECT_EQ(test, found.nr_words, 2);
	expect_word(test, 0, 0, 8, WORD, false);
	expect_word(test, 1, 16, 4, WORD, false);
	expect_work(test, pc, false);
}

/* As a library that polls its devices does */
static void more_words_than_there_is_room_for(struct kunit *test)
{
	u64 pc = LOOP("0: .set at, 0\n.rept 40\nldr x2, [x0, #at]; cbz x2, 1f; .set at, at + 8\n"
		      ".endr\nb 0b; 1:");

	KUNIT_ASSERT_TRUE(test, waits_in(test, pc, false));
	KUNIT_EXPECT_EQ(test, found.nr_words, 0);

	for (int i = 0; i <= 80; i++) {
		unsigned int bit = wfx_code_bit(pc + i * sizeof(u32), 0);

		KUNIT_EXPECT_TRUE(test, found.code[bit / 64] & BIT_ULL(bit % 64));
	}
}

static void a_wait_keeps_few_accounts(struct kunit *test)
{
	u64 pc = LOOP("0: yield; add x3, x0, #64; stadd w1, [x3]; ldr w2, [x0]; cbnz w2, 0b");

	expect_one(test, pc, 4, 0, true, true);
	expect_work(test, LOOP("0: yield; add x1, x1, #1; .irp at, 64, 72, 80, 88, 96\n"
			       "str x1, [x0, #\\at]\n.endr\nldr w2, [x0]; cbnz w2, 0b"), false);
}

static void time_outs(struct kunit *test)
{
	expect_one(test, LOOP("0: mrs x3, cntvct_el0; cmp x3, #1001; b.hs 1f; ldr w2, [x0];"
			      "cbnz w2, 0b; 1:"), 4, 0, true, true);
	/* The time is up */
	expect_work(test, LOOP("0: mrs x3, cntvct_el0; cmp x3, #1000; b.hs 1f; ldr w2, [x0];"
			       "cbnz w2, 0b; 1:"), false);
}

static void unknown_values_decide_nothing(struct kunit *test)
{
	expect_one(test, LOOP("0: yield; clz x3, x1; ldr w2, [x0]; cbnz w2, 0b"), 4, 0, true, true);
	expect_work(test, LOOP("0: yield; clz x3, x1; cbz x3, 1f; ldr w2, [x0]; cbnz w2, 0b; 1:"),
		    false);
	expect_work(test, LOOP("0: yield; clz x3, x1; ldr w2, [x0, x3]; cbnz w2, 0b"), false);
}

static void work_is_no_wait(struct kunit *test)
{
	const u64 loops[] = {
		/* Nothing that another CPU could change */
		LOOP("0: b 0b"),
		LOOP("0: subs x3, x3, #1; b.ne 0b"),
		/* Arithmetic, with a flag to stop it */
		LOOP("0: mul x1, x1, x1; ldr w2, [x0]; cbnz w2, 0b"),
		LOOP("0: eor x1, x1, x1, lsl #13; nop; ldr w2, [x0]; cbnz w2, 0b"),
		LOOP("0: add x3, x3, #1; add x1, x1, x3; nop; ldr w2, [x0]; cbnz w2, 0b"),
		LOOP("0: add x3, x3, #1; ldr w2, [x0]; cbnz w2, 0b"),
		/* A scan, a fill, and delays whose length is in memory */
		LOOP("0: ldr x2, [x0], #8; cbnz x2, 0b"),
		LOOP("0: str x1, [x3, x0]; add x3, x3, #8; nop; ldr w2, [x0, #2048]; cbnz w2, 0b"),
		LOOP("0: ldr w2, [x0]; sub x3, x3, #1; cmp x3, x2; b.ne 0b"),
		LOOP("0: ldr w2, [x0]; 1: nop; subs w2, w2, #1; b.ne 1b; b 0b"),
		/* It neither pauses nor is bounded, or is over */
		LOOP("0: mrs x3, cntvct_el0; ldr w2, [x0]; cbnz w2, 0b"),
		LOOP("0: ldr w2, [x0]; cbz w2, 0b"),
		/* The word cannot be read */
		LOOP("0: ldr w2, [x1]; cbnz w2, 0b"),
		LOOP("0: ldr w2, [x0, #1]; b 1f; 1: cbz w2, 0b"),
	};

	for (int i = 0; i < ARRAY_SIZE(loops); i++) {
		expect_work(test, loops[i], false);
		expect_work(test, loops[i], true);
	}
}

/* Takes @guest one instruction further, in a loop that stores nothing */
static void step(struct kunit *test, struct wfx_guest *guest)
{
	struct wfx_machine *m = kunit_kmalloc(test, sizeof(*m), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, m);
	wfx_machine_start(m, guest);
	KUNIT_ASSERT_NE(test, wfx_machine_step(m), WFX_STEP_FAILED);
	for (int i = 0; i < ARRAY_SIZE(guest->x); i++)
		guest->x[i] = m->x[i].bits;
	guest->pc = m->pc;
	guest->nzcv = m->flags.bits;
}

static void expect_everywhere(struct kunit *test, u64 pc, bool waits)
{
	struct wfx_guest guest = guest_at(pc, arena, false), copy;

	memset64(arena, WORD, ARENA_WORDS);
	guest.x[1] = 999;
	do {
		copy = guest;
		KUNIT_EXPECT_EQ_MSG(test, is_wait(&copy), waits, "at %08x", *(u32 *)guest.pc);
		step(test, &guest);
	} while (guest.pc != pc);
}

static void wherever_the_guest_is_stopped(struct kunit *test)
{
	expect_everywhere(test, LOOP("0: add x3, x3, #1; cmp x1, x3; b.eq 1f; ldr w2, [x0];"
				     "cmp w2, #5; b.eq 0b; 1:"), true);
	expect_everywhere(test, LOOP("0: subs x1, x1, #1; ldr w2, [x0]; b.eq 1f; cbnz w2, 0b; 1:"),
			  true);
	expect_everywhere(test, LOOP("0: ldr w2, [x0]; add x3, x3, #1; cmp w2, #5; b.eq 0b"),
			  false);
	expect_everywhere(test, LOOP("0: ldr w2, [x0]; isb; sub x1, x1, #1; cmp x1, x2; b.ne 0b"),
			  false);
}

static unsigned int steps_to_read(u64 pc, unsigned int max_steps)
{
	struct wfx_guest guest = guest_at(pc, arena, false);

	memset64(arena, WORD, ARENA_WORDS);
	guest.max_steps = max_steps;

	return is_wait(&guest) ? found.steps : 0;
}

static void a_run_can_be_bounded(struct kunit *test)
{
	u64 pc = LOOP("0: isb; isb; ldr w2, [x0]; cbnz w2, 0b");

	KUNIT_EXPECT_EQ(test, steps_to_read(pc, 0), 8);
	KUNIT_EXPECT_EQ(test, steps_to_read(pc, 8), 8);
	KUNIT_EXPECT_EQ(test, steps_to_read(pc, 7), 0);
}

/* Or the host would read where the guest never goes, and its timing would tell what is there */
static void a_skipped_count_leads_nowhere(struct kunit *test)
{
	expect_work(test, LOOP("0: mov x3, #64; 1: subs x3, x3, #8; b.ne 1b; ldr w2, [x0, x3];"
			       "cbnz w2, 0b"), false);
	expect_work(test, LOOP("0: mov x3, #64; 1: subs x3, x3, #8; b.ne 1b; cbz x3, 2f;"
			       "ldr w2, [x0]; cbnz w2, 0b; 2:"), false);
}

static struct kunit_case loop_cases[] = {
	KUNIT_CASE(any_hint_or_none),
	KUNIT_CASE(waits_for_a_value),
	KUNIT_CASE(atomics_that_change_nothing),
	KUNIT_CASE(bounded_counts_and_back_off),
	KUNIT_CASE(calls),
	KUNIT_CASE(several_words),
	KUNIT_CASE(more_words_than_there_is_room_for),
	KUNIT_CASE(a_wait_keeps_few_accounts),
	KUNIT_CASE(time_outs),
	KUNIT_CASE(unknown_values_decide_nothing),
	KUNIT_CASE(work_is_no_wait),
	KUNIT_CASE(wherever_the_guest_is_stopped),
	KUNIT_CASE(a_run_can_be_bounded),
	KUNIT_CASE(a_skipped_count_leads_nowhere),
	{}
};

static struct kunit_suite loop_suite = {
	.name = "kvm_wfx_loop",
	.test_cases = loop_cases,
};

kunit_test_suite(loop_suite);
