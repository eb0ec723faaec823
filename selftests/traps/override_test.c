// SPDX-License-Identifier: GPL-2.0
/* vcpu_wfe_trap and vcpu_wfi_trap, and their settings of the capability. */
#include <linux/kvm_wfx.h>

#include "../lib/harness.h"

#define LOOPS		20
#define IDLE_US		2000

WFX_SUITE(override);

FIXTURE_VARIANT(override) {
	const char *knob, *file, *other_file, *state, *exits;
	wfx_program_t *program;
	u64 setting;
};

FIXTURE_VARIANT_ADD(override, wfe) {
	"wfe_trap", "vcpu_wfe_trap", "vcpu_wfi_trap", "wfe_state", "wfe_exit_stat",
	wfx_run_waiter, 8,
};

FIXTURE_VARIANT_ADD(override, wfi) {
	"wfi_trap", "vcpu_wfi_trap", "vcpu_wfe_trap", "wfi_state", "wfi_exit_stat",
	wfx_run_idle, 9,
};

static int enable(struct wfx_vm *vm, u64 setting, u64 value, u64 vcpu)
{
	struct kvm_enable_cap cap = {
		.cap = KVM_CAP_ARM_WFX_POLICY, .args = { setting, value, vcpu },
	};

	return __vm_ioctl(vm->kvm, KVM_ENABLE_CAP, &cap) ? errno : 0;
}

/* Bit N is set if vCPU N traps. Not every round need be an exit. */
static unsigned int trapping(const FIXTURE_VARIANT(override) * insn, struct wfx_vm *vm)
{
	unsigned int mask = 0;

	for (int i = 0; i < vm->nr_vcpus; i++)
		mask |= !!wfx_vcpu_stat_over(&vm->vcpu[i], insn->exits, LOOPS) << i;
	return mask;
}

WFX_TEST(override, acts_on_its_vcpu_at_once)
{
	struct wfx_vm *vm = wfx_vm_create(2, wfx_format("%s=trap", variant->knob));

	for (int i = 0; i < vm->nr_vcpus; i++)
		vm->vcpu[i].guest->period_us = IDLE_US;
	wfx_vm_start(vm, WFX_GUEST_CPU, variant->program, WFX_MASKED);
	EXPECT_EQ(3, trapping(variant, vm));

	wfx_write(vm->dir, variant->file, "notrap 1");
	EXPECT_EQ(1, trapping(variant, vm));
	EXPECT_STREQ("trap forced 0\nnotrap forced 1", wfx_read(vm->dir, variant->state));

	/* It outlasts a change of the VM's knob. */
	EXPECT_EQ(0, enable(vm, variant->setting, KVM_WFX_TRAP_ALWAYS, 1));
	wfx_write(vm->dir, variant->knob, "notrap");
	EXPECT_EQ(2, trapping(variant, vm));

	EXPECT_EQ(0, enable(vm, variant->setting, ~0ULL, 1));
	EXPECT_EQ(0, trapping(variant, vm));
}

WFX_TEST(override, reads_back)
{
	static const char *const steps[][2] = {
		{ "notrap 2-3",				"notrap 2-3" },
		{ " Trap\t0, 511 \r\n",			"trap 0,511\nnotrap 2-3" },
		{ "INHERIT 3,511",			"trap 0\nnotrap 2" },
		{ "auto 1-2\r\nstock 5\r\n",		"stock 5\nauto 1-2\ntrap 0" },
		{ "inherit\nnotrap 7",			"notrap 7" },
		{ "default 7",				"inherit" },
		{ "trap all",				"trap 0-511" },
		{ "inherit\n",				"inherit" },
	};
	struct wfx_vm *vm = wfx_vm_new(0);

	EXPECT_STREQ("inherit", wfx_read(vm->dir, variant->file));
	for (int i = 0; i < ARRAY_SIZE(steps); i++) {
		EXPECT_EQ(0, wfx_try_write(vm->dir, variant->file, steps[i][0]));
		EXPECT_STREQ(steps[i][1], wfx_read(vm->dir, variant->file));
		EXPECT_STREQ("inherit", wfx_read(vm->dir, variant->other_file));
	}
}

WFX_TEST(override, bad_text_changes_nothing)
{
	static const struct {
		const char *text;
		int err;
	} bad[] = {
		{ "\n", EINVAL },		{ "notrap", EINVAL },
		{ "notrap ,", EINVAL },		{ "2-3", EINVAL },
		{ "2-3 notrap", EINVAL },	{ "never 1", EINVAL },
		{ "notrap 3-2", EINVAL },	{ "notrap one", EINVAL },
		{ "notrap 512", ERANGE },	{ "notrap 99999999999", ERANGE },
		{ "inherit\nnotrap 1\nnotrap -1", EINVAL },
	};
	struct wfx_vm *vm = wfx_vm_new(0);

	wfx_write(vm->dir, variant->file, "trap 1");
	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(bad[i].err, wfx_try_write(vm->dir, variant->file, bad[i].text))
			TH_LOG("for \"%s\"", bad[i].text);
		EXPECT_STREQ("trap 1", wfx_read(vm->dir, variant->file));
	}
}

WFX_TEST(override, capability)
{
	struct wfx_vm *vm = wfx_vm_new(0);

	for (int mode = 0; mode < 4; mode++)
		EXPECT_EQ(0, enable(vm, variant->setting, mode, 508 + mode));

	EXPECT_EQ(EINVAL, enable(vm, variant->setting, 4, 0));
	EXPECT_EQ(EINVAL, enable(vm, variant->setting, UINT32_MAX, 508));
	EXPECT_EQ(EINVAL, enable(vm, variant->setting, KVM_WFX_TRAP_NEVER, 512));
	EXPECT_EQ(EINVAL, enable(vm, variant->setting, KVM_WFX_TRAP_NEVER, BIT_ULL(32)));
	wfx_set(vm, "locked=1");
	EXPECT_EQ(EPERM, enable(vm, variant->setting, KVM_WFX_TRAP_INHERIT, 508));

	EXPECT_STREQ("stock 508\nauto 509\ntrap 510\nnotrap 511", wfx_read(vm->dir, variant->file));
	EXPECT_STREQ("inherit", wfx_read(vm->dir, variant->other_file));
}
