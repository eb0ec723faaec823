// SPDX-License-Identifier: GPL-2.0
/* Where the scheduler must not or cannot pull a sibling, and where the policy cannot help. */
#include "../lib/harness.h"

#include <sys/prctl.h>

#define BOOSTS	50
#define PARKING	"wfe_trap=trap yield=waiter park_ns=default"

WFX_SUITE(placement);

static void start_hog_on(enum wfx_cpu where)
{
	wfx_thread_confine(wfx_hog_start()->thread, where);
}

/* vCPU 0 runs @program, and vCPU 1 is busy on the other CPU. Each has a hog beside it. */
static struct wfx_vm *start_apart(struct wfx_vm *vm, wfx_program_t *program)
{
	wfx_vcpu_start(vm, 1, WFX_TEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, program, WFX_UNMASKED);
	start_hog_on(WFX_TEST_CPU);
	start_hog_on(WFX_GUEST_CPU);
	return vm;
}

/* Counts the @pattern events of @tid that come between the start of a boost and its @end event. */
static unsigned int count_within(pid_t tid, const char *end, const char *pattern)
{
	unsigned int count = 0, seen = 0;
	bool within = false;

	for (const struct wfx_event *event = wfx_trace_stop(); event; event = event->next) {
		if (event->tid != tid)
			continue;
		if (!wfx_event_is(event, "kvm_*")) {
			seen += within && wfx_event_is(event, pattern);
			continue;
		}

		count += wfx_event_is(event, end) ? seen : 0;
		seen = 0;
		within = wfx_event_is(event, "kvm_directed_yield: *");
	}
	return count;
}

static unsigned int over_boosts(struct wfx_vm *vm, const char *event, const char *pattern)
{
	u64 goal;

	wfx_trace_start(wfx_format("kvm_directed_yield kvm_wfx_boost %s", event));
	goal = wfx_stat(vm, "boost_heuristic") + BOOSTS;
	WFX_AWAIT(wfx_stat(vm, "boost_heuristic") >= goal);
	return count_within(vm->vcpu[0].tid, "*", pattern);
}

/*
 * Only those boosts do so that find their target eligible. The IPI is from resched_curr(),
 * which Linux 6.12 shows as resched_for_buddy().
 */
WFX_TEST(placement, other_cpu_reschedules)
{
	struct wfx_vm *vm = start_apart(wfx_vm_create(2, PARKING), wfx_run_waiter);

	wfx_need_part("handover");
	WFX_AWAIT(over_boosts(vm, "ipi/ipi_send_cpu", "* callsite=resched_[cf]*") > BOOSTS / 10);
}

/* Its caller stays on the other CPU, so that a park would only feed the hog. */
WFX_TEST(placement, no_park_for_a_caller_elsewhere)
{
	struct wfx_vm *vm = start_apart(wfx_vm_create(2, PARKING), wfx_run_caller);
	struct wfx_vcpu *target = &vm->vcpu[1];

	wfx_need_exits_under(WFX_BRISK_EXIT_US);
	WFX_AWAIT(wfx_vcpu_stat(target, "wfx_handback") >= BOOSTS / 5);
	EXPECT_EQ(0, wfx_vcpu_stat(target, "wfx_park_timeout"));
	EXPECT_EQ(0, wfx_vcpu_stat(target, "wfx_park_woken"));
}

/* The scheduler makes no buddy of a SCHED_IDLE task. */
WFX_TEST(placement, refused_buddy_is_a_failure)
{
	struct wfx_vm *vm = wfx_vm_create(2, PARKING);
	struct sched_param param = {};
	struct wfx_vcpu *holder;

	wfx_need_part("handover");
	holder = wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_UNMASKED);
	ASSERT_EQ(0, pthread_setschedparam(holder->thread, SCHED_IDLE, &param));
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "yield_fail") + wfx_stat(vm, "boost_heuristic") >= BOOSTS);
	EXPECT_EQ(0, wfx_stat(vm, "boost_heuristic"));
}

static u64 policy_acts(struct wfx_vm *vm)
{
	return wfx_stat(vm, "wait_recognised") + wfx_stat(vm, "wait_fallback") +
	       wfx_stat(vm, "handback") + wfx_stat(vm, "gave_way") + wfx_stat(vm, "defer_granted");
}

