// SPDX-License-Identifier: GPL-2.0
/* wfe_trap and wfi_trap: stock, trap and notrap do what they say, at once and for one VM. */
#include <linux/kvm_wfx.h>

#include "../lib/harness.h"

#define LOOPS		20
#define IDLE_US		2000

WFX_SUITE(trap);

FIXTURE_VARIANT(trap) {
	const char *knob;
	const char *state;
	const char *exits;
	wfx_program_t *program;
	bool stock_traps_alone;
};

FIXTURE_VARIANT_ADD(trap, wfe) { "wfe_trap", "wfe_state", "wfe_exit_stat", wfx_run_waiter, false };
FIXTURE_VARIANT_ADD(trap, wfi) { "wfi_trap", "wfi_state", "wfi_exit_stat", wfx_run_idle, true };

static struct wfx_vm *start(const FIXTURE_VARIANT(trap) * insn, const char *policy)
{
	struct wfx_vm *vm = wfx_vm_create(1, wfx_format("%s=%s", insn->knob, policy));

	vm->vcpu[0].guest->period_us = IDLE_US;
	wfx_vm_start(vm, WFX_GUEST_CPU, insn->program, WFX_MASKED);
	return vm;
}

static u64 exits(const FIXTURE_VARIANT(trap) * insn, struct wfx_vm *vm)
{
	return wfx_vcpu_stat_over(vm->vcpu, insn->exits, LOOPS);
}

/* A CPU need not trap a WFx that would not have waited, so not every round is an exit. */
static bool traps(const FIXTURE_VARIANT(trap) * insn, struct wfx_vm *vm)
{
	return exits(insn, vm) >= LOOPS / 2;
}

/* Mainline decides when it loads the vCPU, from the run queue at that instant. */
static bool stock_is(const FIXTURE_VARIANT(trap) * insn, struct wfx_vm *vm, bool trap)
{
	const char *boot = wfx_boot_policy(insn->knob);

	if (boot)
		trap = !strcmp(boot, "trap");
	wfx_vcpu_interrupt(vm->vcpu);
	return trap ? traps(insn, vm) : !exits(insn, vm);
}

WFX_TEST(trap, trap_even_when_alone)
{
	struct wfx_vm *vm = start(variant, "trap");

	EXPECT_TRUE(traps(variant, vm));
	wfx_vcpu_interrupt(vm->vcpu);
	EXPECT_TRUE(traps(variant, vm));
	EXPECT_STREQ("trap forced 0", wfx_read(vm->dir, variant->state));
}

WFX_TEST(trap, notrap_even_when_shared)
{
	struct wfx_vm *vm = start(variant, "notrap");

	wfx_hog_start();
	wfx_vcpu_interrupt(vm->vcpu);
	wfx_vm_await_loops(vm, LOOPS);
	EXPECT_EQ(0, wfx_vcpu_stat(vm->vcpu, variant->exits));
	EXPECT_STREQ("notrap forced 0", wfx_read(vm->dir, variant->state));
}

WFX_TEST(trap, stock_is_mainline)
{
	struct wfx_vm *vm = start(variant, "stock");

	WFX_AWAIT(stock_is(variant, vm, variant->stock_traps_alone));
	wfx_hog_start();
	WFX_AWAIT(stock_is(variant, vm, true));
	EXPECT_NE(NULL, strstr(wfx_read(vm->dir, variant->state), "trap stock 0"));
}

WFX_TEST(trap, switches_while_running)
{
	struct wfx_vm *vm = start(variant, "notrap");

	wfx_trace_start("kvm_wfx_trap");
	EXPECT_EQ(0, exits(variant, vm));
	wfx_write(vm->dir, variant->knob, "trap");
	EXPECT_TRUE(traps(variant, vm));
	wfx_write(vm->dir, variant->knob, "notrap");
	EXPECT_EQ(0, exits(variant, vm));

	for (int trap = 0; trap < 2; trap++) {
		const char *event = wfx_format("* insn=%.3s trap=%d *", variant->knob, trap);

		EXPECT_EQ(1, wfx_trace_count(event));
	}
}

