// SPDX-License-Identifier: GPL-2.0-only
/* When samples are taken, and how the cost of a switch is measured */

#include <kunit/test.h>
#include <linux/math.h>

#include "../policy/cost.c"
#include "../policy/sample.c"

#define NOW	((u64)NSEC_PER_SEC)
#define SWITCH	WFX_US(5)

static const struct wfx_settings automatic = { .sample_ns = -1, .switch_ns = SWITCH };
static const struct wfx_sample_view helped = { .slow = true, .changed = true };

/* Returns how many samples a timer forces while the guest works for so long */
static unsigned int work(struct wfx_sampler *s, u64 ns)
{
	unsigned int samples = 0;
	u64 now = NOW, at;

	wfx_sampler_stop(s);
	while ((at = wfx_sampler_enter(s, &automatic, false, now)) && at <= NOW + ns) {
		now = at;
		samples++;
		wfx_sampler_miss(s, &automatic);
	}

	return samples;
}

static void work_gets_no_timer(struct kunit *test)
{
	struct wfx_sampler s = {};

	KUNIT_EXPECT_EQ(test, work(&s, NSEC_PER_SEC), 0);

	wfx_sampler_waited(&s, &automatic, helped);
	KUNIT_EXPECT_EQ(test, wfx_sample_period(&s, &automatic), SWITCH);
	KUNIT_EXPECT_LT(test, work(&s, NSEC_PER_SEC), 32);
	KUNIT_EXPECT_EQ(test, work(&s, NSEC_PER_SEC), 0);
}

static void samples_back_off_until_a_long_sleep(struct kunit *test)
{
	const u64 first = CALM_SWITCHES * SWITCH;
	struct wfx_sampler s = {};
	u64 now = NOW, at;

	KUNIT_EXPECT_EQ(test, wfx_sampler_enter(&s, &automatic, true, now), now + first);
	KUNIT_EXPECT_FALSE(test, wfx_sample_is_due(&s, &automatic, now + first - 1));

	/* The loss of its CPU does not put the sample off */
	wfx_sampler_pause(&s);
	KUNIT_EXPECT_EQ(test, wfx_sampler_enter(&s, &automatic, true, now + 1), now + first);

	for (int i = 0; i < 100; i++) {
		now = wfx_sampler_enter(&s, &automatic, true, now);
		KUNIT_ASSERT_TRUE(test, wfx_sample_is_due(&s, &automatic, now));
	}
	at = wfx_sampler_enter(&s, &automatic, true, now);
	KUNIT_EXPECT_EQ(test, at - now, CALM_MAX_NS);

	wfx_sampler_wake(&s);
	KUNIT_EXPECT_EQ(test, wfx_sampler_enter(&s, &automatic, true, now), now + first);
}

static void dear_samples_are_rarer(struct kunit *test)
{
	struct wfx_sampler s = {};

	wfx_sampler_waited(&s, &automatic, helped);
	wfx_sampler_worked(&s, &automatic, 10 * SWITCH);
	KUNIT_EXPECT_EQ(test, wfx_sample_period(&s, &automatic), RUN_PER_SAMPLE * 10 * SWITCH);
}

static void the_length_of_a_phase_is_learnt(struct kunit *test)
{
	struct wfx_sampler s = {};

	wfx_sampler_waited(&s, &automatic, helped);
	KUNIT_EXPECT_GT(test, work(&s, WFX_US(300)), 10);
	wfx_sampler_waited(&s, &automatic, helped);
	KUNIT_EXPECT_EQ(test, work(&s, WFX_US(300)), 1);

	for (int i = 0; i < 10; i++)
		wfx_sampler_waited(&s, &automatic, helped);
	KUNIT_EXPECT_EQ(test, wfx_sample_period(&s, &automatic), SWITCH);
}

