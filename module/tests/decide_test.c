// SPDX-License-Identifier: GPL-2.0-only
/* Sequences of events through the decision, and its promises under random ones */

#include <kunit/test.h>

#include "../policy/entry.c"
#include "../policy/idle.c"
#include "../policy/timer.c"
#include "../policy/turn.c"
#include "../policy/wait.c"
#include "random.h"

#define ROUNDS		200000
#define PARK_NS		WFX_MS(1)
#define DEFER_NS	WFX_US(400)
#define OUTCOMES	(FACT(HERE) | FACT(ELSEWHERE) | FACT(REFUSED))
#define SHARING		(FACT(CROWDED) | FACT(LACKING) | FACT(HANDOVER))
#define WAIT		(SHARING | FACT(WORD))

static const struct wfx_settings defaults = {
	WFX_TRAP_AUTO, WFX_TRAP_AUTO, WFX_BY_WAITER,
	.spin_ns = -1, .park_ns = PARK_NS, .defer_ns = DEFER_NS, .sample_ns = -1,
};

static struct wfx_memory mem;
static struct wfx_action last;
static u64 now;

static int start(struct kunit *test)
{
	memset(&mem, 0, sizeof(mem));
	now = NSEC_PER_SEC;
	wfx_configure(&mem, &defaults);
	wfx_turn_begin(&mem);

	return reseed(test);
}

static struct wfx_view view(enum wfx_state state, unsigned long facts, enum wfx_rank rank)
{
	return (struct wfx_view){ now, now, facts, state, rank, .nr_vcpus = 4 };
}

static const char *decide(enum wfx_state state, unsigned long facts, enum wfx_rank rank)
{
	struct wfx_view v = view(state, facts, rank);

	last = wfx_decide(&mem, &v);

	return WFX_NAMES(WFX_RULES)[last.rule];
}

