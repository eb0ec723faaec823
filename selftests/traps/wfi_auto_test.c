// SPDX-License-Identifier: GPL-2.0
/* Each switch of wfi_trap=auto, with its reason. */
#include "../lib/harness.h"

#define SHORT_IDLE_US		500
#define LONG_IDLE_US		50000
#define NEIGHBOUR_SLEEP_US	200
/* Far above a short idle, so that a late wake-up does not make it a long one. */
#define POLL_NS			10000000
#define POLLING			"halt_poll_ns=" __stringify(POLL_NS)

WFX_SUITE(wfi_auto);

static struct wfx_vm *run(struct wfx_vm *vm, u64 idle_us)
{
	vm->vcpu[0].guest->period_us = idle_us;
	wfx_trace_start("kvm_wfx_trap");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_idle, WFX_MASKED);
	return vm;
}

static struct wfx_vm *start(const char *policy, u64 idle_us)
{
	struct wfx_vm *vm = wfx_vm_create(1, wfx_format("wfi_trap=%s " POLLING, policy));

	return run(vm, idle_us);
}

/* Whether most WFIs exit. An untrapped vCPU still traps one now and then, as a probe. */
static bool mostly_traps(struct wfx_vcpu *vcpu, u64 loops)
{
	u64 before = READ_ONCE(vcpu->guest->loops);
	u64 exits = wfx_vcpu_stat_over(vcpu, "wfi_exit_stat", loops);

	return 2 * exits > READ_ONCE(vcpu->guest->loops) - before;
}

static bool in_state(struct wfx_vm *vm, bool trap, const char *reason)
{
	const char *state = wfx_format("%s %s 0", trap ? "trap" : "notrap", reason);

	return !strcmp(state, wfx_read(vm->dir, "wfi_state"));
}

/* The state file, real exits, the tracepoint and the counter must all tell of the switch. */
static void await_switch(struct wfx_vm *vm, bool trap, const char *reason)
{
	u64 loops = vm->vcpu[0].guest->period_us == LONG_IDLE_US ? 5 : 40;

	if (!trap && strstr(wfx_read("/proc/sys/kernel", "version"), "PREEMPT_RT"))
		wfx_skip("under PREEMPT_RT, softirq threads share every CPU that ticks");

	/* The next switch must begin from this state, or the new trace could miss it. */
	do {
		WFX_AWAIT(in_state(vm, trap, reason) && mostly_traps(vm->vcpu, loops) == trap);
		WFX_AWAIT(wfx_trace_find(wfx_format("* vcpu=0 insn=wfi trap=%d reason=%s",
						    trap, reason)));
		wfx_trace_start("kvm_wfx_trap");
	} while (!in_state(vm, trap, reason));

	TEST_ASSERT(wfx_stat(vm, wfx_format("auto_%s", reason)), "auto_%s is 0", reason);
}

static void await_metered(struct wfx_vm *vm)
{
	WFX_AWAIT(in_state(vm, true, "metered") && mostly_traps(vm->vcpu, 40));
}

WFX_TEST(wfi_auto, follows_the_length_of_idles)
{
	struct wfx_vm *vm = start("auto", SHORT_IDLE_US);

	await_switch(vm, false, "short_idle");
	WRITE_ONCE(vm->vcpu[0].guest->period_us, LONG_IDLE_US);
	await_switch(vm, true, "long_idle");
	WRITE_ONCE(vm->vcpu[0].guest->period_us, SHORT_IDLE_US);
	await_switch(vm, false, "short_idle");
}

WFX_TEST(wfi_auto, follows_a_neighbour)
{
	struct wfx_vm *vm = start("auto", SHORT_IDLE_US);
	struct wfx_neighbour *neighbour;

	await_switch(vm, false, "short_idle");
	neighbour = wfx_neighbour_start(NEIGHBOUR_SLEEP_US);
	await_switch(vm, true, "shared");

	/* It does not flap under a steady load. */
	wfx_vm_await_loops(vm, 300);
	EXPECT_EQ(0, wfx_trace_count("* insn=wfi trap=0 *"));

	wfx_neighbour_stop(neighbour);
	await_switch(vm, false, "short_idle");
}

