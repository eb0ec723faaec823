// SPDX-License-Identifier: GPL-2.0
/* wfe_trap=auto follows the run queue as it changes. */
#include "../lib/harness.h"

#define LOOPS		50
#define LEASES		20

WFX_SUITE(wfe_auto);

static bool runs_untrapped(struct wfx_vm *vm)
{
	return wfx_wfe_is(vm, "notrap alone 0") &&
	       !wfx_vcpu_stat_over(vm->vcpu, "wfe_exit_stat", LOOPS);
}

static bool runs_trapped(struct wfx_vm *vm)
{
	return wfx_wfe_is(vm, "trap shared 0") &&
	       wfx_vcpu_stat_over(vm->vcpu, "wfe_exit_stat", LOOPS) >= LOOPS / 2;
}

WFX_TEST(wfe_auto, follows_a_neighbour)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfe_trap=auto");

	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);

	for (int i = 0; i < 2; i++) {
		u64 shared = wfx_stat(vm, "auto_shared"), alone = wfx_stat(vm, "auto_alone");
		struct wfx_neighbour *hog;

		wfx_trace_start("kvm_wfx_trap");
		WFX_AWAIT(runs_untrapped(vm));

		hog = wfx_hog_start();
		WFX_AWAIT(runs_trapped(vm));
		EXPECT_LT(shared, wfx_stat(vm, "auto_shared"));
		EXPECT_NE(NULL, wfx_trace_find("* vcpu=0 insn=wfe trap=1 reason=shared"));

		wfx_neighbour_stop(hog);
		WFX_AWAIT(runs_untrapped(vm));
		EXPECT_LT(alone, wfx_stat(vm, "auto_alone"));
		EXPECT_NE(NULL, wfx_trace_find("* vcpu=0 insn=wfe trap=0 reason=alone"));
	}
}

/* vCPU 0 has a CPU to itself, but can still do something for a sibling that has none. */
WFX_TEST(wfe_auto, traps_while_siblings_lack_a_cpu)
{
	struct wfx_vm *vm = wfx_vm_create(3, "wfe_trap=auto");

	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	WFX_AWAIT(!wfx_vcpu_stat_over(vm->vcpu, "wfe_exit_stat", LOOPS));

	wfx_vcpu_start(vm, 1, WFX_TEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vcpu_start(vm, 2, WFX_TEST_CPU, wfx_run_busy, WFX_UNMASKED);
	WFX_AWAIT(wfx_wfe_is(vm, "trap shared 0-2"));
	for (int i = 0; i < 10; i++)
		EXPECT_LT(0, wfx_vcpu_stat_over(vm->vcpu, "wfe_exit_stat", LOOPS));
}

WFX_TEST(wfe_auto, explicit_policy_never_switches)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfe_trap=trap");
	struct wfx_neighbour *hog;

	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	hog = wfx_hog_start();
	wfx_vm_await_loops(vm, LOOPS);
	wfx_neighbour_stop(hog);
	wfx_vm_await_loops(vm, LOOPS);
	EXPECT_EQ(0, wfx_stat(vm, "auto_shared") + wfx_stat(vm, "auto_alone"));
}

/* Two vCPUs pass a token, and one of them has company: they often run side by side. */
static struct wfx_vm *start_quick_waits(void)
{
	struct wfx_vm *vm;

	wfx_need_exits_under(WFX_QUICK_EXIT_US);
	vm = wfx_vm_create(2, "wfe_trap=auto yield=waiter spin_ns=auto park_ns=default");
	wfx_vcpu_start(vm, 0, WFX_BOTH_CPUS, wfx_run_ring, WFX_UNMASKED);
	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_ring, WFX_UNMASKED);
	wfx_hog_start();
	WFX_AWAIT(wfx_stat(vm, "auto_quick_waits") >= LEASES);
	return vm;
}

WFX_TEST(wfe_auto, quick_waits_go_untrapped_for_a_while)
{
	struct wfx_vm *vm = start_quick_waits();
	struct wfx_vcpu *vcpu = &vm->vcpu[1];

	WFX_AWAIT(wfx_vcpu_stat_over(vcpu, "wfe_exit_stat", 40 * LOOPS) < 4 * LOOPS);
}

WFX_TEST(wfe_auto, explicit_trap_takes_no_lease)
{
	struct wfx_vm *vm = start_quick_waits();
	u64 leases, spins;

	wfx_set(vm, "wfe_trap=trap");
	wfx_vm_await_loops(vm, LOOPS);
	leases = wfx_stat(vm, "auto_quick_waits");
	spins = wfx_stat(vm, "spin_success");
	WFX_AWAIT(wfx_stat(vm, "spin_success") > spins + 10 * LEASES);
	EXPECT_EQ(leases, wfx_stat(vm, "auto_quick_waits"));
}