static bool acts_over_waits(struct wfx_vm *vm)
{
	u64 before = policy_acts(vm), goal = wfx_stat(vm, "wfe_exits") + 20 * BOOSTS;

	WFX_AWAIT(wfx_stat(vm, "wfe_exits") >= goal || policy_acts(vm) > before);
	return policy_acts(vm) > before;
}

/* With the defaults, which are to follow a change of affinity. */
WFX_TEST(placement, two_pinned_apart_are_left_to_mainline)
{
	struct wfx_vm *vm = start_apart(wfx_vm_new(2), wfx_run_caller);

	wfx_vm_await_loops(vm, BOOSTS);
	EXPECT_FALSE(acts_over_waits(vm));

	wfx_thread_confine(vm->vcpu[1].thread, WFX_GUEST_CPU);
	WFX_AWAIT(acts_over_waits(vm));

	wfx_thread_confine(vm->vcpu[1].thread, WFX_TEST_CPU);
	WFX_AWAIT(!acts_over_waits(vm));
}

/* It awaits another value each time, so as not to seem idle. */
static void run_rare_waiter(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		wfx_guest_delay(500);
		WRITE_ONCE(guest->word, guest->loops);
		wfx_cmpwait64(&guest->word, guest->loops);
	}
}

/* vCPU 0 does nothing but wait. The third has no need to run. */
WFX_TEST(placement, three_pinned_apart_are_helped_in_a_jam)
{
	struct wfx_vm *vm;

	wfx_need_part("deferral");
	wfx_need_unprotected("trap reads");
	wfx_need_exits_under(WFX_QUICK_EXIT_US);
	vm = start_apart(wfx_vm_new(3), wfx_run_restless);
	WFX_AWAIT(wfx_stat(vm, "wait_recognised") >= BOOSTS && wfx_stat(vm, "park_timeout"));
	EXPECT_EQ(0, wfx_stat(vm, "sample_wait") + wfx_stat(vm, "sample_work"));

	wfx_set(vm, "defer_ns=0");
	WFX_AWAIT(!acts_over_waits(vm));
}

WFX_TEST(placement, three_pinned_apart_are_else_left_to_mainline)
{
	struct wfx_vm *vm = start_apart(wfx_vm_new(3), run_rare_waiter);

	WFX_AWAIT(READ_ONCE(vm->vcpu[0].guest->loops) >= BOOSTS);
	EXPECT_FALSE(acts_over_waits(vm));
}

/* The first ones are looked at, and then one in each rest. */
WFX_TEST(placement, unread_waits_are_left_to_mainline)
{
	struct wfx_vm *vm = wfx_vm_new(2);

	for (int i = 0; i < vm->nr_vcpus; i++)
		vm->vcpu[i].guest->sequence = wfx_bare_wfe;
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, WFX_UNMASKED);
	WFX_AWAIT(wfx_stat(vm, "wfe_exits") >= 100 * BOOSTS);
	EXPECT_LT(0, wfx_stat(vm, "wait_fallback"));
	EXPECT_GT(wfx_stat(vm, "wfe_exits") / 2, wfx_stat(vm, "wait_fallback"));

	/* A rest neither delays an explicit policy nor hides a wait that can be read for long. */
	wfx_set(vm, "wfe_trap=notrap");
	EXPECT_EQ(0, wfx_vcpu_stat_over(vm->vcpu, "wfe_exit_stat", BOOSTS));
	wfx_set(vm, "wfe_trap=auto");
	WRITE_ONCE(vm->vcpu[0].guest->sequence, wfx_cmpwait64);
	WFX_AWAIT(wfx_stat(vm, "wait_recognised") >= BOOSTS);
}

/* Left to KVM, vCPU 1 would never end a park of vCPU 0's. */
WFX_TEST(placement, unread_waits_are_followed_beside_a_waiter)
{
	struct wfx_vm *vm = wfx_vm_new(2);
	struct wfx_vcpu *unread = &vm->vcpu[1];

	unread->guest->sequence = wfx_bare_wfe;
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, WFX_UNMASKED);
	WFX_AWAIT(wfx_vcpu_stat_over(unread, "wfx_wait_fallback", 4 * BOOSTS) >= 2 * BOOSTS);
}

