// SPDX-License-Identifier: GPL-2.0
/* KVM_CAP_ARM_WFX_POLICY drives the same state as sysfs, and refuses with the right errno. */
#include <linux/kvm_wfx.h>

#include "../lib/harness.h"

#define NR_SETTINGS	(KVM_WFX_SET_VCPU_WFI_TRAP + 1)

/* The numbers are the ABI's, so they are spelt out instead of taken from the header. */
static const struct {
	u64 setting;
	u64 value;
	const char *knob;
	const char *text;
} good[] = {
	{ 0, 1, "wfe_trap", "auto" },		{ 0, 0, "wfe_trap", "stock" },
	{ 0, 2, "wfe_trap", "trap" },		{ 0, 3, "wfe_trap", "notrap" },
	{ 1, 1, "wfi_trap", "auto" },		{ 1, 0, "wfi_trap", "stock" },
	{ 1, 3, "wfi_trap", "notrap" },		{ 1, 2, "wfi_trap", "trap" },
	{ 2, 1, "yield", "pending" },		{ 2, 0, "yield", "stock" },
	{ 2, 2, "yield", "ipi" },		{ 2, 3, "yield", "waiter" },
	{ 2, 4, "yield", "none" },		{ 3, ~0ULL, "spin_ns", "auto" },
	{ 3, 0, "spin_ns", "0" },		{ 3, 1000000, "spin_ns", "1000000" },
	{ 4, 10000, "park_ns", "10000" },	{ 4, 0, "park_ns", "0" },
	{ 4, 10000000, "park_ns", "10000000" },	{ 5, 1, "defer_ns", "1" },
	{ 5, 0, "defer_ns", "0" },		{ 5, 1000000, "defer_ns", "1000000" },
	{ 6, 1, "pv", "preempted" },		{ 6, 2, "pv", "defer" },
	{ 6, 4, "pv", "spinlock" },		{ 6, 8, "pv", "idle" },
	{ 6, 0, "pv", "none" },			{ 6, 13, "pv", "preempted spinlock idle" },
	{ 7, ~0ULL, "sample_ns", "auto" },	{ 7, 0, "sample_ns", "0" },
	{ 7, 10000, "sample_ns", "10000" },	{ 7, 10000000, "sample_ns", "10000000" },
};

static const struct kvm_enable_cap bad[] = {
	{ .args = { NR_SETTINGS, 0 } },
	{ .args = { NR_SETTINGS + 1, 0 } },
	{ .args = { BIT_ULL(32) | KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_ALWAYS } },
	{ .args = { KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_NEVER + 1 } },
	{ .args = { KVM_WFX_SET_WFE_TRAP, BIT_ULL(32) | KVM_WFX_TRAP_ALWAYS } },
	{ .args = { KVM_WFX_SET_WFI_TRAP, ~0ULL } },
	{ .args = { KVM_WFX_SET_YIELD, KVM_WFX_YIELD_NONE + 1 } },
	{ .args = { KVM_WFX_SET_SPIN_NS, 1000001 } },
	{ .args = { KVM_WFX_SET_SPIN_NS, UINT32_MAX } },
	{ .args = { KVM_WFX_SET_PARK_NS, 9999 } },
	{ .args = { KVM_WFX_SET_PARK_NS, 10000001 } },
	{ .args = { KVM_WFX_SET_PARK_NS, KVM_WFX_SPIN_AUTO } },
	{ .args = { KVM_WFX_SET_DEFER_NS, 1000001 } },
	{ .args = { KVM_WFX_SET_SAMPLE_NS, 9999 } },
	{ .args = { KVM_WFX_SET_SAMPLE_NS, 10000001 } },
	{ .args = { KVM_WFX_SET_PV, KVM_WFX_PV_IDLE << 1 } },
	{ .args = { KVM_WFX_SET_PV, BIT_ULL(32) | KVM_WFX_PV_IDLE } },
	{ .args = { KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_ALWAYS, 1, 0 } },
	{ .args = { KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_ALWAYS, 0, 1 } },
	{ .args = { KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_ALWAYS }, .flags = 1 },
};