WFX_TEST(trap, two_vms_differ)
{
	struct wfx_vm *trapped = start(variant, "trap");
	struct wfx_vm *untrapped = start(variant, "notrap");

	EXPECT_TRUE(traps(variant, trapped));
	EXPECT_EQ(0, exits(variant, untrapped));

	wfx_write(trapped->dir, variant->knob, "notrap");
	wfx_write(untrapped->dir, variant->knob, "trap");
	EXPECT_EQ(0, exits(variant, trapped));
	EXPECT_TRUE(traps(variant, untrapped));
}

WFX_SUITE(change);

#define BURST	8
#define FLIPS	20

/* Between bursts the guest never exits by itself, so only a kick can bring it a new policy. */
static void run_bursts(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		while (READ_ONCE(guest->rounds) == guest->loops)
			;
		for (int i = 0; i < BURST; i++)
			wfx_bare_wfe(NULL, 0);
	}
}

static u64 exits_of_burst(struct wfx_vcpu *vcpu)
{
	static u64 seen;
	u64 before = seen;

	wfx_count(&vcpu->guest->rounds);
	WFX_AWAIT(READ_ONCE(vcpu->guest->loops) == vcpu->guest->rounds);
	seen = wfx_vcpu_stat(vcpu, "wfe_exit_stat");
	return seen - before;
}

WFX_TEST(change, in_force_when_write_returns)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfe_trap=notrap");

	wfx_vm_start(vm, WFX_GUEST_CPU, run_bursts, WFX_MASKED);
	for (int i = 0; i < FLIPS; i++) {
		wfx_set(vm, "wfe_trap=trap");
		ASSERT_LT(BURST / 2, exits_of_burst(vm->vcpu));
		wfx_set(vm, "wfe_trap=notrap");
		ASSERT_EQ(0, exits_of_burst(vm->vcpu));
	}
}

WFX_TEST(change, in_force_when_ioctl_returns)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfe_trap=notrap");

	wfx_vm_start(vm, WFX_GUEST_CPU, run_bursts, WFX_MASKED);
	for (int i = 0; i < FLIPS; i++) {
		ASSERT_EQ(0, wfx_enable_cap(vm, KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_ALWAYS));
		ASSERT_LT(BURST / 2, exits_of_burst(vm->vcpu));
		ASSERT_EQ(0, wfx_enable_cap(vm, KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_NEVER));
		ASSERT_EQ(0, exits_of_burst(vm->vcpu));
	}
}

WFX_TEST(change, halted_vcpu_stays_halted)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfi_trap=trap");
	struct wfx_vcpu *vcpu = wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_idle, WFX_MASKED);
	u64 loops, exits;

	WFX_AWAIT(wfx_vcpu_stat(vcpu, "blocking"));
	loops = READ_ONCE(vcpu->guest->loops);
	exits = wfx_vcpu_stat(vcpu, "exits");

	for (const struct wfx_knob *knob = wfx_knobs; knob->name; knob++) {
		wfx_write(vm->dir, knob->name, knob->other);
		usleep(WFX_POLL_US);
	}
	EXPECT_EQ(1, wfx_vcpu_stat(vcpu, "blocking"));
	EXPECT_EQ(loops, READ_ONCE(vcpu->guest->loops));
	EXPECT_EQ(exits, wfx_vcpu_stat(vcpu, "exits"));

	/* An interrupt does wake it, and it then runs under the wfi_trap=notrap written above. */
	exits = wfx_stat(vm, "wfi_exits");
	WRITE_ONCE(vcpu->guest->period_us, IDLE_US);
	wfx_irq_raise_spi(vm->kvm);
	wfx_vm_await_loops(vm, LOOPS);
	EXPECT_EQ(exits, wfx_stat(vm, "wfi_exits"));
}
