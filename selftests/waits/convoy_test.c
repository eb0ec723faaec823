// SPDX-License-Identifier: GPL-2.0
/* A FIFO lock among more vCPUs than CPUs is a convoy, and yield=waiter breaks it up. */
#include "../lib/harness.h"

#define NR_VCPUS	4
#define LOOPS		50

/* So long a section seldom ends without an exit inside it. */
#define LONG_RUN_US	40

/*
 * A queued lock in which, as in Linux's, each waiter watches a word of its own.
 * Ticket t may enter when word t % nr_lockers holds t.
 */
static u64 nr_lockers;
static u64 next_ticket;
static u64 served;

static void lock_and_unlock(void)
{
	u64 ticket = __atomic_fetch_add(&next_ticket, 1, __ATOMIC_RELAXED);
	u64 *turn = &wfx_guest_of(ticket % nr_lockers)->word;
	u64 seen;

	while ((seen = __atomic_load_n(turn, __ATOMIC_ACQUIRE)) != ticket)
		wfx_cmpwait64(turn, seen);

	GUEST_ASSERT_EQ(served, ticket);
	served++;
	wfx_guest_delay(wfx_guest_of(0)->period_us);
	__atomic_store_n(&wfx_guest_of(served % nr_lockers)->word, served, __ATOMIC_RELEASE);
}

static void await_lockers(void)
{
	while (!READ_ONCE(wfx_guest_of(nr_lockers - 1)->booted))
		wfx_bare_wfe(NULL, 0);
}

static void run_locker(struct wfx_guest *guest)
{
	for (await_lockers();; wfx_count(&guest->loops)) {
		lock_and_unlock();
		wfx_guest_delay(1);
	}
}

static void locking_syscall(struct ex_regs *regs)
{
	await_lockers();
	lock_and_unlock();
}

WFX_SUITE(convoy);

static struct wfx_vm *create(u64 nr_vcpus)
{
	struct wfx_vm *vm = wfx_vm_create(nr_vcpus, "wfe_trap=trap");

	write_guest_global(vm->kvm, nr_lockers, nr_vcpus);
	return vm;
}

static struct wfx_vm *start_convoy(void)
{
	struct wfx_vm *vm = create(NR_VCPUS);

	wfx_vm_start(vm, WFX_BOTH_CPUS, run_locker, WFX_UNMASKED);
	wfx_vm_await_loops(vm, LOOPS);
	TEST_ASSERT_EQ(wfx_stat(vm, "step_aside"), 0);

	wfx_set(vm, "yield=waiter spin_ns=default park_ns=default defer_ns=default");
	return vm;
}

WFX_TEST(convoy, lock_is_handed_on)
{
	struct wfx_vm *vm = start_convoy();

	WFX_AWAIT(wfx_stat(vm, "boost_word") >= LOOPS);
	wfx_vm_await_loops(vm, LOOPS);
}

WFX_TEST(convoy, vcpus_step_aside)
{
	struct wfx_vm *vm;

	/* A convoy is known by its short runs, and no run is shorter than an exit. */
	wfx_need_exits_under(WFX_QUICK_EXIT_US);

	vm = start_convoy();
	WFX_AWAIT(wfx_stat(vm, "step_aside"));

	/* Stepping aside starves nobody. */
	wfx_vm_await_loops(vm, LOOPS);
}

WFX_TEST(convoy, vcpus_step_aside_at_a_system_call)
{
	struct wfx_vm *vm;

	wfx_need_part("stops");
	wfx_need_unprotected("trap reads");
	vm = create(NR_VCPUS);
	vm->vcpu->guest->period_us = LONG_RUN_US;
	wfx_vm_on_syscall(vm, locking_syscall);
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_syscalls, WFX_USER);
	wfx_vm_await_loops(vm, LOOPS);
	ASSERT_EQ(0, wfx_stat(vm, "entry_trapped"));

	wfx_set(vm, "yield=waiter spin_ns=default park_ns=default");
	WFX_AWAIT(wfx_stat(vm, "entry_trapped") >= LOOPS && wfx_stat(vm, "step_aside") >= LOOPS);
	wfx_vm_await_loops(vm, LOOPS);
}

/* A waiter that was overlooked would keep the whole queue waiting until its park ran out. */
WFX_TEST(convoy, the_next_of_many_is_found)
{
	struct wfx_vm *vm;
	u64 calls, timeouts;

	wfx_need_exits_under(WFX_QUICK_EXIT_US);
	vm = create(WFX_MAX_VCPUS);
	vm->vcpu->guest->period_us = LONG_RUN_US;
	wfx_set(vm, "yield=waiter spin_ns=default park_ns=10000000");
	wfx_vm_start(vm, WFX_GUEST_CPU, run_locker, WFX_MASKED);
	wfx_hog_start();
	wfx_vm_await_loops(vm, 2);

	timeouts = wfx_stat(vm, "park_timeout");
	calls = wfx_stat(vm, "boost_word");
	WFX_AWAIT(wfx_stat(vm, "boost_word") >= calls + 10 * LOOPS);
	EXPECT_GT((wfx_stat(vm, "boost_word") - calls) / 10,
		  wfx_stat(vm, "park_timeout") - timeouts);
}
