// SPDX-License-Identifier: GPL-2.0
/* The hypercalls: who sees them, what they answer, and what ends a wait for a kick. */
#include <linux/arm-smccc.h>

#include "../lib/harness.h"

/* The numbers are the ABI's, so they are spelt out instead of taken from the header. */
#define VERSION		0xc6005700
#define WAIT		0xc6005701
#define KICK		0xc6005702
#define VERSION_1_0	0x10000

#define NOT_SUPPORTED		-1
#define INVALID_PARAMETER	-3

WFX_SUITE(hypercall);

static void guest_call(u32 function, u64 arg)
{
	struct arm_smccc_res res;

	smccc_hvc(function, arg, 1, 2, 3, 4, 5, 6, &res);
	GUEST_SYNC4(res.a0, res.a1, res.a2, res.a3);
}

static void run_call(struct wfx_vm *vm, u32 function, u64 arg)
{
	struct kvm_vcpu *vcpu = vm->vcpu->kvm;

	/* The last call's exit must be complete before the PC can be set. */
	if (vcpu->run->exit_reason == KVM_EXIT_MMIO)
		vcpu_run_complete_io(vcpu);
	vcpu_arch_set_entry_point(vcpu, guest_call);
	vcpu_args_set(vcpu, 2, (u64)function, arg);
	vcpu_run(vcpu);
}

/* Makes one call on vCPU 0, in the caller's thread. */
static struct arm_smccc_res call(struct wfx_vm *vm, u32 function, u64 arg)
{
	struct ucall uc;

	run_call(vm, function, arg);
	TEST_ASSERT_EQ(UCALL_SYNC, get_ucall(vm->vcpu->kvm, &uc));
	return (struct arm_smccc_res){ uc.args[0], uc.args[1], uc.args[2], uc.args[3] };
}

static struct wfx_vm *create(const char *settings)
{
	struct wfx_vm *vm = wfx_vm_create(2, settings);

	wfx_need_part("hints");
	wfx_pv_setup(vm);
	return vm;
}

static bool is_refused(struct wfx_vm *vm, u32 function)
{
	struct arm_smccc_res res = call(vm, function, 0);

	return res.a0 == NOT_SUPPORTED && !res.a1 && !res.a2 && !res.a3;
}

static bool all_are_refused(struct wfx_vm *vm)
{
	return is_refused(vm, VERSION) && is_refused(vm, WAIT) && is_refused(vm, KICK);
}

WFX_TEST(hypercall, only_while_offered)
{
	struct wfx_vm *vm = create("");

	EXPECT_TRUE(all_are_refused(vm));

	for (u64 mask = 1; mask < 16; mask++) {
		ASSERT_EQ(0, wfx_enable_cap(vm, KVM_WFX_SET_PV, mask));
		EXPECT_EQ(VERSION_1_0, call(vm, VERSION, 0).a0);
		EXPECT_EQ(mask, call(vm, VERSION, 0).a1);
		EXPECT_EQ(!(mask & KVM_WFX_PV_SPINLOCK), is_refused(vm, KICK));
		EXPECT_EQ(!(mask & KVM_WFX_PV_SPINLOCK), is_refused(vm, WAIT));
	}
	EXPECT_TRUE(is_refused(vm, KICK + 1));

	wfx_set(vm, "pv=none");
	EXPECT_TRUE(all_are_refused(vm));
	wfx_set(vm, "pv=" WFX_PV_ALL);
	wfx_module_unload();
	EXPECT_TRUE(all_are_refused(vm));
}

WFX_TEST(hypercall, only_spinlock_without_stolen_time)
{
	struct wfx_vm *vm = wfx_vm_create(1, "pv=" WFX_PV_ALL);

	wfx_need_part("hints");
	EXPECT_EQ(KVM_WFX_PV_SPINLOCK, call(vm, VERSION, 0).a1);
	wfx_set(vm, "pv=preempted,defer,idle");
	EXPECT_TRUE(all_are_refused(vm));
}

WFX_TEST(hypercall, registers_and_services_stay_mainline)
{
	struct wfx_vm *ours = create("pv=" WFX_PV_ALL), *plain;
	struct arm_smccc_res services, plain_services;
	struct kvm_reg_list *list, *plain_list;

	ASSERT_EQ(VERSION_1_0, call(ours, VERSION, 0).a0);
	list = vcpu_get_reg_list(ours->vcpu->kvm);
	services = call(ours, ARM_SMCCC_VENDOR_HYP_KVM_FEATURES_FUNC_ID, 0);

	wfx_module_unload();
	plain = wfx_vm_new(2);
	plain_services = call(plain, ARM_SMCCC_VENDOR_HYP_KVM_FEATURES_FUNC_ID, 0);
	plain_list = vcpu_get_reg_list(plain->vcpu->kvm);

	EXPECT_EQ(0, memcmp(&services, &plain_services, sizeof(services)));
	ASSERT_EQ(plain_list->n, list->n);
	EXPECT_EQ(0, memcmp(plain_list->reg, list->reg, list->n * sizeof(*list->reg)));
}

static struct wfx_vm *create_filtered(u32 base, u32 count, enum kvm_smccc_filter_action action)
{
	struct kvm_smccc_filter filter = { .base = base, .nr_functions = count, .action = action };
	struct wfx_vm *vm = create("pv=" WFX_PV_ALL);

	kvm_device_attr_set(vm->kvm->fd, KVM_ARM_VM_SMCCC_CTRL, KVM_ARM_VM_SMCCC_FILTER, &filter);
	return vm;
}

