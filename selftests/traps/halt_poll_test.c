// SPDX-License-Identifier: GPL-2.0
/* halt_poll_ns overrides a VM's halt polling, and gives the VMM's value back. */
#include "../lib/harness.h"

#define LONG_POLL_NS	10000000
#define LOOPS		20

WFX_SUITE(halt_poll);

static struct wfx_vm *start(u64 vmm_poll_ns)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfi_trap=trap");

	vm_enable_cap(vm->kvm, KVM_CAP_HALT_POLL, vmm_poll_ns);
	vm->vcpu[0].guest->period_us = 1000;
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_idle, WFX_MASKED);
	return vm;
}

static u64 polls(struct wfx_vm *vm)
{
	return wfx_vcpu_stat_over(vm->vcpu, "halt_attempted_poll", LOOPS);
}

WFX_TEST(halt_poll, turns_polling_on)
{
	struct wfx_vm *vm = start(0);

	EXPECT_EQ(0, polls(vm));
	wfx_set(vm, "halt_poll_ns=" __stringify(LONG_POLL_NS));
	WFX_AWAIT(polls(vm));
	wfx_set(vm, "halt_poll_ns=stock");
	EXPECT_EQ(0, polls(vm));
}

WFX_TEST(halt_poll, turns_polling_off)
{
	struct wfx_vm *vm = start(LONG_POLL_NS);

	WFX_AWAIT(polls(vm));
	wfx_set(vm, "halt_poll_ns=0");
	EXPECT_EQ(0, polls(vm));
	wfx_set(vm, "halt_poll_ns=stock");
	WFX_AWAIT(polls(vm));
}

WFX_TEST(halt_poll, outranks_and_remembers_a_later_vmm_value)
{
	struct wfx_vm *vm = start(0);

	wfx_set(vm, "halt_poll_ns=0");
	vm_enable_cap(vm->kvm, KVM_CAP_HALT_POLL, LONG_POLL_NS);
	EXPECT_EQ(0, polls(vm));
	wfx_set(vm, "halt_poll_ns=stock");
	WFX_AWAIT(polls(vm));
}

WFX_TEST(halt_poll, ends_with_the_module)
{
	struct wfx_vm *vm = start(LONG_POLL_NS);

	wfx_set(vm, "halt_poll_ns=0");
	EXPECT_EQ(0, polls(vm));
	wfx_module_unload();
	WFX_AWAIT(polls(vm));
}
