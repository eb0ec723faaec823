// SPDX-License-Identifier: GPL-2.0
/* KVM bounds what a faulty policy asks for, and needs none of its vCPU callbacks. */
#include "../lib/harness.h"

#define PARK_MAX_NS	(10 * NSEC_PER_MSEC)
#define DEFER_MAX_NS	NSEC_PER_MSEC
#define ROUNDS		200

WFX_SUITE(bounds);

static struct wfx_vm *start(const char *fault, wfx_program_t *program)
{
	struct wfx_vm *vm = wfx_vm_unlisted(1);

	TEST_ASSERT(wfx_load_wrong_policy(fault), "Cannot load " WFX_WRONG_POLICY);
	wfx_vm_start(vm, WFX_GUEST_CPU, program, WFX_MASKED);
	return vm;
}

WFX_TEST(bounds, another_version_is_refused)
{
	EXPECT_FALSE(wfx_load_wrong_policy("fault=version"));
}

WFX_TEST(bounds, callbacks_are_optional)
{
	struct wfx_vm *vm = start("", wfx_run_waiter);

	wfx_hog_start();
	WFX_AWAIT(wfx_vcpu_stat_over(vm->vcpu, "wfe_exit_stat", 10));
	EXPECT_EQ(0, wfx_vcpu_stat(vm->vcpu, "wfx_yield_fail"));
	EXPECT_EQ(0, vm_check_cap(vm->kvm, KVM_CAP_ARM_WFX_POLICY));
	EXPECT_EQ(EINVAL, wfx_enable_cap(vm, KVM_WFX_SET_YIELD, KVM_WFX_YIELD_NONE));
}

WFX_TEST(bounds, park)
{
	const struct wfx_event *park;

	wfx_trace_start("kvm_wfx_park");
	start("fault=park", wfx_run_waiter);
	WFX_AWAIT(park = wfx_trace_find("*"));
	EXPECT_EQ(PARK_MAX_NS, wfx_event_field(park, "limit_ns"));
}

/* Otherwise only another task's arrival would end a spin. */
WFX_TEST(bounds, spin)
{
	wfx_vm_await_loops(start("fault=spin", wfx_run_waiter), 400);
}

WFX_TEST(bounds, rest)
{
	const char *parameters = "/sys/module/" WFX_WRONG_POLICY "/parameters";
	u64 entries;

	wfx_vm_await_loops(start("fault=rest", wfx_run_busy), 1);
	entries = wfx_read_number(parameters, "entries");
	WFX_AWAIT(wfx_read_number(parameters, "entries") >= entries + 3);
}

/* The policy's own exit is at the end of time, so any other of KVM's timers is a deferral's. */
static u64 deferral_end(void)
{
	for (const struct wfx_event *timer = wfx_trace_find("*"); timer; timer = timer->next) {
		if (wfx_event_is(timer, "* function=exit_timer_fn *") &&
		    wfx_event_field(timer, "expires") != INT64_MAX)
			return wfx_event_field(timer, "expires");
	}
	return 0;
}

WFX_TEST(bounds, deferral)
{
	wfx_need_deferral();
	wfx_trace_start("timer/hrtimer_start");
	start("fault=defer", wfx_run_busy);
	wfx_hog_start();
	WFX_AWAIT(deferral_end());
	EXPECT_GE(wfx_now() + DEFER_MAX_NS, deferral_end());
}

/* Each round writes two of the registers whose reads trap, and reads them back. */
static void run_register_user(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		write_sysreg(guest->loops, far_el1);
		write_sysreg((u32)~guest->loops, contextidr_el1);
		wfx_guest_exit();
		GUEST_ASSERT_EQ(read_sysreg(far_el1), guest->loops);
		GUEST_ASSERT_EQ(read_sysreg(contextidr_el1), (u32)~guest->loops);
	}
}

WFX_TEST(bounds, trapped_reads_are_right_and_end)
{
	struct wfx_vm *vm;

	wfx_need_part("stops");
	wfx_need_unprotected("trap reads");
	vm = start("fault=trap", run_register_user);
	EXPECT_LE(ROUNDS / 2, wfx_vcpu_stat_over(vm->vcpu, "wfx_entry_trapped", ROUNDS));
}

WFX_TEST(bounds, trapped_reads_end_with_the_policy)
{
	struct wfx_vm *vm;

	wfx_need_part("stops");
	wfx_need_unprotected("trap reads");
	vm = start("fault=trap", run_register_user);
	WFX_AWAIT(wfx_vcpu_stat(vm->vcpu, "wfx_entry_trapped"));
	ASSERT_EQ(0, system("rmmod " WFX_WRONG_POLICY));
	EXPECT_EQ(0, wfx_vcpu_stat_over(vm->vcpu, "wfx_entry_trapped", ROUNDS));
}
