// SPDX-License-Identifier: GPL-2.0
/* spun_ns: the CPU time that waits use, and none that they do not. */
#include "../lib/harness.h"

#define LOOPS	50

WFX_SUITE(spun);

static struct wfx_vm *run(const char *settings, wfx_program_t *program)
{
	struct wfx_vm *vm = wfx_vm_create(1, settings);

	wfx_vm_start(vm, WFX_GUEST_CPU, program, WFX_MASKED);
	wfx_vm_await_loops(vm, LOOPS);
	return vm;
}

WFX_TEST(spun, counts_under_mainline_yields)
{
	EXPECT_LT(0, wfx_stat(run("wfe_trap=trap", wfx_run_waiter), "spun_ns"));
}

WFX_TEST(spun, leaves_out_work)
{
	EXPECT_EQ(0, wfx_stat(run("wfe_trap=trap", wfx_run_busy), "spun_ns"));
}

WFX_TEST(spun, leaves_out_time_without_a_cpu)
{
	struct wfx_vm *vm;
	u64 spun_ns;

	wfx_hog_start();
	vm = run("wfe_trap=trap yield=waiter park_ns=10000000", wfx_run_waiter);
	spun_ns = wfx_stat(vm, "spun_ns");

	EXPECT_LT(0, wfx_stat(vm, "parked_ns"));
	EXPECT_LT(0, spun_ns);
	EXPECT_LE(spun_ns, wfx_thread_cpu_time(vm->vcpu[0].thread));
}
