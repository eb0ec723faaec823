// SPDX-License-Identifier: GPL-2.0
/* spin_ns: the window in which a waiter keeps its CPU, fixed and automatic. */
#include "../lib/harness.h"

#define WINDOW_NS	1000000
#define SPINS		20

WFX_SUITE(spin);

/* Changes the peer's word at intervals of up to @period_us, or never while that is 0. */
static void run_releaser(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		u64 us = READ_ONCE(guest->period_us);

		if (us) {
			wfx_guest_delay(guest->loops * 37 % us);
			wfx_count(&wfx_guest_of(guest->peer)->word);
		} else {
			wfx_guest_sleep(guest, 1000);
		}
	}
}

static struct wfx_vm *start(const char *spin_ns)
{
	struct wfx_vm *vm;

	vm = wfx_vm_create(2, wfx_format("wfe_trap=trap yield=waiter spin_ns=%s", spin_ns));
	wfx_trace_start("kvm_wfx_spin");
	wfx_vcpu_start(vm, 1, WFX_TEST_CPU, run_releaser, WFX_MASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	return vm;
}

static void release_within(struct wfx_vm *vm, u64 us)
{
	WRITE_ONCE(vm->vcpu[1].guest->period_us, us);
}

WFX_TEST(spin, zero_is_off)
{
	struct wfx_vm *vm = start("0");

	WFX_AWAIT(wfx_stat(vm, "wait_recognised") >= SPINS);
	EXPECT_EQ(0, wfx_stat(vm, "spin_fail"));
	EXPECT_EQ(0, wfx_stat(vm, "spin_success"));
	EXPECT_EQ(NULL, wfx_trace_stop());
}

WFX_TEST(spin, long_wait_outlasts_the_window)
{
	struct wfx_vm *vm = start(__stringify(WINDOW_NS));
	u64 longest = 0;

	WFX_AWAIT(wfx_stat(vm, "spin_fail"));
	wfx_vm_await_loops(vm, SPINS);
	for (const struct wfx_event *spin = wfx_trace_stop(); spin; spin = spin->next) {
		ASSERT_EQ(WINDOW_NS, wfx_event_field(spin, "window_ns"));
		longest = max(longest, wfx_event_field(spin, "ns"));
	}
	EXPECT_LE(WINDOW_NS, longest);
	EXPECT_EQ(0, wfx_stat(vm, "spin_success"));
}

WFX_TEST(spin, short_wait_ends_inside_the_window)
{
	struct wfx_vm *vm = start(__stringify(WINDOW_NS));

	release_within(vm, WINDOW_NS / NSEC_PER_USEC / 2);
	WFX_AWAIT(wfx_trace_count("kvm_wfx_spin: vcpu=0 * success=1") >= SPINS);
	EXPECT_LE(SPINS, wfx_stat(vm, "spin_success"));
}

WFX_TEST(spin, auto_is_as_long_as_a_switch)
{
	struct wfx_vm *vm = start("auto");

	WFX_AWAIT(wfx_stat(vm, "spin_fail"));
	EXPECT_EQ(8000, wfx_event_field(wfx_trace_stop(), "window_ns"));
}

/* Mainline yields at once, and the host cannot tell that a spin would do better. */
WFX_TEST(spin, auto_has_no_window_for_an_unread_wait)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfe_trap=trap yield=waiter spin_ns=auto");

	vm->vcpu[0].guest->sequence = wfx_bare_wfe;
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "wait_fallback") >= SPINS);
	wfx_vm_stop(vm);

	/* Not all, as a yield is dropped if the vCPU is preempted on the way to it. */
	EXPECT_LT(wfx_stat(vm, "wait_fallback") / 2, wfx_stat(vm, "yield_fail"));
	EXPECT_EQ(0, wfx_stat(vm, "spin_fail") + wfx_stat(vm, "spin_success"));
}
