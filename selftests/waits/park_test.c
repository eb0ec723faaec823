// SPDX-License-Identifier: GPL-2.0
/* When a waiter is parked, what wakes it, and what the guest learns of it. */
#include <linux/arm-smccc.h>

#include "../lib/harness.h"

#define PARK_NS		10000000
#define PARKS		20
#define STEAL_GPA	0x30000000UL
#define STEAL_SLOT	10

WFX_SUITE(park);

static struct wfx_vm *create(int nr_vcpus)
{
	return wfx_vm_create(nr_vcpus, "wfe_trap=trap yield=waiter park_ns=" __stringify(PARK_NS));
}

/* vCPU 0 waits for its word on a CPU that a host thread wants. */
static struct wfx_vcpu *start_waiter(struct wfx_vm *vm, wfx_program_t *program, enum wfx_mode mode)
{
	struct wfx_vcpu *vcpu = wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, program, mode);

	wfx_hog_start();
	wfx_trace_start("kvm_wfx_park");
	return vcpu;
}

static u64 parks(struct wfx_vm *vm)
{
	return wfx_stat(vm, "park_woken") + wfx_stat(vm, "park_timeout");
}

static unsigned int ended_by(const char *cause)
{
	return wfx_trace_count(wfx_format("kvm_wfx_park: vcpu=0 * end=%s", cause));
}

WFX_TEST(park, ends_at_its_bound)
{
	struct wfx_vm *vm = create(1);
	int early = 0;

	start_waiter(vm, wfx_run_waiter, WFX_UNMASKED);
	WFX_AWAIT(ended_by("timeout") >= PARKS);

	for (const struct wfx_event *park = wfx_trace_stop(); park; park = park->next) {
		ASSERT_GE(PARK_NS, wfx_event_field(park, "limit_ns"));
		early += !wfx_event_is(park, "* end=timeout");
	}
	/* A preemption on its threshold ends a park too. */
	EXPECT_GT(PARKS / 4, early);
	EXPECT_LE(PARKS, wfx_stat(vm, "park_timeout"));
	EXPECT_LT(0, wfx_stat(vm, "parked_ns"));
	wfx_vm_await_loops(vm, 1);
}

static void expect_parks_to_stop(struct __test_metadata *_metadata, struct wfx_vm *vm)
{
	u64 before;

	wfx_vm_await_loops(vm, 2);
	before = parks(vm);
	wfx_vm_await_loops(vm, PARKS);
	EXPECT_EQ(before, parks(vm));
}

WFX_TEST(park, needs_park_ns_and_yield_waiter)
{
	struct wfx_vm *vm = create(1);

	start_waiter(vm, wfx_run_waiter, WFX_MASKED);
	WFX_AWAIT(parks(vm));
	wfx_set(vm, "park_ns=0");
	expect_parks_to_stop(_metadata, vm);
	wfx_set(vm, "yield=ipi park_ns=" __stringify(PARK_NS));
	expect_parks_to_stop(_metadata, vm);
}

WFX_TEST(park, never_for_a_fallback)
{
	struct wfx_vm *vm = create(1);
	struct wfx_vcpu *vcpu = start_waiter(vm, wfx_run_sequence, WFX_MASKED);

	WFX_AWAIT(parks(vm));
	WRITE_ONCE(vcpu->guest->sequence, wfx_bare_wfe);
	expect_parks_to_stop(_metadata, vm);
}

WFX_TEST(park, not_when_alone)
{
	struct wfx_vm *vm = create(1);

	/* The host's own threads visit the CPU now and then. */
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_restless, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "wait_recognised") >= 1000);
	EXPECT_GT(wfx_stat(vm, "wait_recognised") / 10, parks(vm));
}

/* Exits every millisecond, and first adds @value to the peer's word. */
static void run_unlocker(struct wfx_guest *guest)
{
	u64 *word = &wfx_guest_of(guest->peer)->word;

	for (;; wfx_count(&guest->loops)) {
		WRITE_ONCE(*word, *word + READ_ONCE(guest->value));
		wfx_guest_exit();
		wfx_guest_delay(1000);
	}
}

WFX_TEST(park, wakes_on_a_store)
{
	struct wfx_vm *vm = create(2);
	struct wfx_vcpu *sibling = wfx_vcpu_start(vm, 1, WFX_TEST_CPU, run_unlocker, WFX_UNMASKED);

	start_waiter(vm, wfx_run_waiter, WFX_MASKED);
	WFX_AWAIT(ended_by("timeout") >= PARKS);
	EXPECT_EQ(0, ended_by("sibling"));

	WRITE_ONCE(sibling->guest->value, 1);
	WFX_AWAIT(ended_by("sibling") >= PARKS);
	EXPECT_LE(PARKS, wfx_stat(vm, "park_woken"));
}

