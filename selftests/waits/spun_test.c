// SPDX-License-Identifier: GPL-2.0
/* spun_ns: the CPU time that waits use, and none that they do not. */
#include "../lib/harness.h"

#define RUN_NS	(400 * NSEC_PER_MSEC)

WFX_SUITE(spun);

/* Returns spun_ns as a percentage of the thread's CPU time, which is what ticks sample. */
static u64 spun_pct(const char *settings, wfx_program_t *program)
{
	struct wfx_vm *vm = wfx_vm_create(1, settings);
	u64 spun_ns, cpu_ns;

	wfx_vm_start(vm, WFX_GUEST_CPU, program, WFX_MASKED);
	WFX_AWAIT(wfx_thread_cpu_time(vm->vcpu->thread) >= RUN_NS);
	spun_ns = wfx_stat(vm, "spun_ns");
	cpu_ns = wfx_thread_cpu_time(vm->vcpu->thread);
	wfx_vm_stop(vm);

	return 100 * spun_ns / cpu_ns;
}

static void run_silent_spin(struct wfx_guest *guest)
{
	while (!READ_ONCE(guest->word))
		asm volatile("yield");
}

WFX_TEST(spun, counts_under_mainline_yields)
{
	EXPECT_LT(50, spun_pct("wfe_trap=trap", wfx_run_waiter));
}

WFX_TEST(spun, counts_what_does_not_trap_under_any_policy)
{
	wfx_need_unprotected("sample");
	EXPECT_LT(80, spun_pct("", run_silent_spin));
	EXPECT_LT(80, spun_pct("wfe_trap=notrap yield=none", run_silent_spin));
	EXPECT_LT(80, spun_pct("wfe_trap=auto yield=waiter park_ns=default", run_silent_spin));
}

WFX_TEST(spun, leaves_out_work)
{
	EXPECT_EQ(0, spun_pct("wfe_trap=trap", wfx_run_busy));
}

WFX_TEST(spun, leaves_out_time_without_a_cpu)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfe_trap=trap yield=waiter park_ns=1000000");

	wfx_hog_start();
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "parked_ns") >= 5 * RUN_NS);
	EXPECT_GT(wfx_thread_cpu_time(vm->vcpu->thread) + wfx_stat(vm, "parked_ns") / 2,
		  wfx_stat(vm, "spun_ns"));
}
