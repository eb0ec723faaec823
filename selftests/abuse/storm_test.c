// SPDX-License-Identifier: GPL-2.0
/*
 * Guests that exit as fast as they can, with the shortest park. A neighbour on
 * their CPU must get the share of CPU time that the scheduler owes it.
 */
#include "../lib/harness.h"
#include "../lib/log.h"

#define NR_VCPUS	3
#define TOTAL_NS	(2 * NSEC_PER_SEC)

static void run_sgis(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		for (int i = 0; i < NR_VCPUS; i++)
			wfx_irq_send_sgi(i);
		wfx_bare_wfe(NULL, 0);
	}
}

static void run_kicks(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		wfx_pv_call(KVM_WFX_HC_KICK, guest->peer);
		wfx_pv_call(KVM_WFX_HC_WAIT, 0);
	}
}

WFX_SUITE(storm);

FIXTURE_VARIANT(storm) {
	wfx_program_t *program;
	/* A counter that the storm drives. */
	const char *counter;
	wfx_sequence_t *sequence;
};

FIXTURE_VARIANT_ADD(storm, unreadable_wfes) { wfx_run_sequence, "wait_fallback", wfx_bare_wfe };
FIXTURE_VARIANT_ADD(storm, endless_waits) { wfx_run_waiter, "wait_recognised" };
FIXTURE_VARIANT_ADD(storm, handovers) { wfx_run_ring, "boost_word" };
FIXTURE_VARIANT_ADD(storm, sgis) { run_sgis, "wfe_exits" };
FIXTURE_VARIANT_ADD(storm, synchronous_sgis) { wfx_run_caller, "wait_recognised" };
FIXTURE_VARIANT_ADD(storm, kicks) { run_kicks, "pv_kick" };

static u64 cpu_time(pthread_t thread)
{
	struct timespec time;
	clockid_t clock;

	TEST_ASSERT(!pthread_getcpuclockid(thread, &clock) && !clock_gettime(clock, &time),
		    "Cannot read a thread's clock");
	return timespec_to_ns(time);
}

static u64 vm_time(struct wfx_vm *vm)
{
	u64 sum = 0;

	for (int i = 0; i < vm->nr_vcpus; i++)
		sum += cpu_time(vm->vcpu[i].thread);
	return sum;
}

WFX_TEST(storm, neighbour_keeps_its_share)
{
	struct wfx_vm *vm = wfx_vm_create(NR_VCPUS, "wfe_trap=trap yield=waiter spin_ns=auto");
	int log = wfx_log_open();
	u64 theirs, ours, events;
	pthread_t hog;

	if (variant->program == run_kicks)
		wfx_need_part("hints");

	wfx_set(vm, "park_ns=10000 defer_ns=1000000 pv=spinlock");
	for (int i = 0; i < NR_VCPUS; i++)
		vm->vcpu[i].guest->sequence = variant->sequence;
	wfx_vm_start(vm, WFX_GUEST_CPU, variant->program, WFX_UNMASKED);
	hog = wfx_hog_start()->thread;

	events = wfx_stat(vm, variant->counter);
	theirs = cpu_time(hog);
	ours = vm_time(vm);
	WFX_AWAIT(cpu_time(hog) - theirs + vm_time(vm) - ours >= TOTAL_NS);
	theirs = cpu_time(hog) - theirs;
	ours = vm_time(vm) - ours;

	/* It is one task in four. A tenth of that is left for the slices at both ends. */
	TH_LOG("the neighbour had %.1f%%", 100.0 * theirs / (theirs + ours));
	EXPECT_GE(theirs * (NR_VCPUS + 1), (theirs + ours) * 9 / 10);
	EXPECT_GT(wfx_stat(vm, variant->counter), events + 20);
	EXPECT_EQ(0, wfx_log_count(log));
}