WFX_TEST(hypercall, filter_denies)
{
	struct wfx_vm *vm = create_filtered(KICK, 1, KVM_SMCCC_FILTER_DENY);

	EXPECT_FALSE(is_refused(vm, VERSION));
	EXPECT_TRUE(is_refused(vm, KICK));
	EXPECT_EQ(0, wfx_stat(vm, "pv_kick"));
	EXPECT_TRUE(all_are_refused(create_filtered(VERSION, 3, KVM_SMCCC_FILTER_DENY)));
}

WFX_TEST(hypercall, filter_forwards)
{
	struct wfx_vm *vm = create_filtered(WAIT, 1, KVM_SMCCC_FILTER_FWD_TO_USER);

	EXPECT_FALSE(is_refused(vm, VERSION));
	run_call(vm, WAIT, 0);
	EXPECT_EQ(KVM_EXIT_HYPERCALL, vm->vcpu->kvm->run->exit_reason);
	EXPECT_EQ(WAIT, vm->vcpu->kvm->run->hypercall.nr);
	EXPECT_EQ(0, wfx_stat(vm, "pv_wait_unkicked"));
}

WFX_TEST(hypercall, hidden_with_kvms_uid)
{
	struct wfx_vm *vm = create("pv=" WFX_PV_ALL);

	EXPECT_FALSE(is_refused(create("pv=" WFX_PV_ALL), VERSION));
	vcpu_set_reg(vm->vcpu->kvm, KVM_REG_ARM_VENDOR_HYP_BMAP, 0);
	EXPECT_TRUE(all_are_refused(vm));
}

WFX_TEST(hypercall, kick_needs_a_vcpu)
{
	struct wfx_vm *vm = create("pv=spinlock");

	EXPECT_EQ(INVALID_PARAMETER, call(vm, KICK, 2).a0);
	EXPECT_EQ(INVALID_PARAMETER, call(vm, KICK, BIT(31) | 1).a0);
	EXPECT_EQ(INVALID_PARAMETER, call(vm, KICK, ~0UL).a0);
	EXPECT_EQ(0, wfx_stat(vm, "pv_kick"));
	EXPECT_EQ(0, call(vm, KICK, 1).a0);
	EXPECT_EQ(1, wfx_stat(vm, "pv_kick"));
}

WFX_SUITE(block);

FIXTURE_VARIANT(block) {
	const char *settings;
};

FIXTURE_VARIANT_ADD(block, stock) { "pv=spinlock" };
FIXTURE_VARIANT_ADD(block, waiter) { "pv=spinlock yield=waiter spin_ns=auto park_ns=10000000" };

WFX_TEST(block, early_kicks_end_one_wait)
{
	struct wfx_vm *vm = create(variant->settings);

	call(vm, KICK, 0);
	call(vm, KICK, 0);
	EXPECT_EQ(0, call(vm, WAIT, 0).a0);
	EXPECT_EQ(1, wfx_stat(vm, "pv_wait_kicked"));
	EXPECT_EQ(0, wfx_stat(vm, "park_woken") + wfx_stat(vm, "park_timeout"));

	EXPECT_EQ(0, call(vm, WAIT, 0).a0);
	EXPECT_EQ(1, wfx_stat(vm, "pv_wait_kicked"));
	EXPECT_EQ(1, wfx_stat(vm, "pv_wait_unkicked"));
}

static void run_blocker(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops))
		GUEST_ASSERT_EQ(0, wfx_pv_call(WAIT, 0));
}

static void run_kicker(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		wfx_guest_delay(700);
		GUEST_ASSERT_EQ(0, wfx_pv_call(KICK, guest->peer));
	}
}

static struct wfx_vm *start_blocker(const char *settings, enum wfx_mode mode)
{
	struct wfx_vm *vm = create(settings);

	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, run_blocker, mode);
	wfx_trace_start("kvm_wfx_park kvm_wfx_kick");
	return vm;
}

WFX_TEST(block, sleeps_until_its_bound)
{
	struct wfx_vm *vm = start_blocker(variant->settings, WFX_MASKED);

	WFX_AWAIT(wfx_trace_count("kvm_wfx_park: vcpu=0 * end=timeout") >= 5);
	EXPECT_LT(0, wfx_stat(vm, "pv_wait_unkicked"));
	EXPECT_EQ(0, wfx_stat(vm, "pv_wait_kicked"));
	EXPECT_EQ(0, wfx_stat(vm, "wait_recognised") + wfx_stat(vm, "wait_fallback"));
}

WFX_TEST(block, wakes_on_a_kick)
{
	struct wfx_vm *vm = start_blocker(variant->settings, WFX_MASKED);

	wfx_vcpu_start(vm, 1, WFX_TEST_CPU, run_kicker, WFX_MASKED);
	WFX_AWAIT(wfx_trace_count("kvm_wfx_park: vcpu=0 * end=sibling") >= 5);
	EXPECT_NE(NULL, wfx_trace_find("kvm_wfx_kick: vcpu=1 target=0 waiting=1"));
	EXPECT_LT(0, wfx_stat(vm, "pv_wait_kicked"));
}

static bool raise_spi_and_see(struct wfx_vm *vm, const char *pattern)
{
	wfx_irq_raise_spi(vm->kvm);
	return wfx_trace_find(pattern);
}

WFX_TEST(block, wakes_on_an_interrupt)
{
	struct wfx_vm *vm = start_blocker(variant->settings, WFX_UNMASKED);

	WFX_AWAIT(raise_spi_and_see(vm, "kvm_wfx_park: vcpu=0 * end=interrupt"));
	WFX_AWAIT(READ_ONCE(vm->vcpu->guest->spis));
}
