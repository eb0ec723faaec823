// SPDX-License-Identifier: GPL-2.0-only
/* When a vCPU is taken to idle in WFE, and when no longer */

#include <kunit/test.h>

#include "../policy/doze.c"

#define TICK_MS		4
#define PC		0x1000
#define EXIT_NS		WFX_US(5)
#define NEVER_MS	(5 * WFX_STILL_MS)

/*
 * A guest that comes to its WFE @after_ns, with registers that move by @step.
 * Every other one is @pc_step further on.
 */
struct guest {
	u64 after_ns;
	u32 step, pc_step;
	bool sibling_works;
};

struct run {
	struct wfx_doze doze;
	struct wfx_doze_view view;
};

static unsigned int ms_until_doze(struct run *run, const struct guest *guest)
{
	unsigned int ms = 0;

	while ((ms += TICK_MS) < NEVER_MS) {
		run->doze.probed_at = run->view.now + WFX_MS(TICK_MS);
		run->view.now = run->doze.probed_at + guest->after_ns;
		run->view.pc = PC + ms / TICK_MS % 2 * guest->pc_step;
		run->view.regs = ms * guest->step;
		run->view.sibling_works = guest->sibling_works;
		if (wfx_dozes(&run->doze, &run->view, TICK_MS))
			break;
	}

	return ms;
}

static void who_dozes(struct kunit *test)
{
	static const struct {
		unsigned int earliest, latest;
		struct guest guest;
	} rows[] = {
		{ WFX_FROZEN_MS, 2 * WFX_FROZEN_MS },
		{ WFX_FROZEN_MS, 2 * WFX_FROZEN_MS, { .sibling_works = true } },
		{ WFX_FROZEN_MS, 2 * WFX_FROZEN_MS, { .pc_step = 4 } },
		{ NEVER_MS, NEVER_MS, { .pc_step = 8 } },
		{ WFX_STILL_MS, WFX_STILL_MS + WFX_FROZEN_MS, { .step = 1 } },
		{ NEVER_MS, NEVER_MS, { .step = 1, .sibling_works = true } },
		{ NEVER_MS, NEVER_MS, { .after_ns = 2 * WFX_AT_ONCE_NS } },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct run run = {};
		unsigned int ms = ms_until_doze(&run, &rows[i].guest);

		KUNIT_EXPECT_GE_MSG(test, ms, rows[i].earliest, "in row %d", i);
		KUNIT_EXPECT_LE_MSG(test, ms, rows[i].latest, "in row %d", i);
	}
}

static bool dozes_after_a_park(struct run *run, u64 gap_ns)
{
	run->doze.woke_at = run->view.now + WFX_MS(1);
	run->view.now = run->doze.woke_at + gap_ns;

	return wfx_dozes(&run->doze, &run->view, TICK_MS);
}

/* As when a sibling's SEV has brought it a job, after which its registers are as before */
static void work_between_parks_ends_it(struct kunit *test)
{
	struct run run = {};

	for (int i = 0; i < WFX_FROZEN_MS; i++)
		ms_until_doze(&run, &(struct guest){});
	KUNIT_EXPECT_TRUE(test, dozes_after_a_park(&run, EXIT_NS));
	KUNIT_EXPECT_TRUE(test, dozes_after_a_park(&run, 2 * EXIT_NS));

	KUNIT_EXPECT_FALSE(test, dozes_after_a_park(&run, 10 * EXIT_NS));
	KUNIT_EXPECT_TRUE(test, dozes_after_a_park(&run, EXIT_NS));

	for (int i = 0; i < 3; i++)
		dozes_after_a_park(&run, 10 * EXIT_NS);
	KUNIT_EXPECT_FALSE(test, wfx_is_drowsy(&run.doze));
}

static void probes_that_find_no_wfe_end_it(struct kunit *test)
{
	struct run run = {};

	ms_until_doze(&run, &(struct guest){});
	KUNIT_EXPECT_TRUE(test, wfx_is_drowsy(&run.doze));
	wfx_probe_missed(&run.doze, TICK_MS);
	KUNIT_EXPECT_FALSE(test, wfx_may_doze(&run.doze));
}

static struct kunit_case doze_cases[] = {
	KUNIT_CASE(who_dozes),
	KUNIT_CASE(work_between_parks_ends_it),
	KUNIT_CASE(probes_that_find_no_wfe_end_it),
	{}
};

static struct kunit_suite doze_suite = {
	.name = "kvm_wfx_doze",
	.test_cases = doze_cases,
};

kunit_test_suite(doze_suite);
