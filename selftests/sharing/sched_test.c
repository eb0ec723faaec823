// SPDX-License-Identifier: GPL-2.0
/*
 * Where the scheduler's directed yield does little or nothing, vCPUs that wait
 * for each other on one CPU still make progress, and get no more than is theirs.
 */
#include "../lib/harness.h"

#include "cgroup_util.h"

#define LOOPS		20
#define QUOTA_US	20000
#define PERIOD_US	100000
#define PERIODS		20

WFX_SUITE(sched);

static void use_defaults(struct wfx_vm *vm)
{
	wfx_set(vm, "wfe_trap=auto yield=waiter spin_ns=auto park_ns=default defer_ns=default");
}

static struct wfx_vm *start_ring(void)
{
	struct wfx_vm *vm = wfx_vm_create(3, "wfe_trap=trap");

	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_ring, WFX_MASKED);
	return vm;
}

static bool is_stuck(struct wfx_vm *vm)
{
	u64 loops = READ_ONCE(vm->vcpu[0].guest->loops);
	u64 exits = wfx_stat(vm, "wfe_exits");

	usleep(100000);
	return READ_ONCE(vm->vcpu[0].guest->loops) == loops && wfx_stat(vm, "wfe_exits") > exits;
}

/* A SCHED_FIFO waiter keeps the CPU for ever under mainline. Parking gives it up. */
WFX_TEST(sched, fifo_vcpus)
{
	struct wfx_vm *vm = start_ring();

	for (int i = 0; i < vm->nr_vcpus; i++)
		wfx_thread_make_fifo(vm->vcpu[i].thread);
	WFX_AWAIT(is_stuck(vm));

	use_defaults(vm);
	wfx_vm_await_loops(vm, LOOPS);
	EXPECT_LT(0, wfx_stat(vm, "park_woken"));
}

WFX_TEST(sched, vcpus_in_separate_cgroups)
{
	struct wfx_vm *vm;

	wfx_cgroup_enter();
	vm = start_ring();
	for (int i = 0; i < vm->nr_vcpus; i++)
		wfx_cgroup_isolate(vm->vcpu[i].tid);

	use_defaults(vm);
	wfx_vm_await_loops(vm, LOOPS);
	WFX_AWAIT(wfx_stat(vm, "boost_word") + wfx_stat(vm, "park_woken") >= LOOPS);
}

static long cpu_stat(const char *group, const char *key)
{
	long value = cg_read_key_long(group, "cpu.stat", key);

	TEST_ASSERT(value >= 0, "No %s in cpu.stat", key);
	return value;
}

WFX_TEST(sched, cpu_max_is_kept)
{
	long periods, usage;
	struct wfx_vm *vm;
	const char *group;

	wfx_cgroup_enter();
	vm = start_ring();
	use_defaults(vm);
	wfx_set(vm, "defer_ns=1000000");

	/* The test's own thread stays outside. */
	group = wfx_cgroup_isolate(vm->vcpu[0].tid);
	for (int i = 1; i < vm->nr_vcpus; i++)
		wfx_write(group, "cgroup.threads", wfx_format("%d", vm->vcpu[i].tid));
	wfx_write(group, "cpu.max", __stringify(QUOTA_US) " " __stringify(PERIOD_US));

	WFX_AWAIT(cpu_stat(group, "nr_throttled"));
	periods = cpu_stat(group, "nr_periods");
	usage = cpu_stat(group, "usage_usec");
	WFX_AWAIT(cpu_stat(group, "nr_periods") >= periods + PERIODS);
	usage = cpu_stat(group, "usage_usec") - usage;
	periods = cpu_stat(group, "nr_periods") - periods;

	/* The slack is for the periods cut at both ends, and an overrun not yet paid back. */
	EXPECT_GE((periods + PERIODS / 2) * QUOTA_US, usage);
	wfx_vm_await_loops(vm, LOOPS);
}

/* The waiter has a CPU to itself, where it would otherwise spin. */
WFX_TEST(sched, waiter_parks_for_a_throttled_sibling)
{
	const char *group = wfx_cgroup_enter();
	struct wfx_vm *vm = wfx_vm_create(2, "wfe_trap=trap yield=waiter park_ns=default");
	struct wfx_vcpu *holder;

	wfx_need_part("handover");
	wfx_write(group, "cpu.max", "400000 100000");
	holder = wfx_vcpu_start(vm, 1, WFX_TEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_write(wfx_cgroup_isolate(holder->tid), "cpu.max", "1000 100000");
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);

	WFX_AWAIT(wfx_stat(vm, "yield_fail") >= 20 * LOOPS);
	EXPECT_LT(wfx_stat(vm, "yield_fail") / 2, wfx_stat(vm, "park_timeout"));
}