#define expect(state, facts, rank, want_rule, want_verb)				\
do {											\
	KUNIT_EXPECT_STREQ(test, decide(WFX_##state, facts, WFX_RANK_##rank), want_rule);\
	KUNIT_EXPECT_EQ(test, last.verb, WFX_##want_verb);				\
} while (0)

static void trap(unsigned long facts, u64 key)
{
	struct wfx_view v = view(WFX_SPINNING, facts, WFX_RANK_NONE);

	wfx_wait_begin(&mem, &v, key);
}

static void resume(unsigned long facts, bool sampled)
{
	struct wfx_view v = view(WFX_SPINNING, facts | wfx_if(sampled, SAMPLED), WFX_RANK_NONE);

	wfx_wait_end(&mem, &v, false);
}

static struct wfx_entry enter(unsigned long facts)
{
	struct wfx_view v = view(WFX_RUNNING, facts, WFX_RANK_NONE);
	struct wfx_entry entry = { .trap = { true, true } };

	wfx_plan_entry(&mem, &v, &entry);

	return entry;
}

static void slow_wait(struct kunit *test, unsigned long facts, bool sampled)
{
	trap(facts, 1);
	expect(SPINNING, facts, READY, "call", CALL);
	expect(SPINNING, facts | FACT(HERE), READY, "hand_over", PARK);
	resume(facts | FACT(OVER), sampled);
}

static void a_guess_waits_for_the_window(struct kunit *test)
{
	trap(WAIT, 1);
	expect(SPINNING, WAIT, HOLDER, "window", SPIN);
	now += WFX_SWITCH_NS;
	expect(SPINNING, WAIT, HOLDER, "call", CALL);
	KUNIT_EXPECT_EQ(test, last.news, WFX_SPIN_LOST);
	expect(SPINNING, WAIT | FACT(ELSEWHERE), HOLDER, "spin", SPIN);
	expect(SPINNING, WAIT | FACT(OVER), NONE, "over", RESUME);
	KUNIT_EXPECT_EQ(test, mem.pressure, WFX_PRESSURE);
}

static void only_a_wanted_cpu_is_given_up(struct kunit *test)
{
	trap(FACT(WORD), 1);
	now += WFX_US(300);
	trap(FACT(WORD), 1);
	expect(SPINNING, FACT(WORD), NONE, "spin", SPIN);
	expect(SPINNING, WAIT, WAITER, "sleep", PARK);
	KUNIT_EXPECT_EQ(test, last.ns, WFX_US(300));
}

static void only_user_mode_calls_a_busy_sibling(struct kunit *test)
{
	trap(WAIT, 1);
	now += WFX_EVENT_NS;
	expect(SPINNING, WAIT, BUSY, "sleep", PARK);
	expect(SPINNING, WAIT | FACT(USER), BUSY, "call", CALL);
}

static void needless_exits_earn_a_lease(struct kunit *test)
{
	int waits = 0;

	slow_wait(test, WAIT, false);
	while (enter(SHARING).trap[WFX_WFE] && ++waits < 100) {
		trap(WAIT, 1);
		expect(SPINNING, WAIT | FACT(OVER), NONE, "over", RESUME);
		resume(WAIT | FACT(OVER), false);
	}
	KUNIT_EXPECT_EQ(test, waits, 2 * WFX_PRESSURE / WFX_RELIEF);
	KUNIT_EXPECT_EQ(test, enter(SHARING).exit_at, now + WFX_CALL_NS);

	now += WFX_CALL_NS;
	KUNIT_EXPECT_TRUE(test, enter(SHARING).trap[WFX_WFE]);
}

static void pressure_fades(struct kunit *test)
{
	slow_wait(test, WAIT, false);
	KUNIT_EXPECT_TRUE(test, enter(0).trap[WFX_WFE]);
	KUNIT_EXPECT_FALSE(test, enter(0).quiet);

	wfx_tick(&mem, WFX_PRESSURE, now);
	mem.doze.probed_at = 0;
	KUNIT_EXPECT_FALSE(test, enter(0).trap[WFX_WFE]);
	KUNIT_EXPECT_TRUE(test, enter(0).quiet);
}

static void unread_waits_end_in_a_rest(struct kunit *test)
{
	for (int i = 0; i < WFX_PRESSURE / WFX_RELIEF; i++) {
		KUNIT_EXPECT_FALSE(test, enter(SHARING).rest);
		trap(SHARING, 1);
		expect(SPINNING, SHARING, HOLDER, "unread", YIELD_ANY);
	}
	KUNIT_EXPECT_TRUE(test, enter(SHARING).rest);
}

static void a_convoy_shrinks_at_a_safe_point(struct kunit *test)
{
	unsigned long queue = SHARING | FACT(WAITERS);

	KUNIT_EXPECT_FALSE(test, enter(queue).stop_in_kernel);
	slow_wait(test, WAIT, false);
	KUNIT_EXPECT_TRUE(test, enter(queue).stop_in_kernel);

	expect(RUNNING, queue, WAITER, "work", RESUME);
	expect(RUNNING, queue | FACT(SAFE), WAITER, "step_aside", CALL);
	expect(RUNNING, queue | FACT(SAFE) | FACT(HERE), WAITER, "step_aside", PASS);
	KUNIT_EXPECT_FALSE(test, enter(queue).stop_in_kernel);
}

/* Runs to the end of its slice, and returns the length of that */
static u64 use_slice(struct kunit *test, enum wfx_rank rank)
{
	u64 ns = enter(SHARING).exit_at - now;

	now += ns;
	KUNIT_EXPECT_STREQ(test, decide(WFX_RUNNING, SHARING, rank), "give_way");

	return ns;
}

static void slices_are_short_while_tasks_come(struct kunit *test)
{
	u64 ns = 0;

	KUNIT_EXPECT_EQ(test, enter(SHARING).exit_at, 0);
	slow_wait(test, WAIT, false);
	while (ns < WFX_MS(1)) {
		u64 last_ns = ns;

		ns = use_slice(test, WFX_RANK_NONE);
		KUNIT_ASSERT_GT(test, ns, last_ns);
	}

	slow_wait(test, WAIT, false);
	KUNIT_EXPECT_EQ(test, use_slice(test, WFX_RANK_NONE), 4 * WFX_SLICE_NS);
	decide(WFX_RUNNING, SHARING | FACT(GAVE), WFX_RANK_NONE);
	KUNIT_EXPECT_EQ(test, use_slice(test, WFX_RANK_NONE), WFX_CALL_NS);
}

static void a_slice_ends_at_a_system_call(struct kunit *test)
{
	unsigned long safe = SHARING | FACT(SAFE);

	slow_wait(test, WAIT, false);
	expect(RUNNING, safe, BUSY, "work", RESUME);
	use_slice(test, WFX_RANK_BUSY);
	expect(RUNNING, SHARING, BUSY, "work", RESUME);
	expect(RUNNING, safe | FACT(USER), BUSY, "work", RESUME);
	expect(RUNNING, safe, BUSY, "rotate", CALL);
	expect(RUNNING, safe | FACT(HERE), BUSY, "rotate", PASS);

	/* A program's queue can be in sched_yield() */
	wfx_turn_begin(&mem);
	slow_wait(test, WAIT | FACT(USER), false);
	use_slice(test, WFX_RANK_BUSY);
	expect(RUNNING, safe, BUSY, "work", RESUME);
}

static void short_turn(struct kunit *test, unsigned long facts)
{
	expect(RUNNING, SHARING | FACT(SAFE) | FACT(HERE) | facts, BUSY, "short_turn", PASS);
}

static void turns_that_do_not_help_grow(struct kunit *test)
{
	struct wfx_loop unread = { WFX_UNSURE };

	short_turn(test, FACT(POLLS));
	KUNIT_EXPECT_EQ(test, wfx_period(&mem), WFX_EVENT_NS);
	for (int turns = 0; wfx_period(&mem); turns++) {
		KUNIT_ASSERT_LT(test, turns, 20);
		short_turn(test, wfx_judge(&mem, &unread, true));
		KUNIT_ASSERT_EQ(test, wfx_judge(&mem, &unread, true), 0);
		wfx_timer_next(&mem, false);
	}

	/* A turn as long as the scheduler's is not cut short, and the look follows it */
	KUNIT_EXPECT_EQ(test, wfx_judge(&mem, &unread, true), 0);
	wfx_turn_begin(&mem);
	KUNIT_EXPECT_EQ(test, enter(SHARING).exit_at, now + WFX_SWITCH_NS);

	/* Its function has got further meanwhile */
	KUNIT_EXPECT_EQ(test, wfx_judge(&mem, &unread, false), 0);
	KUNIT_EXPECT_EQ(test, wfx_period(&mem), WFX_EVENT_NS);
}

static void a_program_that_counts_waits_if_its_word_moves(struct kunit *test)
{
	struct wfx_loop loop = { WFX_WAITS, .nr_words = 1, .counts = true };

	KUNIT_EXPECT_EQ(test, wfx_judge(&mem, &loop, true), FACT(POLLS));
	loop.user = true;
	wfx_timer_next(&mem, true);
	KUNIT_EXPECT_EQ(test, wfx_judge(&mem, &loop, true), FACT(SEEMS));
	loop.digest++;
	KUNIT_EXPECT_EQ(test, wfx_judge(&mem, &loop, true), FACT(POLLS));
}

static void an_answered_ipi_hands_the_cpu_back(struct kunit *test)
{
	unsigned long owed = SHARING | FACT(OWED);

	/* Each answer that has come in time brings the next look sooner */
	for (int i = 0; i < 4; i++) {
		wfx_timer_next(&mem, true);
		KUNIT_EXPECT_EQ(test, enter(owed).exit_at - now, WFX_EVENT_NS >> i);
	}
	expect(RUNNING, owed | FACT(IRQ), SENDER, "work", RESUME);
	expect(RUNNING, owed | FACT(CRITICAL), SENDER, "work", RESUME);
	expect(RUNNING, owed, SENDER, "hand_back", CALL);
	expect(RUNNING, owed | FACT(HERE), SENDER, "hand_back", PASS);
}

static void the_timer_backs_off_until_the_tick_will_do(struct kunit *test)
{
	u64 first = now, due;
	int looks = 0;

	KUNIT_EXPECT_EQ(test, enter(FACT(LACKING)).exit_at, 0);
	slow_wait(test, WAIT | FACT(USER), true);

	while ((due = enter(FACT(LACKING)).exit_at) && ++looks < 100) {
		KUNIT_EXPECT_LE(test, due - now, max_t(u64, WFX_EVENT_NS, (now - first) / 2));
		now = due;
		wfx_timer_fired(&mem, now);
		wfx_timer_next(&mem, false);
	}
	KUNIT_EXPECT_GE(test, now - first, WFX_SAMPLE_MAX_NS);
	KUNIT_EXPECT_LT(test, looks, 20);
}

static void overruns_stay_under_one_percent(struct kunit *test)
{
	unsigned long masked = SHARING | FACT(RESCHED) | FACT(CRITICAL);
	u64 first = now, deferred = 0;

	while (now - first < 10 * NSEC_PER_SEC) {
		u64 began = now;
		struct wfx_view out;

		while (decide(WFX_RUNNING, masked, WFX_RANK_NONE) && last.verb == WFX_DEFER)
			now += last.ns;
		KUNIT_ASSERT_LE(test, now - began, DEFER_NS);
		deferred += now - began;

		out = view(WFX_PREEMPTED, masked, WFX_RANK_NONE);
		wfx_turn_end(&mem, &out);
		now += WFX_MS(1);
		wfx_turn_begin(&mem);
	}
	KUNIT_EXPECT_GT(test, deferred, 2 * DEFER_NS);
	KUNIT_EXPECT_LT(test, deferred, (now - first) / 100);
}

static void wasted_leases_of_wfi_are_bounded(struct kunit *test)
{
	u64 first = now, wasted = 0;

	for (int burst = 0; burst < 1000; burst++) {
		for (int i = below(100); i--; now += WFX_US(100))
			wfx_idle_ended(&mem.idle, true, now, now + WFX_US(100));
		if (!enter(0).trap[WFX_WFI])
			wasted += enter(0).exit_at - now;
		now += WFX_MS(100);
		wfx_idle_ended(&mem.idle, false, now, now);
	}
	KUNIT_EXPECT_GT(test, wasted, 0);
	KUNIT_EXPECT_LE(test, wasted, (now - first) / WFX_IDLE_WASTE + WFX_IDLE_LEASE_NS);
}

static void configure_at_random(void)
{
	const int spins[] = { -1, -1, 0, 30000 }, samples[] = { -1, -1, 0, 50000 };
	struct wfx_settings set = {
		below(4), below(4), below(2) ? WFX_BY_WAITER : below(5), one_of(spins),
		.park_ns = below(4) ? WFX_US(10 + below(5000)) : 0,
		.defer_ns = below(4) ? WFX_US(below(1000)) : 0,
		.sample_ns = one_of(samples),
	};

	wfx_configure(&mem, &set);
}

static void check_decision(struct kunit *test, enum wfx_state state, unsigned long facts,
			   enum wfx_rank rank)
{
	const unsigned long outcomes[] = { FACT(HERE), FACT(ELSEWHERE), FACT(REFUSED) };
	const struct wfx_settings *set = &mem.set;
	int asked = 0;

	/* The host asks again after each verb that it carries out at once */
	while (decide(state, facts, rank) && last.verb >= WFX_CALL) {
		KUNIT_ASSERT_TRUE(test, wfx_parks(set));
		KUNIT_ASSERT_LT(test, ++asked, 4);
		if (last.verb == WFX_GIVE_WAY)
			facts &= ~FACT(ARRIVAL);
		else
			facts |= one_of(outcomes);
	}

	if (state == WFX_SPINNING && facts & (FACT(OVER) | FACT(IRQ)))
		KUNIT_ASSERT_EQ(test, last.verb, WFX_RESUME);
	if (last.verb == WFX_SPIN)
		KUNIT_ASSERT_TRUE(test, state == WFX_SPINNING && !wfx_is_unread(&mem.wait));
	if (last.verb == WFX_DEFER)
		KUNIT_ASSERT_LE(test, now + last.ns - mem.turn.ending, set->defer_ns);
	if (last.verb == WFX_PARK && !(facts & FACT(KICK))) {
		KUNIT_ASSERT_TRUE(test, wfx_parks(set) && last.ns && last.ns <= set->park_ns);
		/* What may be work is never put to sleep */
		if (!(facts & FACT(IDLE)))
			KUNIT_ASSERT_EQ(test, facts & FACT(WORD), FACT(WORD));
	}
	if (set->yield == WFX_BY_NONE)
		KUNIT_ASSERT_TRUE(test, last.verb != WFX_YIELD_ANY);
}

static void check_entry(struct kunit *test, unsigned long facts)
{
	const enum wfx_trap_mode modes[] = { mem.set.wfe, mem.set.wfi };
	struct wfx_entry entry = enter(facts);

	for (int insn = WFX_WFE; insn <= WFX_WFI; insn++) {
		if (modes[insn] != WFX_TRAP_AUTO)
			KUNIT_ASSERT_EQ(test, entry.trap[insn], modes[insn] != WFX_TRAP_NEVER);
		if (modes[insn] > WFX_TRAP_AUTO)
			KUNIT_ASSERT_FALSE(test, entry.rest);
	}

	/* Nothing spins or idles unseen for long on a CPU that is wanted */
	if (facts & FACT(CROWDED) && mem.set.wfi == WFX_TRAP_AUTO)
		KUNIT_ASSERT_TRUE(test, entry.trap[WFX_WFI] && !entry.may_poll);
	if (facts & FACT(CROWDED) && mem.set.wfe == WFX_TRAP_AUTO && !entry.trap[WFX_WFE])
		KUNIT_ASSERT_TRUE(test, entry.exit_at && entry.exit_at <= now + 4 * WFX_SLICE_NS);
}

static void promises_hold_in_any_sequence(struct kunit *test)
{
	const enum wfx_state states[] = { WFX_RUNNING, WFX_SPINNING, WFX_SPINNING, WFX_HALTED };

	for (int i = 0; i < ROUNDS; i++) {
		unsigned long facts = any() & any() & (BIT(WFX_NR_FACTS) - 1) & ~OUTCOMES;
		enum wfx_state state = one_of(states);
		struct wfx_view out;

		if (!below(500))
			configure_at_random();
		facts |= below(2) ? WAIT : 0;
		/* Only a vCPU that may park is probed */
		facts &= wfx_parks(&mem.set) ? ~0UL : ~FACT(IDLE);

		now += below(WFX_US(1) << below(11));
		if (state == WFX_SPINNING)
			trap(facts, below(2));
		check_decision(test, state, facts, below(WFX_NR_RANKS));
		if (state == WFX_SPINNING)
			resume(facts, below(2));

		if (!below(8)) {
			out = view(WFX_PREEMPTED, facts, WFX_RANK_NONE);
			wfx_turn_end(&mem, &out);
			wfx_turn_begin(&mem);
		}
		check_entry(test, facts);
	}
}

static struct kunit_case decide_cases[] = {
	KUNIT_CASE(a_guess_waits_for_the_window),
	KUNIT_CASE(only_a_wanted_cpu_is_given_up),
	KUNIT_CASE(only_user_mode_calls_a_busy_sibling),
	KUNIT_CASE(needless_exits_earn_a_lease),
	KUNIT_CASE(pressure_fades),
	KUNIT_CASE(unread_waits_end_in_a_rest),
	KUNIT_CASE(a_convoy_shrinks_at_a_safe_point),
	KUNIT_CASE(slices_are_short_while_tasks_come),
	KUNIT_CASE(a_slice_ends_at_a_system_call),
	KUNIT_CASE(turns_that_do_not_help_grow),
	KUNIT_CASE(a_program_that_counts_waits_if_its_word_moves),
	KUNIT_CASE(an_answered_ipi_hands_the_cpu_back),
	KUNIT_CASE(the_timer_backs_off_until_the_tick_will_do),
	KUNIT_CASE(overruns_stay_under_one_percent),
	KUNIT_CASE(wasted_leases_of_wfi_are_bounded),
	KUNIT_CASE(promises_hold_in_any_sequence),
	{}
};

static struct kunit_suite decide_suite = {
	.name = "kvm_wfx_decide",
	.init = start,
	.test_cases = decide_cases,
};

kunit_test_suite(decide_suite);
