// SPDX-License-Identifier: GPL-2.0
/* Where the scheduler must not or cannot pull a sibling, and where the policy rests. */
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

/* Only those boosts do so that find their target eligible. */
WFX_TEST(placement, other_cpu_reschedules)
{
	struct wfx_vm *vm = start_apart(wfx_vm_create(2, PARKING), wfx_run_waiter);

	wfx_need_part("handover");
	WFX_AWAIT(over_boosts(vm, "ipi/ipi_send_cpu", "ipi_send_cpu: *") > BOOSTS / 10);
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

/* With the defaults: no CPU can be handed over, but each can reschedule for the other's sake. */
WFX_TEST(placement, pinned_apart_are_helped)
{
	struct wfx_vm *vm = start_apart(wfx_vm_new(2), wfx_run_caller);

	wfx_need_part("handover");
	WFX_AWAIT(wfx_stat(vm, "boost_ipi") >= BOOSTS / 5);
	EXPECT_EQ(0, wfx_stat(vm, "moved"));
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

/* A quota is better spent on a sibling than on a spin. */
WFX_TEST(placement, a_quota_changes_nothing)
{
	const char *group = wfx_cgroup_enter();
	struct wfx_vm *vm = wfx_vm_new(2);

	wfx_write(group, "cpu.max", "50000 100000");
	wfx_vm_start(vm, WFX_BOTH_CPUS, wfx_run_ring, WFX_UNMASKED);
	start_hog_on(WFX_TEST_CPU);
	start_hog_on(WFX_GUEST_CPU);
	WFX_AWAIT(wfx_stat(vm, "boost_word") >= BOOSTS);
}

/* Lets both vCPUs use both CPUs, so that the VM has one for each. */
static void set_free(struct wfx_vm *vm)
{
	for (int i = 0; i < 2; i++)
		wfx_thread_confine(vm->vcpu[i].thread, WFX_BOTH_CPUS);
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
