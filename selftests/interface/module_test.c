// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the module under running VMs. This resets every VM on the host. */
#include <linux/kvm_wfx.h>

#include "../lib/harness.h"

#define LOOPS	20

WFX_SUITE(module);

static void reload(void)
{
	wfx_module_unload();
	wfx_module_load();
}

WFX_TEST(module, defaults)
{
	struct wfx_vm *vm;

	reload();
	vm = wfx_vm_new(0);
	EXPECT_STREQ(wfx_boot_policy("wfe_trap") ? "stock" : "auto", wfx_get(vm, "wfe_trap"));
	EXPECT_STREQ(wfx_boot_policy("wfi_trap") ? "stock" : "auto", wfx_get(vm, "wfi_trap"));
	EXPECT_STREQ("waiter", wfx_get(vm, "yield"));
	EXPECT_STREQ("auto", wfx_get(vm, "spin_ns"));
	EXPECT_STREQ("none", wfx_get(vm, "pv"));
	EXPECT_STREQ("stock", wfx_get(vm, "halt_poll_ns"));
	EXPECT_STREQ("0", wfx_get(vm, "locked"));
	for (const struct wfx_knob *knob = wfx_knobs; knob->name; knob++)
		EXPECT_STREQ(wfx_read(WFX_PARAMS, knob->name), wfx_get(vm, knob->name));
}

WFX_TEST(module, no_interface_without_it)
{
	struct wfx_vm *vm = wfx_vm_new(0);

	wfx_module_unload();
	EXPECT_NE(0, access(WFX_CLASS, F_OK));
	EXPECT_EQ(0, kvm_check_cap(KVM_CAP_ARM_WFX_POLICY));
	EXPECT_EQ(0, vm_check_cap(vm->kvm, KVM_CAP_ARM_WFX_POLICY));
	EXPECT_EQ(EINVAL, wfx_enable_cap(vm, KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_ALWAYS));
}

WFX_TEST(module, earlier_vms_appear_unchanged)
{
	struct wfx_vm *vm, *second;

	wfx_module_unload();
	vm = wfx_vm_new(1);
	second = wfx_vm_new(0);
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);

	wfx_module_load();
	wfx_vm_find_dir(vm);
	wfx_vm_find_dir(second);
	EXPECT_EQ(getpid(), wfx_read_number(vm->dir, "pid"));
	EXPECT_EQ(1, wfx_read_number(vm->dir, "vcpus"));
	for (const struct wfx_knob *knob = wfx_knobs; knob->name; knob++)
		EXPECT_STREQ(knob->mainline, wfx_get(vm, knob->name));

	wfx_set(vm, "wfe_trap=trap");
	EXPECT_EQ(0, wfx_vcpu_stat_over(vm->vcpu, "wfx_wait_recognised", LOOPS));
	wfx_set(vm, "yield=waiter");
	EXPECT_LT(0, wfx_vcpu_stat_over(vm->vcpu, "wfx_wait_recognised", LOOPS));
}

WFX_TEST(module, unloading_restores_mainline_traps)
{
	const char *boot = wfx_boot_policy("wfi_trap");
	bool mainline_traps = !boot || !strcmp(boot, "trap");
	struct wfx_vm *vm = wfx_vm_create(1, "locked=1");

	wfx_write(vm->dir, "wfi_trap", mainline_traps ? "notrap" : "trap");
	vm->vcpu[0].guest->period_us = 2000;
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_idle, WFX_MASKED);
	EXPECT_NE(mainline_traps, wfx_vcpu_stat_over(vm->vcpu, "wfi_exit_stat", LOOPS) > 0);

	wfx_module_unload();
	EXPECT_EQ(mainline_traps, wfx_vcpu_stat_over(vm->vcpu, "wfi_exit_stat", LOOPS) > 0);
}

static u64 parks(struct wfx_vm *vm)
{
	return wfx_binary_stat(vm, "wfx_park_woken") + wfx_binary_stat(vm, "wfx_park_timeout");
}

WFX_TEST(module, unloading_under_load_is_harmless)
{
	struct wfx_vm *vm = wfx_vm_new(3);

	wfx_hog_start();
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_ring, WFX_MASKED);

	for (int i = 0; i < 5; i++) {
		u64 before = parks(vm);
		char byte;
		int knob;

		wfx_vm_find_dir(vm);
		wfx_set(vm, "wfe_trap=trap yield=waiter spin_ns=auto");
		wfx_set(vm, "park_ns=10000000 defer_ns=1000000");
		WFX_AWAIT(parks(vm) > before);

		/* An open file does not pin the module. */
		knob = open(wfx_format("%s/yield", vm->dir), O_RDONLY);
		wfx_module_unload();
		EXPECT_EQ(ENODEV, read(knob, &byte, 1) < 0 ? errno : 0);
		close(knob);

		wfx_vm_await_loops(vm, 2);
		before = parks(vm);
		wfx_vm_await_loops(vm, 5);
		EXPECT_EQ(before, parks(vm));
		wfx_module_load();
	}
}

static void *churn_vms(void *created)
{
	sigset_t all;

	/* The SIGCHLD from modprobe would fail KVM_CREATE_VM with EINTR, on any kernel. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);

	for (;; wfx_count(created))
		kvm_vm_free(vm_create_barebones());
	return NULL;
}

WFX_TEST(module, reloading_while_vms_come_and_go)
{
	struct wfx_vm *vm = wfx_vm_new(0);
	static u64 created;

	wfx_thread_start(WFX_GUEST_CPU, churn_vms, &created);
	for (int i = 0; i < 10; i++) {
		reload();
		wfx_await_more(&created, 2);

		/* Two VMs exist at most, so a third name would be one that has leaked. */
		EXPECT_FALSE(wfx_exists(WFX_CLASS, wfx_format("%d-2", getpid())));
		EXPECT_EQ(0, wfx_enable_cap(vm, KVM_WFX_SET_YIELD, KVM_WFX_YIELD_IPI));
	}
}
