// SPDX-License-Identifier: GPL-2.0
/* An overcommitted VM keeps to its share, and lets light neighbours in. */
#include "../lib/harness.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define LOOPS		20
#define WAKE_UPS	200
#define SLEEP_US	1000
#define PARKING		"yield=waiter park_ns=default"

WFX_SUITE(share);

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

/* Under mainline, each of its waits would let a neighbour in. No two are alike. */
static void run_rare_waiter(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		wfx_guest_delay(3 * SLEEP_US);
		WRITE_ONCE(guest->word, guest->loops);
		wfx_cmpwait64(&guest->word, guest->loops);
	}
}

static struct wfx_vm *start_busy_pair(const char *settings)
{
	struct wfx_vm *vm = wfx_vm_create(2, settings);

	wfx_set(vm, "wfe_trap=trap");
	wfx_vm_start(vm, WFX_GUEST_CPU, run_rare_waiter, WFX_UNMASKED);
	return vm;
}

WFX_TEST(share, light_neighbour_gets_in)
{
	struct wfx_vm *vm;

	wfx_need_part("handover");
	wfx_need_exits_under(WFX_QUICK_EXIT_US);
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
	wfx_need_exits_under(WFX_QUICK_EXIT_US);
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

/* Of the CPU time that a hog gets: that of a vCPU that sends IPIs, and of their target. */
static void measure_shares(int target_nice, u64 *sent_pct, u64 *answered_pct)
{
	struct wfx_vm *vm = wfx_vm_create(2, PARKING " wfe_trap=trap");
	struct wfx_vcpu *sender = &vm->vcpu[0], *target = &vm->vcpu[1];
	u64 sent, answered, hogged;
	struct wfx_neighbour *hog;

	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_caller, WFX_UNMASKED);
	TEST_ASSERT_EQ(setpriority(PRIO_PROCESS, target->tid, target_nice), 0);

	sent = wfx_thread_cpu_time(sender->thread);
	answered = wfx_thread_cpu_time(target->thread);
	hog = wfx_hog_start();
	WFX_AWAIT((hogged = wfx_thread_cpu_time(hog->thread)) >= 200 * NSEC_PER_MSEC);
	*sent_pct = 100 * (wfx_thread_cpu_time(sender->thread) - sent) / hogged;
	*answered_pct = 100 * (wfx_thread_cpu_time(target->thread) - answered) / hogged;
}

/* The two take turns, and so are owed between one task's share and two. */
WFX_TEST(share, a_waiter_gives_its_own_turns)
{
	u64 sent, answered;

	wfx_need_part("handover");
	wfx_need_exits_under(WFX_QUICK_EXIT_US);
	measure_shares(0, &sent, &answered);
	EXPECT_GT(sent + answered, 90);
	EXPECT_LT(sent + answered, 220);
}

/* Whoever has given the target a weight of 1.5% has meant it. */
WFX_TEST(share, no_turns_for_a_lighter_sibling)
{
	u64 sent, answered;

	wfx_need_exits_under(WFX_QUICK_EXIT_US);
	measure_shares(19, &sent, &answered);
	EXPECT_LT(answered, 10);
	EXPECT_LT(sent + answered, 110);
}