static unsigned int ended_after_spi(struct wfx_vm *vm, const char *cause)
{
	wfx_irq_raise_spi(vm->kvm);
	return ended_by(cause);
}

WFX_TEST(park, wakes_on_an_interrupt)
{
	struct wfx_vm *vm = create(1);
	struct wfx_vcpu *vcpu = start_waiter(vm, wfx_run_waiter, WFX_UNMASKED);

	WFX_AWAIT(ended_after_spi(vm, "interrupt") >= PARKS);
	EXPECT_LT(0, READ_ONCE(vcpu->guest->spis));
	EXPECT_LE(PARKS, wfx_stat(vm, "park_woken"));
}

WFX_TEST(park, sleeps_through_a_masked_interrupt)
{
	struct wfx_vm *vm = create(1);

	start_waiter(vm, wfx_run_waiter, WFX_MASKED);
	WFX_AWAIT(ended_after_spi(vm, "timeout") >= PARKS);
	EXPECT_EQ(0, ended_by("interrupt"));
}

static unsigned int ended_after_signal(struct wfx_vcpu *vcpu)
{
	wfx_vcpu_interrupt(vcpu);
	return ended_by("signal");
}

WFX_TEST(park, wakes_on_a_signal)
{
	struct wfx_vm *vm = create(1);
	struct wfx_vcpu *vcpu = start_waiter(vm, wfx_run_waiter, WFX_MASKED);

	WFX_AWAIT(ended_after_signal(vcpu) >= PARKS / 4);
	EXPECT_LE(PARKS / 4, wfx_stat(vm, "park_woken"));
}

/* Asks for stolen time, and waits for @rounds before it begins to wait for its word. */
static void run_with_stolen_time(struct wfx_guest *guest)
{
	struct arm_smccc_res res;

	smccc_hvc(ARM_SMCCC_HV_PV_TIME_ST, 0, 0, 0, 0, 0, 0, 0, &res);
	GUEST_ASSERT_EQ(res.a0, STEAL_GPA);
	while (!READ_ONCE(guest->rounds))
		wfx_count(&guest->loops);
	wfx_run_waiter(guest);
}

/* All that mainline calls stolen: the thread's time in a run queue. */
static u64 run_delay(struct wfx_vcpu *vcpu)
{
	const char *schedstat = wfx_read(wfx_format("/proc/self/task/%d", vcpu->tid), "schedstat");

	return strtoull(strchr(schedstat, ' '), NULL, 10);
}

static u64 *offer_stolen_time(struct wfx_vm *vm)
{
	u64 gpa = STEAL_GPA;

	vm_userspace_mem_region_add(vm->kvm, VM_MEM_SRC_ANONYMOUS, gpa, STEAL_SLOT,
				    vm_calc_num_guest_pages(vm->kvm->mode, 1), 0);
	vcpu_device_attr_set(vm->vcpu->kvm, KVM_ARM_VCPU_PVTIME_CTRL, KVM_ARM_VCPU_PVTIME_IPA,
			     &gpa);
	return addr_gpa2hva(vm->kvm, gpa + sizeof(u64));
}

WFX_TEST(park, counts_as_stolen_time)
{
	struct wfx_vm *vm = create(1);
	u64 *stolen = offer_stolen_time(vm), delay_before, at_least, parked;
	struct wfx_vcpu *vcpu = vm->vcpu;

	start_waiter(vm, run_with_stolen_time, WFX_MASKED);
	wfx_vm_await_loops(vm, 1);
	delay_before = run_delay(vcpu);
	WRITE_ONCE(vcpu->guest->rounds, 1);
	WFX_AWAIT(wfx_stat(vm, "parked_ns") >= PARKS * PARK_NS);

	wfx_set(vm, "park_ns=0");
	wfx_vm_await_loops(vm, 2);
	parked = wfx_stat(vm, "parked_ns");
	at_least = run_delay(vcpu) - delay_before;
	wfx_vm_await_loops(vm, 2);

	EXPECT_LE(at_least + parked * 9 / 10, READ_ONCE(*stolen));
	EXPECT_GE(run_delay(vcpu) + parked * 11 / 10, READ_ONCE(*stolen));
}

/* With parks this short, the way into one and out of it is a good part of the thread's time. */
WFX_TEST(park, no_time_is_both_used_and_stolen)
{
	struct wfx_vm *vm = create(1);
	u64 *stolen = offer_stolen_time(vm), start = wfx_now(), used;

	wfx_set(vm, "park_ns=50000");
	vm->vcpu->guest->rounds = 1;
	start_waiter(vm, run_with_stolen_time, WFX_MASKED);
	WFX_AWAIT(parks(vm) >= 100 * PARKS);

	used = READ_ONCE(*stolen) + wfx_thread_cpu_time(vm->vcpu->thread);
	EXPECT_GE((wfx_now() - start) * 101 / 100, used);
}