/* vCPU 0 waits beside a hog, may use one CPU, and parks. Its sibling may use both. */
static struct wfx_vm *start_parker(void)
{
	struct wfx_vm *vm = wfx_vm_new(2);

	vm->vcpu[1].guest->period_us = 100000;
	wfx_vcpu_start(vm, 1, WFX_BOTH_CPUS, wfx_run_idle, WFX_MASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_restless, WFX_MASKED);
	wfx_hog_start();
	WFX_AWAIT(wfx_stat(vm, "park_timeout"));
	return vm;
}

/* For a vCPU 0 whose WFE may not trap. */
static bool acts_over_loops(struct wfx_vm *vm)
{
	u64 before = policy_acts(vm);

	wfx_await_more(&vm->vcpu[0].guest->loops, 20 * BOOSTS);
	return policy_acts(vm) > before;
}

/* A park would give the CPU to a lower class, for a sibling that needs no help to get one. */
WFX_TEST(placement, real_time_with_cpus_enough_is_left_to_mainline)
{
	struct wfx_vm *vm = start_parker();

	wfx_thread_make_fifo(vm->vcpu[0].thread);
	WFX_AWAIT(acts_over_loops(vm));

	wfx_thread_confine(vm->vcpu[0].thread, WFX_BOTH_CPUS);
	WFX_AWAIT(!acts_over_loops(vm));
}

/* Its siblings lack quota, not CPUs. The second hog keeps WFE trapping wherever it runs. */
WFX_TEST(placement, quota_with_cpus_enough_is_left_to_mainline)
{
	const char *group = wfx_cgroup_enter();
	struct wfx_vm *vm = start_parker();

	wfx_need_part("handover");
	start_hog_on(WFX_TEST_CPU);
	wfx_write(group, "cpu.max", "400000 100000");
	wfx_thread_confine(vm->vcpu[0].thread, WFX_BOTH_CPUS);
	WFX_AWAIT(!acts_over_waits(vm));

	wfx_write(group, "cpu.max", "max");
	WFX_AWAIT(acts_over_waits(vm));
}

static bool traps_unread(struct wfx_vcpu *vcpu)
{
	u64 exits = wfx_vcpu_stat(vcpu, "wfe_exit_stat");

	return !wfx_vcpu_stat_over(vcpu, "wfx_wait_recognised", BOOSTS) &&
	       wfx_vcpu_stat(vcpu, "wfe_exit_stat") >= exits + BOOSTS / 2;
}

/* Without handover, a quota is known only by its effect. */
WFX_TEST(placement, throttled_with_cpus_enough_is_left_to_mainline)
{
	struct wfx_vm *vm;
	const char *group;

	wfx_cgroup_enter();
	vm = start_parker();
	start_hog_on(WFX_TEST_CPU);
	group = wfx_cgroup_isolate(vm->vcpu[0].tid);
	wfx_thread_confine(vm->vcpu[0].thread, WFX_BOTH_CPUS);
	for (int i = 0; i < 5; i++)
		EXPECT_FALSE(traps_unread(vm->vcpu));

	wfx_write(group, "cpu.max", "1000 50000");
	WFX_AWAIT(traps_unread(vm->vcpu));
}

/* Lets both vCPUs use both CPUs, so that the VM has one for each. */
static void set_free(struct wfx_vm *vm)
{
	for (int i = 0; i < 2; i++)
		wfx_thread_confine(vm->vcpu[i].thread, WFX_BOTH_CPUS);
}

/* vCPU 0 keeps calling vCPU 1, which starts on the other CPU. Counts the pulls of a few boosts. */
static unsigned int pulls_by_a_caller(struct wfx_vm *vm)
{
	u64 goal;

	wfx_set(vm, "yield=ipi");
	wfx_thread_confine(vm->vcpu[0].thread, WFX_GUEST_CPU);
	wfx_thread_confine(vm->vcpu[1].thread, WFX_TEST_CPU);
	wfx_vm_await_loops(vm, 1);
	wfx_trace_start("kvm_directed_yield kvm_wfx_boost sched/sched_migrate_task");
	set_free(vm);

	wfx_set(vm, "yield=waiter");
	goal = wfx_stat(vm, "boost_ipi") + BOOSTS / 10;
	WFX_AWAIT(wfx_stat(vm, "boost_ipi") >= goal);
	return count_within(vm->vcpu[0].tid, "* reason=ipi *",
			    wfx_format("sched_migrate_task: * pid=%d *", vm->vcpu[1].tid));
}