WFX_SUITE(cap);

static bool is_mainline_but_for(struct wfx_vm *vm, const char *except)
{
	for (const struct wfx_knob *knob = wfx_knobs; knob->name; knob++) {
		if (strcmp(knob->name, except) && strcmp(knob->mainline, wfx_get(vm, knob->name)))
			return false;
	}
	return true;
}

WFX_TEST(cap, lists_its_settings)
{
	EXPECT_EQ(0x57465801, KVM_CAP_ARM_WFX_POLICY);
	EXPECT_EQ(BIT(NR_SETTINGS) - 1, kvm_check_cap(KVM_CAP_ARM_WFX_POLICY));
	EXPECT_EQ(BIT(NR_SETTINGS) - 1, vm_check_cap(wfx_vm_new(0)->kvm, KVM_CAP_ARM_WFX_POLICY));
}

WFX_TEST(cap, agrees_with_sysfs)
{
	struct wfx_vm *bystander = wfx_vm_create(0, "");
	struct wfx_vm *vm = wfx_vm_create(0, "");

	wfx_write(WFX_PARAMS, "defer_ns", "1000000");
	for (int i = 0; i < ARRAY_SIZE(good); i++) {
		EXPECT_EQ(0, wfx_enable_cap(vm, good[i].setting, good[i].value));
		EXPECT_STREQ(good[i].text, wfx_get(vm, good[i].knob));
		EXPECT_TRUE(is_mainline_but_for(vm, good[i].knob));
		wfx_write(vm->dir, good[i].knob, wfx_knobs[good[i].setting].mainline);
	}
	EXPECT_TRUE(is_mainline_but_for(bystander, ""));
}

WFX_TEST(cap, refuses_bad_arguments)
{
	struct wfx_vm *vm = wfx_vm_create(0, "");

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		struct kvm_enable_cap cap = bad[i];

		cap.cap = KVM_CAP_ARM_WFX_POLICY;
		EXPECT_EQ(EINVAL, __vm_ioctl(vm->kvm, KVM_ENABLE_CAP, &cap) ? errno : 0)
			TH_LOG("in entry %d", i);
	}
	EXPECT_TRUE(is_mainline_but_for(vm, ""));
}

WFX_TEST(cap, locked_binds_the_vmm_only)
{
	struct wfx_vm *vm = wfx_vm_create(0, "locked=1");

	for (int i = 0; i < ARRAY_SIZE(good); i++)
		EXPECT_EQ(EPERM, wfx_enable_cap(vm, good[i].setting, good[i].value));
	EXPECT_TRUE(is_mainline_but_for(vm, "locked"));

	wfx_set(vm, "yield=none locked=0");
	EXPECT_STREQ("none", wfx_get(vm, "yield"));
	EXPECT_EQ(0, wfx_enable_cap(vm, KVM_WFX_SET_YIELD, KVM_WFX_YIELD_IPI));
	EXPECT_STREQ("ipi", wfx_get(vm, "yield"));
}

WFX_TEST(cap, locked_from_creation)
{
	wfx_write(WFX_PARAMS, "locked", "1");
	EXPECT_EQ(EPERM, wfx_enable_cap(wfx_vm_new(0), KVM_WFX_SET_YIELD, KVM_WFX_YIELD_IPI));
}

WFX_TEST(cap, defer_ns_is_capped_by_the_parameter)
{
	struct wfx_vm *vm = wfx_vm_create(0, "");

	wfx_write(WFX_PARAMS, "defer_ns", "50000");
	EXPECT_EQ(0, wfx_enable_cap(vm, KVM_WFX_SET_DEFER_NS, 50000));
	EXPECT_EQ(EPERM, wfx_enable_cap(vm, KVM_WFX_SET_DEFER_NS, 50001));
	EXPECT_STREQ("50000", wfx_get(vm, "defer_ns"));

	/* The administrator is not bound. */
	wfx_set(vm, "defer_ns=60000");
	EXPECT_STREQ("60000", wfx_get(vm, "defer_ns"));
}
