// SPDX-License-Identifier: GPL-2.0
/* KVM bounds what a faulty policy asks for, and needs none of its vCPU callbacks. */
#include "../lib/harness.h"

#define PARK_MAX_NS	(10 * NSEC_PER_MSEC)
#define DEFER_MAX_NS	NSEC_PER_MSEC

WFX_SUITE(bounds);

static bool load_wrong_policy(const char *fault)
{
	if (system("modprobe -D " WFX_WRONG_POLICY " 2>/dev/null | grep -q ^insmod"))
		wfx_skip(WFX_WRONG_POLICY ", which is built with KUnit, is not installed");

	wfx_module_unload();
	return !system(wfx_format("modprobe " WFX_WRONG_POLICY " %s 2>/dev/null", fault));
}

static struct wfx_vm *start(const char *fault, wfx_program_t *program)
{
	struct wfx_vm *vm = wfx_vm_unlisted(1);

	TEST_ASSERT(load_wrong_policy(fault), "Cannot load " WFX_WRONG_POLICY);
	wfx_vm_start(vm, WFX_GUEST_CPU, program, WFX_MASKED);
	return vm;
}

WFX_TEST(bounds, another_version_is_refused)
{
	EXPECT_FALSE(load_wrong_policy("fault=version"));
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
	wfx_need_part("deferral");
	if (strcmp(wfx_read("/sys/module/kvm_wfx/host", "preemption"), "lazy"))
		SKIP(return, "needs lazy preemption");

	wfx_trace_start("timer/hrtimer_start");
	start("fault=defer", wfx_run_busy);
	wfx_hog_start();
	WFX_AWAIT(deferral_end());
	EXPECT_GE(wfx_now() + DEFER_MAX_NS, deferral_end());
}
