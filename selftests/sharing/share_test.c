// SPDX-License-Identifier: GPL-2.0
/* An overcommitted VM uses every CPU that it may, and lets light neighbours in. */
#include "../lib/harness.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define NR_VCPUS	4
#define LOOPS		200
#define ROUNDS		5
#define WAKE_UPS	200
#define SLEEP_US	1000
#define PARKING		"yield=waiter park_ns=default"

WFX_SUITE(share);

static void run_exits(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops))
		wfx_guest_exit();
}

static void confine(struct wfx_vm *vm, enum wfx_cpu where)
{
	for (int i = 0; i < vm->nr_vcpus; i++)
		wfx_thread_confine(vm->vcpu[i].thread, where);
}

static void visit_both_cpus(struct wfx_vm *vm)
{
	confine(vm, WFX_TEST_CPU);
	wfx_vm_await_loops(vm, LOOPS);
	confine(vm, WFX_GUEST_CPU);
	wfx_vm_await_loops(vm, LOOPS);
}

/* Piles the vCPUs up on one CPU, and frees them. Returns how many KVM has moved so far. */
static u64 pile_up(struct wfx_vm *vm)
{
	u64 goal;

	visit_both_cpus(vm);
	confine(vm, WFX_BOTH_CPUS);

	/* Were this CPU to idle, the load balancer would be first. */
	goal = READ_ONCE(vm->vcpu[0].guest->loops) + LOOPS;
	while (READ_ONCE(vm->vcpu[0].guest->loops) < goal)
		;

	return wfx_stat(vm, "moved");
}

WFX_TEST(share, queued_sibling_is_moved)
{
	struct wfx_vm *vm = wfx_vm_create(NR_VCPUS, "");

	wfx_need_part("handover");
	if (wfx_cpus_span_nodes())
		SKIP(return, "needs two CPUs of one node");

	wfx_vm_start(vm, WFX_GUEST_CPU, run_exits, WFX_MASKED);
	for (int i = 0; i < ROUNDS; i++)
		EXPECT_EQ(0, pile_up(vm));

	wfx_set(vm, PARKING);
	WFX_AWAIT(pile_up(vm));
}

WFX_TEST(share, affinity_is_kept)
{
	struct wfx_vm *vm = wfx_vm_create(NR_VCPUS, PARKING);

	wfx_need_part("handover");
	wfx_vm_start(vm, WFX_GUEST_CPU, run_exits, WFX_MASKED);
	for (int i = 0; i < ROUNDS; i++)
		visit_both_cpus(vm);

	EXPECT_EQ(0, wfx_stat(vm, "moved"));
}

static void wake_up_beside_guest(unsigned int sleep_us)
{
	wfx_thread_confine(pthread_self(), WFX_GUEST_CPU);
	for (int i = 0; i < WAKE_UPS; i++)
		usleep(sleep_us);
}

/* Runs a process on the guest's CPU that does nothing but wake up. */
static u64 gave_way_to_sleeper(struct wfx_vm *vm, unsigned int sleep_us)
{
	u64 before = wfx_stat(vm, "gave_way");
	pid_t pid = fork();
	int status;

	TEST_ASSERT(pid >= 0, "fork() failed");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		wake_up_beside_guest(sleep_us);
		_exit(0);
	}

	TEST_ASSERT_EQ(waitpid(pid, &status, 0), pid);
	TEST_ASSERT_EQ(status, 0);
	return wfx_stat(vm, "gave_way") - before;
}

static u64 gave_way_to_thread(struct wfx_vm *vm)
{
	u64 before = wfx_stat(vm, "gave_way");

	wake_up_beside_guest(SLEEP_US);
	wfx_thread_confine(pthread_self(), WFX_TEST_CPU);
	return wfx_stat(vm, "gave_way") - before;
}

static struct wfx_vm *start_busy_pair(const char *settings)
{
	struct wfx_vm *vm = wfx_vm_create(2, settings);

	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_busy, WFX_UNMASKED);
	return vm;
}

WFX_TEST(share, light_neighbour_gets_in)
{
	struct wfx_vm *vm;

	wfx_need_part("handover");
	wfx_need_exits_under(WFX_BRISK_EXIT_US);
	vm = start_busy_pair("");
	EXPECT_EQ(0, gave_way_to_sleeper(vm, SLEEP_US));

	/* More often than stray kernel threads could account for. */
	wfx_set(vm, PARKING);
	WFX_AWAIT(gave_way_to_sleeper(vm, SLEEP_US) >= WAKE_UPS / 4);
	wfx_vm_await_loops(vm, LOOPS);
}

/* As a vhost or an I/O thread is. */
WFX_TEST(share, light_thread_of_the_vmm_gets_in)
{
	struct wfx_vm *vm;

	wfx_need_part("handover");
	wfx_need_exits_under(WFX_BRISK_EXIT_US);
	vm = start_busy_pair(PARKING);
	WFX_AWAIT(gave_way_to_thread(vm) >= WAKE_UPS / 4);
}

/* Giving way makes a turn brief, which must not earn that vCPU the same favour. */
WFX_TEST(share, vms_do_not_give_way_to_each_other)
{
	struct wfx_vm *vm;
	int ready[2];
	pid_t other;
	char byte;

	wfx_need_part("handover");
	ASSERT_EQ(0, pipe(ready));
	other = fork();
	ASSERT_LE(0, other);
	if (!other) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		start_busy_pair(PARKING);
		TEST_ASSERT_EQ(write(ready[1], "", 1), 1);
		pause();
	}
	close(ready[1]);
	ASSERT_EQ(1, read(ready[0], &byte, 1));

	/* The sleeper's wake-ups account for one each, or for two if a sibling was next. */
	vm = start_busy_pair(PARKING);
	EXPECT_GT(3 * WAKE_UPS, gave_way_to_sleeper(vm, SLEEP_US / 10));
	kill(other, SIGKILL);
	waitpid(other, NULL, 0);
}

/* By itself, the target of these IPIs is entitled to under 1% of the CPU. */
WFX_TEST(share, a_waiter_gives_its_own_turns)
{
	struct wfx_vm *vm = wfx_vm_create(2, PARKING " wfe_trap=trap");
	struct wfx_vcpu *sender = &vm->vcpu[0], *target = &vm->vcpu[1];
	u64 sent, answered, hogged;
	struct wfx_neighbour *hog;

	wfx_need_part("handover");
	wfx_need_exits_under(WFX_QUICK_EXIT_US);
	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_caller, WFX_UNMASKED);
	ASSERT_EQ(0, setpriority(PRIO_PROCESS, target->tid, 19));

	sent = wfx_thread_cpu_time(sender->thread);
	answered = wfx_thread_cpu_time(target->thread);
	hog = wfx_hog_start();
	WFX_AWAIT((hogged = wfx_thread_cpu_time(hog->thread)) >= 200 * NSEC_PER_MSEC);
	sent = wfx_thread_cpu_time(sender->thread) - sent;
	answered = wfx_thread_cpu_time(target->thread) - answered;

	EXPECT_GT(answered, hogged / 10);
	EXPECT_LT(sent + answered, hogged * 11 / 10);
}