/* The quota is on a group above the vCPU's own, and is too large ever to run out. */
WFX_TEST(wfi_auto, spends_no_quota_on_idling)
{
	const char *group = wfx_cgroup_enter();
	struct wfx_vm *vm = start("auto", SHORT_IDLE_US);

	wfx_need_part("handover");
	wfx_cgroup_isolate(vm->vcpu[0].tid);
	await_switch(vm, false, "short_idle");
	wfx_write(group, "cpu.max", "400000 100000");
	await_metered(vm);
	wfx_write(group, "cpu.max", "max");
	await_switch(vm, false, "short_idle");
}

/* A kernel without handover cannot see the quota, and has to assume one. */
WFX_TEST(wfi_auto, starts_metered_under_a_quota)
{
	wfx_write(wfx_cgroup_enter(), "cpu.max", "400000 100000");
	await_metered(start("auto", SHORT_IDLE_US));
}

/* It would keep the CPU from every ordinary task, and nothing would tell it of them. */
WFX_TEST(wfi_auto, real_time_vcpu_sleeps)
{
	struct wfx_vm *vm = start("auto", SHORT_IDLE_US);

	await_switch(vm, false, "short_idle");
	wfx_thread_make_fifo(vm->vcpu[0].thread);
	await_metered(vm);
}

static bool stays_halted(struct wfx_vcpu *vcpu)
{
	u64 exits = wfx_vcpu_stat(vcpu, "exits");

	usleep(LONG_IDLE_US);
	return wfx_vcpu_stat(vcpu, "blocking") && wfx_vcpu_stat(vcpu, "exits") == exits;
}

WFX_TEST(wfi_auto, lets_the_host_sleep_when_the_guest_does)
{
	struct wfx_vm *vm = start("auto", SHORT_IDLE_US);

	await_switch(vm, false, "short_idle");
	WRITE_ONCE(vm->vcpu[0].guest->period_us, 0);
	WFX_AWAIT(stays_halted(vm->vcpu));
}

WFX_TEST(wfi_auto, long_idles_stay_trapped)
{
	struct wfx_vm *vm = start("auto", LONG_IDLE_US);

	EXPECT_TRUE(mostly_traps(vm->vcpu, 20));
	EXPECT_EQ(0, wfx_trace_count("* insn=wfi trap=0 *"));
}

static void run_waker(struct wfx_guest *guest)
{
	wfx_irq_require();
	for (;; wfx_guest_delay(SHORT_IDLE_US))
		wfx_irq_send_sgi(guest->peer);
}

/* An SGI reaches a vCPU that polls in the host sooner than one that has to exit for it. */
WFX_TEST(wfi_auto, idles_that_a_sibling_ends_stay_trapped)
{
	struct wfx_vm *vm = wfx_vm_create(2, "wfi_trap=auto " POLLING);

	wfx_trace_start("kvm_wfx_trap");
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_idle, WFX_MASKED);
	wfx_vcpu_start(vm, 1, WFX_TEST_CPU, run_waker, WFX_MASKED);
	EXPECT_TRUE(mostly_traps(vm->vcpu, 2000));
	EXPECT_EQ(0, wfx_trace_count("* vcpu=0 insn=wfi trap=0 *"));
}

/* KVM's own limit is 500 us. */
WFX_TEST(wfi_auto, follows_halt_polling)
{
	struct wfx_vm *vm = run(wfx_vm_create(1, "wfi_trap=auto"), 1000);

	wfx_vm_await_loops(vm, 100);
	EXPECT_TRUE(mostly_traps(vm->vcpu, 100));

	wfx_set(vm, POLLING);
	await_switch(vm, false, "short_idle");
	wfx_set(vm, "halt_poll_ns=0");
	await_switch(vm, true, "long_idle");

	vm_enable_cap(vm->kvm, KVM_CAP_HALT_POLL, POLL_NS);
	wfx_set(vm, "halt_poll_ns=stock");
	await_switch(vm, false, "short_idle");
}

WFX_TEST(wfi_auto, explicit_policy_never_switches)
{
	struct wfx_vm *vm = start("trap", SHORT_IDLE_US);

	wfx_vm_await_loops(vm, 300);
	EXPECT_TRUE(mostly_traps(vm->vcpu, 40));
	EXPECT_EQ(0, wfx_stat(vm, "auto_short_idle"));
}
