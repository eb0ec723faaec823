// SPDX-License-Identifier: GPL-2.0-only
/* When a vCPU is taken to idle in WFE, and when no longer */

#include <kunit/test.h>

#include "../policy/doze.c"

#define TICK_MS		4
#define PC		0x1000
#define EXIT_NS		WFX_US(5)
#define NEVER_MS	(5 * STILL_MS)

/* A guest that comes to its WFE @after_ns, with registers that move by @step */
struct guest {
	u64 after_ns;
	u32 step;
	struct wfx_doze_view sees;
};

struct run {
	struct wfx_doze doze;
	struct wfx_doze_view view;
	unsigned int probes;
	u64 now;
};

static unsigned int ms_until_doze(struct run *run, const struct guest *guest)
{
	unsigned int ms = 0;

	while ((ms += TICK_MS) < NEVER_MS) {
		run->now += WFX_MS(TICK_MS);
		run->view = guest->sees;
		run->view.pc = PC;
		run->view.regs = ms * guest->step;
		if (!wfx_probe_is_due(&run->doze, TICK_MS))
			continue;

		run->probes++;
		run->doze.probed_at = run->now;
		if (wfx_dozes(&run->doze, &run->view, run->now + guest->after_ns))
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
		{ FROZEN_MS, 3 * FROZEN_MS },
		{ FROZEN_MS, 3 * FROZEN_MS, { .sees.sibling_works = true } },
		{ STILL_MS, STILL_MS + 2 * PROBE_MS, { .step = 1 } },
		{ NEVER_MS, NEVER_MS, { .step = 1, .sees.sibling_works = true } },
		{ NEVER_MS, NEVER_MS, { .after_ns = 2 * AT_ONCE_NS } },
		{ NEVER_MS, NEVER_MS, { .sees.displaced = true } },
		{ NEVER_MS, NEVER_MS, { .sees.crowded = true } },
		{ NEVER_MS, NEVER_MS, { .sees.waiters = true } },
		{ FROZEN_MS, 3 * FROZEN_MS, { .sees = { .crowded = true, .unreadable = true } } },
		{ FROZEN_MS, 3 * FROZEN_MS, { .sees = { .crowded = true, .stands_back = true } } },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct run run = {};
		unsigned int ms = ms_until_doze(&run, &rows[i].guest);

		KUNIT_EXPECT_GE_MSG(test, ms, rows[i].earliest, "in row %d", i);
		KUNIT_EXPECT_LE_MSG(test, ms, rows[i].latest, "in row %d", i);
	}
}

static void a_hot_lock_is_seldom_probed(struct kunit *test)
{
	struct run run = {};

	ms_until_doze(&run, &(struct guest){ .step = 1, .sees.sibling_works = true });
	KUNIT_EXPECT_LE(test, run.probes, NEVER_MS / PROBE_MS);
}

static bool dozes_after_a_park(struct run *run, u64 gap_ns)
{
	run->now += WFX_MS(1);
	run->doze.timed_out_at = run->now;

	return wfx_dozes(&run->doze, &run->view, run->now + gap_ns);
}

/* As when a sibling's SEV has brought it a job, after which its registers are as before */
static void work_between_parks_ends_it(struct kunit *test)
{
	struct run run = {};

	for (int i = 0; i < SPARE_MS / TICK_MS + 1; i++)
		ms_until_doze(&run, &(struct guest){ .sees.sibling_works = true });
	KUNIT_EXPECT_TRUE(test, dozes_after_a_park(&run, EXIT_NS));
	KUNIT_EXPECT_TRUE(test, dozes_after_a_park(&run, 2 * EXIT_NS));

	KUNIT_EXPECT_FALSE(test, dozes_after_a_park(&run, 10 * EXIT_NS));
	KUNIT_EXPECT_TRUE(test, dozes_after_a_park(&run, EXIT_NS));

	for (int i = 0; i < SPARE_MS / FROZEN_MS; i++)
		dozes_after_a_park(&run, 10 * EXIT_NS);
	KUNIT_EXPECT_FALSE(test, wfx_is_drowsy(&run.doze));
}

static void only_a_brief_halt_leaves_a_probe_open(struct kunit *test)
{
	struct run run = {};

	ms_until_doze(&run, &(struct guest){});
	wfx_probe_is_due(&run.doze, TICK_MS);
	run.doze.probed_at = run.now;
	wfx_probe_exited(&run.doze, true, run.now + EXIT_NS);
	KUNIT_EXPECT_TRUE(test, wfx_is_drowsy(&run.doze));
	wfx_probe_exited(&run.doze, true, run.now + 2 * AT_ONCE_NS);
	KUNIT_EXPECT_FALSE(test, wfx_is_drowsy(&run.doze));
}

static struct kunit_case doze_cases[] = {
	KUNIT_CASE(who_dozes),
	KUNIT_CASE(a_hot_lock_is_seldom_probed),
	KUNIT_CASE(work_between_parks_ends_it),
	KUNIT_CASE(only_a_brief_halt_leaves_a_probe_open),
	{}
};

static struct kunit_suite doze_suite = {
	.name = "kvm_wfx_doze",
	.test_cases = doze_cases,
};

kunit_test_suite(doze_suite);
