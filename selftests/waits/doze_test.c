// SPDX-License-Identifier: GPL-2.0
/* A vCPU that idles in WFE is parked, although nobody else wants its CPU. */
#include "../lib/harness.h"

#include "arch_timer.h"

#define POLICY		"wfe_trap=auto yield=waiter spin_ns=auto park_ns=default"
#define PARKS		100
/* Well over the second for which a delay loop is left alone. */
#define LONG_NS		(1500 * NSEC_PER_MSEC)

/* As firmware keeps a secondary CPU. */
static void run_pen(struct wfx_guest *guest)
{
	for (;;)
		asm volatile("wfe");
}

static void run_awaited_word(struct wfx_guest *guest)
{
	wfx_guest_await_change(&guest->word, 0);
	wfx_run_busy(guest);
}

/* As Linux's mdelay(), in which a kernel that has panicked stays. */
static void run_delay(struct wfx_guest *guest)
{
	while (timer_get_cntct(VIRTUAL) != UINT64_MAX)
		asm volatile("wfe");
}

static struct wfx_vm *start_dozing(wfx_program_t *program, enum wfx_mode mode)
{
	struct wfx_vm *vm = wfx_vm_create(1, POLICY);

	wfx_vm_start(vm, WFX_GUEST_CPU, program, mode);
	WFX_AWAIT(wfx_stat(vm, "park_timeout") >= PARKS && wfx_wfe_is(vm, "trap long_idle 0"));
	return vm;
}

static void run_for(struct wfx_vcpu *vcpu, u64 ns)
{
	u64 goal = wfx_thread_cpu_time(vcpu->thread) + ns;

	WFX_AWAIT(wfx_thread_cpu_time(vcpu->thread) >= goal);
}

WFX_SUITE(idle);

FIXTURE_VARIANT(idle) {
	wfx_program_t *program;
	enum wfx_mode mode;
};

FIXTURE_VARIANT_ADD(idle, pen) { run_pen, WFX_MASKED };
FIXTURE_VARIANT_ADD(idle, awaited_word) { run_awaited_word, WFX_UNMASKED };
FIXTURE_VARIANT_ADD(idle, user_mode) { run_awaited_word, WFX_USER };
FIXTURE_VARIANT_ADD(idle, delay) { run_delay, WFX_MASKED };

static bool does_not_spin_between_parks(struct wfx_vm *vm)
{
	u64 exits = wfx_stat(vm, "wfe_exits"), parks = wfx_stat(vm, "park_timeout");

	WFX_AWAIT(wfx_stat(vm, "park_timeout") >= parks + PARKS);
	return 2 * (wfx_stat(vm, "park_timeout") - parks) > wfx_stat(vm, "wfe_exits") - exits;
}

/* A stall of the host looks like work, and ends a doze for a moment. */
WFX_TEST(idle, is_parked)
{
	struct wfx_vm *vm = start_dozing(variant->program, variant->mode);

	WFX_AWAIT(does_not_spin_between_parks(vm));
}

WFX_SUITE(off);

FIXTURE_VARIANT(off) {
	const char *settings;
};

FIXTURE_VARIANT_ADD(off, without_the_trap) { POLICY " wfe_trap=notrap" };
FIXTURE_VARIANT_ADD(off, without_parks) { POLICY " park_ns=0" };
FIXTURE_VARIANT_ADD(off, under_another_yield) { POLICY " yield=ipi" };

WFX_TEST(off, keeps_its_cpu)
{
	struct wfx_vm *vm = wfx_vm_create(1, variant->settings);

	wfx_vm_start(vm, WFX_GUEST_CPU, run_pen, WFX_MASKED);
	run_for(vm->vcpu, LONG_NS / 5);
	EXPECT_EQ(0, wfx_stat(vm, "parked_ns") + wfx_stat(vm, "auto_long_idle"));
}

WFX_SUITE(doze);

WFX_TEST(doze, ends_with_the_wait)
{
	struct wfx_vm *vm = start_dozing(run_awaited_word, WFX_UNMASKED);

	WRITE_ONCE(vm->vcpu->guest->word, 1);
	WFX_AWAIT(wfx_wfe_is(vm, "notrap alone 0"));
	wfx_vm_await_loops(vm, 1);
}

WFX_TEST(doze, an_interrupt_ends_a_park)
{
	struct wfx_vm *vm = start_dozing(run_pen, WFX_UNMASKED);

	wfx_set(vm, "park_ns=10000000");
	wfx_trace_start("kvm_wfx_park");
	WFX_AWAIT(wfx_trace_find("* limit_ns=10000000 * end=timeout"));
	while (!wfx_trace_find("* end=interrupt")) {
		u64 taken = READ_ONCE(vm->vcpu->guest->spis);

		ASSERT_GT(PARKS, taken);
		wfx_irq_raise_spi(vm->kvm);
		WFX_AWAIT(READ_ONCE(vm->vcpu->guest->spis) > taken);
	}
}

static void run_rare_waits(struct wfx_guest *guest)
{
	for (;; wfx_guest_delay(2700))
		wfx_bare_wfe(NULL, 0);
}

WFX_TEST(doze, not_for_a_rare_wait)
{
	struct wfx_vm *vm = wfx_vm_create(1, POLICY);

	wfx_vm_start(vm, WFX_GUEST_CPU, run_rare_waits, WFX_MASKED);
	run_for(vm->vcpu, LONG_NS);
	EXPECT_EQ(0, wfx_stat(vm, "auto_long_idle"));
}

/* It could be taking turns at a lock with that sibling. */
WFX_TEST(doze, no_delay_beside_a_sibling_that_works)
{
	struct wfx_vm *vm = wfx_vm_create(2, POLICY);
	u64 start = wfx_now();

	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, run_delay, WFX_MASKED);
	wfx_vcpu_start(vm, 1, WFX_TEST_CPU, wfx_run_busy, WFX_MASKED);
	run_for(vm->vcpu, LONG_NS);
	EXPECT_GT((wfx_now() - start) / 20, wfx_stat(vm, "parked_ns"));
}

/* Nor if the two take turns at one CPU, where neither finds the other running. */
WFX_TEST(doze, no_delay_beside_a_sibling_without_a_cpu)
{
	struct wfx_vm *vm = wfx_vm_create(2, POLICY);

	wfx_vm_start(vm, WFX_GUEST_CPU, run_delay, WFX_MASKED);
	run_for(vm->vcpu, LONG_NS);
	EXPECT_EQ(0, wfx_stat(vm, "parked_ns"));
}