/* Each round invites a pull. The load balancer seldom moves the target inside a boost. */
WFX_TEST(placement, target_with_a_cpu_of_its_own_is_not_pulled)
{
	struct wfx_vm *vm = start_apart(wfx_vm_create(2, PARKING), wfx_run_caller);
	unsigned int rounds = BOOSTS / 2, moves = 0;

	wfx_need_part("handover");
	wfx_need_exits_under(WFX_BRISK_EXIT_US);
	for (int i = 0; i < rounds; i++)
		moves += pulls_by_a_caller(vm);
	EXPECT_GT(rounds / 4, moves);
}

/* The run queues are even, so nothing else would move a vCPU. */
WFX_TEST(placement, busy_target_is_sent_to_a_cpu_of_its_own)
{
	struct wfx_vm *vm = wfx_vm_create(2, PARKING);

	wfx_need_part("handover");
	if (wfx_cpus_span_nodes())
		SKIP(return, "needs two CPUs in one node");

	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_caller, WFX_UNMASKED);
	start_hog_on(WFX_TEST_CPU);
	start_hog_on(WFX_TEST_CPU);
	WFX_AWAIT(wfx_stat(vm, "handback") >= BOOSTS);
	EXPECT_EQ(0, wfx_stat(vm, "moved"));

	set_free(vm);
	WFX_AWAIT(wfx_stat(vm, "moved"));
}

/*
 * Leaves vCPU 1 free to move, queued behind hogs on WFX_TEST_CPU, and counts how often a
 * waiter on WFX_GUEST_CPU pulls it there.
 */
static unsigned int pulls(struct wfx_vm *vm)
{
	struct wfx_vcpu *holder = &vm->vcpu[1];
	u64 goal;

	wfx_set(vm, "yield=none");
	wfx_thread_confine(holder->thread, WFX_TEST_CPU);
	wfx_vm_await_loops(vm, 1);
	wfx_trace_start("kvm_directed_yield kvm_wfx_boost sched/sched_migrate_task");
	wfx_thread_confine(holder->thread, WFX_BOTH_CPUS);

	goal = wfx_stat(vm, "boost_heuristic") + 1;
	wfx_set(vm, "yield=waiter");
	WFX_AWAIT(wfx_stat(vm, "boost_heuristic") >= goal);
	return count_within(vm->vcpu[0].tid, "*", "sched_migrate_task: *");
}

static struct wfx_vm *start_puller(void)
{
	struct wfx_vm *vm = wfx_vm_create(2, PARKING);

	wfx_need_part("handover");
	wfx_vcpu_start(vm, 1, WFX_TEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	start_hog_on(WFX_TEST_CPU);
	return vm;
}

static void expect_no_pulls(struct __test_metadata *_metadata, struct wfx_vm *vm)
{
	for (int i = 0; i < BOOSTS / 5; i++)
		ASSERT_EQ(0, pulls(vm));
}

static bool guest_cpu_is_little(void)
{
	return wfx_read_number(wfx_cpu_dir(WFX_GUEST_CPU), "cpu_capacity") <
	       wfx_read_number(wfx_cpu_dir(WFX_TEST_CPU), "cpu_capacity");
}

/* A busy vCPU does not fit on a little CPU. */
WFX_TEST(placement, pull_needs_an_equal_cpu_of_the_node)
{
	struct wfx_vm *vm = start_puller();

	if (guest_cpu_is_little() || wfx_cpus_span_nodes())
		expect_no_pulls(_metadata, vm);
	else
		WFX_AWAIT(pulls(vm));
}

WFX_TEST(placement, pull_needs_the_cookie)
{
	struct wfx_vm *vm = start_puller();

	if (prctl(PR_SCHED_CORE, PR_SCHED_CORE_CREATE, vm->vcpu[1].tid, PR_SCHED_CORE_SCOPE_THREAD,
		  0))
		SKIP(return, "needs SMT and core scheduling");

	expect_no_pulls(_metadata, vm);
}
