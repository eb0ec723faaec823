// SPDX-License-Identifier: GPL-2.0
/* The policy against a real-time task that preempts the vCPUs wherever the kernel lets it. */
#include "../lib/harness.h"

#define PREEMPTIONS	1500
#define PER_RECORD	100

WFX_SUITE(race);

static u64 wake_ups;

static void *wake_at_random(void *arg)
{
	unsigned int seed = 1;

	for (;; wfx_count(&wake_ups))
		usleep(200 + rand_r(&seed) % 1000);
	return NULL;
}

/* The pause leaves its target without an interrupt, which would cut a late park short. */
static void run_calls(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		wfx_guest_call(guest);
		wfx_guest_sleep(guest, 1000);
	}
}

/* Between them, calls with a busy sibling and an idle one reach every callback. */
static struct wfx_vm *start_harassed(void)
{
	struct wfx_vm *vm = wfx_vm_new(4);

	vm->vcpu[2].guest->period_us = 2000;
	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vcpu_start(vm, 2, WFX_GUEST_CPU, wfx_run_idle, WFX_MASKED);
	wfx_vcpu_start(vm, 3, WFX_GUEST_CPU, wfx_run_waiter, WFX_UNMASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, run_calls, WFX_MASKED);
	wfx_thread_make_fifo(wfx_thread_start(WFX_GUEST_CPU, wake_at_random, NULL));
	return vm;
}

/* Otherwise put() would run in the middle of a callback, and change the state under it. */
WFX_TEST(race, no_switch_inside_the_module)
{
	struct wfx_vm *vm = start_harassed();
	unsigned int from_kvm = 0;

	for (int i = 0; i < PREEMPTIONS / PER_RECORD; i++) {
		wfx_trace_start("sched/sched_switch");
		wfx_trace_add_stacks();
		wfx_await_more(&wake_ups, PER_RECORD);

		for (const struct wfx_event *frame = wfx_trace_stop(); frame; frame = frame->next) {
			ASSERT_FALSE(wfx_event_is(frame, "=> *\\[kvm_wfx]*"))
				TH_LOG("%s", frame->text);
			from_kvm += wfx_event_is(frame, "=> kvm_arch_vcpu_ioctl_run+*");
		}
	}
	EXPECT_LT(0, from_kvm);
	EXPECT_LT(0, wfx_stat(vm, "wait_recognised"));
}

/* Counts parks that follow a decision to park, and those of them that followed a preemption too. */
static void count_parks(const struct wfx_event *event, pid_t tid, int *parks, int *late)
{
	bool decided = false, preempted = false;

	for (; event; event = event->next) {
		if (event->tid != tid)
			continue;

		if (wfx_event_is(event, "sched_switch: * prev_state=R*")) {
			preempted = true;
		} else if (wfx_event_is(event, "sched_switch: *")) {
			*parks += decided;
			*late += decided && preempted;
			decided = false;
		} else {
			decided = wfx_event_is(event, "* rule=hand_over");
			preempted = false;
		}
	}
}

/* A caller parks to let its target run. If it has been preempted, that has happened. */
WFX_TEST(race, no_park_for_a_reason_that_has_passed)
{
	int parks = 0, late = 0;
	struct wfx_vm *vm;

	wfx_need_exits_under(WFX_BRISK_EXIT_US);
	vm = start_harassed();
	/* On a busy machine the first park can be long in coming. */
	for (int i = 0; i < (parks ? 1 : 4) * PREEMPTIONS / PER_RECORD; i++) {
		wfx_trace_start("sched/sched_switch kvm_wfx_decision kvm_entry");
		wfx_await_more(&wake_ups, PER_RECORD);
		count_parks(wfx_trace_stop(), vm->vcpu[0].tid, &parks, &late);
	}
	EXPECT_LT(0, parks);
	EXPECT_EQ(0, late);
}
