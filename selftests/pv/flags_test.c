// SPDX-License-Identifier: GPL-2.0
/* pv=preempted and pv=idle: when the host sets each flag, and that none outlives its use. */
#include "../lib/harness.h"

#define PREEMPTED	KVM_WFX_FLAG_PREEMPTED
#define MAY_POLL	KVM_WFX_FLAG_MAY_POLL

/* The neighbour's rounds in several turns on the CPU. */
#define ROUNDS		1000
#define IDLES		20

WFX_SUITE(flags);

/* Uses the features in @value, and starts afresh without any once @word is set. */
static void run_user(struct wfx_guest *guest)
{
	struct kvm_wfx_shared *shared = wfx_pv_register(guest->value, NULL);

	for (;; wfx_count(&guest->loops)) {
		GUEST_ASSERT(!(READ_ONCE(shared->flags) & PREEMPTED));
		if (READ_ONCE(guest->word)) {
			wfx_pv_reset();
			WRITE_ONCE(guest->word, 0);
		}
		if (guest->period_us)
			wfx_guest_sleep(guest, guest->period_us);
	}
}

static struct wfx_vm *create(const char *settings, u32 uses)
{
	struct wfx_vm *vm = wfx_vm_create(1, settings);

	wfx_need_part("hints");
	wfx_pv_setup(vm);
	vm->vcpu->guest->value = uses;
	return vm;
}

static struct wfx_vm *run(struct wfx_vm *vm)
{
	wfx_vm_start(vm, WFX_GUEST_CPU, run_user, WFX_MASKED);
	wfx_vm_await_loops(vm, 1);
	return vm;
}

static u32 flags(struct wfx_vm *vm)
{
	return READ_ONCE(wfx_pv_shared(vm, 0)->flags);
}

/* All the flags that are seen while the vCPU and @hog take turns. */
static u32 flags_beside(struct wfx_vm *vm, struct wfx_neighbour *hog)
{
	u64 goal = READ_ONCE(hog->rounds) + ROUNDS;
	u32 seen = 0;

	WFX_AWAIT((seen |= flags(vm), READ_ONCE(hog->rounds) >= goal));
	return seen;
}

static struct wfx_vm *start_preempted(struct wfx_neighbour **hog)
{
	struct wfx_vm *vm = run(create("pv=preempted", KVM_WFX_PV_PREEMPTED));

	*hog = wfx_hog_start();
	WFX_AWAIT(flags(vm) == PREEMPTED);
	return vm;
}

/* The guest asserts that it never sees its own flag. */
WFX_TEST(flags, preempted_only_while_off_the_cpu)
{
	struct wfx_neighbour *hog;
	struct wfx_vm *vm = start_preempted(&hog);

	wfx_trace_start("kvm_wfx_flags");
	WFX_AWAIT(wfx_trace_count("kvm_wfx_flags: vcpu=0 preempted=0 may_poll=0") >= 10);
	EXPECT_LE(9, wfx_stat(vm, "pv_preempted"));
	wfx_vm_await_loops(vm, 1);
}

static void run_long_idle(struct wfx_guest *guest)
{
	wfx_pv_register(KVM_WFX_PV_PREEMPTED, NULL);
	wfx_run_idle(guest);
}

/* Its timer is off, and it polls in the host for long enough to be preempted there. */
WFX_TEST(flags, not_preempted_while_asleep)
{
	struct wfx_vm *vm = create("pv=preempted wfi_trap=trap halt_poll_ns=10000000", 0);

	wfx_vm_start(vm, WFX_GUEST_CPU, run_long_idle, WFX_MASKED);
	wfx_thread_make_fifo(wfx_neighbour_start(300)->thread);

	while (wfx_stat(vm, "pv_preempted") < IDLES) {
		wfx_irq_raise_spi(vm->kvm);
		WFX_AWAIT(wfx_vcpu_stat(vm->vcpu, "blocking") && !flags(vm));
	}
}

WFX_TEST(flags, need_both_offer_and_use)
{
	struct wfx_vm *unused = run(create("pv=" WFX_PV_ALL, KVM_WFX_PV_DEFER));
	struct wfx_vm *unoffered = run(create("pv=defer", KVM_WFX_PV_PREEMPTED | KVM_WFX_PV_IDLE));
	struct wfx_neighbour *hog = wfx_hog_start();

	EXPECT_EQ(0, flags_beside(unused, hog));
	EXPECT_EQ(0, flags_beside(unoffered, hog));

	wfx_set(unoffered, "pv=preempted");
	WFX_AWAIT(flags(unoffered) == PREEMPTED);
}

WFX_TEST(flags, end_with_the_offer)
{
	struct wfx_neighbour *hog;
	struct wfx_vm *vm = start_preempted(&hog);

	wfx_set(vm, "pv=none");
	wfx_vm_await_loops(vm, 2);
	EXPECT_EQ(0, flags_beside(vm, hog));

	wfx_set(vm, "pv=preempted");
	WFX_AWAIT(flags(vm) == PREEMPTED);
	wfx_module_unload();
	wfx_vm_await_loops(vm, 2);
	EXPECT_EQ(0, flags_beside(vm, hog));
}