static void only_waits_that_needed_help_start_the_timer(struct kunit *test)
{
	static const struct {
		unsigned int samples;
		struct wfx_sample_view view;
	} rows[] = {
		{ 0, { .changed = true } },
		{ 0, { .doubtful = true, .slow = true } },
		{ 1, { .doubtful = true } },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct wfx_sampler s = {};

		wfx_sampler_waited(&s, &automatic, rows[i].view);
		KUNIT_EXPECT_EQ_MSG(test, work(&s, NSEC_PER_SEC), rows[i].samples, "in row %d", i);
	}
}

static void a_fixed_period_stays(struct kunit *test)
{
	const struct wfx_settings fixed = { .sample_ns = WFX_US(70), .switch_ns = SWITCH };
	struct wfx_sampler s = {};

	for (u64 now = NOW; now < NOW + WFX_MS(7); now += WFX_US(70)) {
		u64 at = now + WFX_US(70);

		KUNIT_ASSERT_EQ(test, wfx_sampler_enter(&s, &fixed, false, now), at);
		KUNIT_ASSERT_EQ(test, wfx_sampler_enter(&s, &fixed, false, now + 1), at);
		wfx_sampler_miss(&s, &fixed);
	}
}

static void a_slow_host_still_runs_the_guest(struct kunit *test)
{
	const struct wfx_settings fixed = { .sample_ns = WFX_US(10), .switch_ns = SWITCH };
	const u64 one_way = WFX_US(200);
	struct wfx_sampler s = {};
	u64 now = NOW, ran = 0;

	for (int i = 0; i < 100; i++) {
		u64 at = max(wfx_sampler_enter(&s, &fixed, false, now), now + one_way);

		ran += at - now - one_way;
		now = at + one_way;
		KUNIT_ASSERT_TRUE(test, wfx_sample_is_due(&s, &fixed, now));
	}

	KUNIT_EXPECT_GT(test, ran, (now - NOW) / 4);
}

/* Returns how many of them were measured */
static unsigned int arrive(struct wfx_cost *c, u32 *cost, unsigned int times, u64 ns)
{
	unsigned int measured = 0;

	while (times--) {
		if (wfx_cost_is_due(c)) {
			*cost = wfx_next_cost(c, *cost, ns);
			measured++;
		}
	}

	return measured;
}

static void cost_follows_the_machine(struct kunit *test)
{
	struct wfx_cost c = {};
	u32 cost = WFX_SWITCH_NS;

	arrive(&c, &cost, 1, WFX_US(30));
	KUNIT_EXPECT_EQ(test, cost, WFX_US(30));
	KUNIT_EXPECT_LT(test, arrive(&c, &cost, 10000, SWITCH), 100);
	KUNIT_EXPECT_EQ(test, cost, SWITCH);

	/* A whole slice behind another task */
	arrive(&c, &cost, EVERY_ARRIVALS, WFX_MS(4));
	KUNIT_EXPECT_EQ(test, cost, SWITCH + SWITCH / 8);

	arrive(&c, &cost, 10000, U64_MAX);
	KUNIT_EXPECT_EQ(test, cost, COST_MAX_NS);
	arrive(&c, &cost, 10000, 0);
	KUNIT_EXPECT_EQ(test, cost, COST_MIN_NS);
}

static struct kunit_case timing_cases[] = {
	KUNIT_CASE(work_gets_no_timer),
	KUNIT_CASE(samples_back_off_until_a_long_sleep),
	KUNIT_CASE(dear_samples_are_rarer),
	KUNIT_CASE(the_length_of_a_phase_is_learnt),
	KUNIT_CASE(only_waits_that_needed_help_start_the_timer),
	KUNIT_CASE(a_fixed_period_stays),
	KUNIT_CASE(a_slow_host_still_runs_the_guest),
	KUNIT_CASE(cost_follows_the_machine),
	{}
};

static struct kunit_suite timing_suite = {
	.name = "kvm_wfx_timing",
	.test_cases = timing_cases,
};

kunit_test_suite(timing_suite);