/* As when the guest boots another kernel. */
WFX_TEST(flags, end_when_stolen_time_is_set_up_again)
{
	struct wfx_neighbour *hog;
	struct wfx_vm *vm = start_preempted(&hog);

	WRITE_ONCE(vm->vcpu->guest->word, 1);
	WFX_AWAIT(!READ_ONCE(vm->vcpu->guest->word));
	EXPECT_EQ(0, flags_beside(vm, hog));
}

WFX_TEST(flags, survive_a_change_of_memslots)
{
	struct wfx_neighbour *hog;
	struct wfx_vm *vm = start_preempted(&hog);

	for (int i = 1; i <= 4; i++) {
		u64 before;

		vm_mem_region_set_flags(vm->kvm, WFX_PV_SLOT, i % 2 ? KVM_MEM_LOG_DIRTY_PAGES : 0);
		before = wfx_stat(vm, "pv_preempted");
		WFX_AWAIT(wfx_stat(vm, "pv_preempted") > before + 2);
	}
}

WFX_TEST(flags, are_clear_and_logged_for_migration)
{
	struct wfx_vm *vm = create("pv=idle", KVM_WFX_PV_IDLE);
	unsigned long dirty = 0;

	vm_mem_region_set_flags(vm->kvm, WFX_PV_SLOT, KVM_MEM_LOG_DIRTY_PAGES);
	run(vm);
	WFX_AWAIT((kvm_vm_get_dirty_log(vm->kvm, WFX_PV_SLOT, &dirty), flags(vm) == MAY_POLL));

	wfx_vm_stop(vm);
	EXPECT_EQ(0, flags(vm));
	kvm_vm_get_dirty_log(vm->kvm, WFX_PV_SLOT, &dirty);
	EXPECT_EQ(1, dirty);
}

WFX_TEST(flags, no_polling_on_a_quota)
{
	const char *group = wfx_cgroup_enter();
	struct wfx_vm *vm = run(create("pv=idle", KVM_WFX_PV_IDLE));

	WFX_AWAIT(flags(vm) == MAY_POLL);
	wfx_write(group, "cpu.max", "400000 100000");
	WFX_AWAIT(!flags(vm));
	wfx_trace_start("kvm_wfx_flags kvm_entry");
	WFX_AWAIT(wfx_trace_count("kvm_entry: *") >= IDLES);
	EXPECT_EQ(0, wfx_trace_count("* may_poll=1"));
	EXPECT_EQ(0, flags(vm));
}

/* After a migration, the guest's words are there and it makes no call. */
WFX_TEST(flags, resume_from_memory_alone)
{
	struct wfx_vm *vm = create("pv=idle", 0);

	wfx_pv_shared(vm, 0)->uses = KVM_WFX_USES_MAGIC << 16 | KVM_WFX_PV_IDLE;
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_busy, WFX_MASKED);
	WFX_AWAIT(flags(vm) == MAY_POLL);
}

WFX_TEST(flags, no_polling_on_a_wanted_cpu)
{
	struct wfx_vm *vm = run(create("pv=idle", KVM_WFX_PV_IDLE));
	struct wfx_neighbour *neighbour;

	WFX_AWAIT(flags(vm) == MAY_POLL);
	neighbour = wfx_neighbour_start(500);
	WFX_AWAIT(!flags(vm));
	wfx_neighbour_stop(neighbour);
	WFX_AWAIT(flags(vm) == MAY_POLL);

	wfx_module_unload();
	wfx_vm_await_loops(vm, 2);
	EXPECT_EQ(0, flags(vm));
}

WFX_TEST(flags, host_polls_for_a_guest_that_may_not)
{
	struct wfx_vm *vm;

	wfx_write(wfx_cgroup_enter(), "cpu.max", "400000 100000");
	vm = create("pv=idle wfi_trap=trap halt_poll_ns=10000000", KVM_WFX_PV_IDLE);
	vm->vcpu->guest->period_us = 1000;
	run(vm);
	EXPECT_LT(0, wfx_vcpu_stat_over(vm->vcpu, "halt_attempted_poll", IDLES));
}

WFX_TEST(flags, host_does_not_poll_as_well)
{
	struct wfx_vm *vm = create("pv=idle wfi_trap=trap halt_poll_ns=10000000", KVM_WFX_PV_IDLE);

	vm->vcpu->guest->period_us = 1000;
	run(vm);
	/* A passing task clears the flag for one idle. */
	EXPECT_GT(IDLES / 2, wfx_vcpu_stat_over(vm->vcpu, "halt_attempted_poll", IDLES));
	wfx_set(vm, "pv=none");
	WFX_AWAIT(wfx_vcpu_stat_over(vm->vcpu, "halt_attempted_poll", IDLES));
}
