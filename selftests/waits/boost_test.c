// SPDX-License-Identifier: GPL-2.0
/* Whom a waiter puts forward under each value of yield. All vCPUs share one CPU. */
#include "../lib/harness.h"

#define CALLS		10
#define EXITS		100
#define EXTRA_WAITS	3

WFX_SUITE(boost);

static struct wfx_vm *create(int nr_vcpus, const char *yield)
{
	return wfx_vm_create(nr_vcpus, wfx_format("wfe_trap=trap yield=%s", yield));
}

static u64 boosts(struct wfx_vm *vm)
{
	return wfx_stat(vm, "boost_word") + wfx_stat(vm, "boost_ipi") +
	       wfx_stat(vm, "boost_pending") + wfx_stat(vm, "boost_heuristic");
}

static unsigned int boosts_of(int target, const char *reason)
{
	return wfx_trace_count(wfx_format("* target=%d reason=%s done=1", target, reason));
}

static void await_exits(struct wfx_vm *vm)
{
	u64 goal = wfx_stat(vm, "wfe_exits") + EXITS;

	WFX_AWAIT(wfx_stat(vm, "wfe_exits") >= goal);
}

/* vCPU 0 waits in the kernel, while vCPU 1 is busy and has no interrupt. */
static struct wfx_vm *start_beside_busy(const char *yield, enum wfx_mode busy_mode)
{
	struct wfx_vm *vm = create(2, yield);

	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, busy_mode);
	/* It has booted in its kernel. */
	wfx_await_more(&vm->vcpu[1].guest->loops, 1);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	return vm;
}

WFX_TEST(boost, none_boosts_nobody)
{
	struct wfx_vm *vm = start_beside_busy("none", WFX_UNMASKED);

	await_exits(vm);
	wfx_vm_await_loops(vm, 1);
	EXPECT_EQ(0, boosts(vm));

	wfx_set(vm, "yield=pending");
	WFX_AWAIT(wfx_stat(vm, "boost_heuristic"));
}

WFX_TEST(boost, user_mode_alone_is_no_reason)
{
	struct wfx_vm *vm = start_beside_busy("pending", WFX_USER);

	await_exits(vm);
	EXPECT_EQ(0, boosts(vm));
}

/* KVM counts it as a pending interrupt that this differs from what the timer says. */
static bool exits_with_a_stale_timer_level(struct wfx_vm *vm, u64 goal)
{
	WRITE_ONCE(vm->vcpu[1].kvm->run->s.regs.device_irq_level, KVM_ARM_DEV_EL1_VTIMER);
	return wfx_stat(vm, "wfe_exits") >= goal;
}

static void ignore_irq(struct ex_regs *regs)
{
}

static bool boosted_for_a_pulse(struct wfx_vm *vm)
{
	u32 line = KVM_ARM_IRQ_TYPE_CPU << KVM_ARM_IRQ_TYPE_SHIFT | 1 << KVM_ARM_IRQ_VCPU_SHIFT;

	kvm_irq_line(vm->kvm, line, 1);
	usleep(WFX_POLL_US);
	kvm_irq_line(vm->kvm, line, 0);
	return wfx_stat(vm, "boost_pending");
}

/* Only a vCPU's own thread may sample its timers: they can be in a CPU's registers. */
WFX_TEST(boost, without_a_gic_only_the_lines_count)
{
	struct wfx_vm *vm;

	setenv("WFX_NO_GIC", "1", 1);
	vm = start_beside_busy("pending", WFX_USER);
	for (int i = 0; i < CALLS; i++) {
		u64 goal = wfx_stat(vm, "wfe_exits") + EXITS;

		WFX_AWAIT(exits_with_a_stale_timer_level(vm, goal));
	}
	EXPECT_EQ(0, wfx_stat(vm, "boost_pending"));

	vm_install_exception_handler(vm->kvm, VECTOR_IRQ_LOWER_64, ignore_irq);
	WFX_AWAIT(boosted_for_a_pulse(vm));
}

WFX_TEST(boost, fallback_uses_the_heuristic)
{
	struct wfx_vm *vm = create(2, "waiter");

	vm->vcpu[0].guest->sequence = wfx_bare_wfe;
	wfx_trace_start("kvm_wfx_boost");
	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_sequence, WFX_MASKED);
	WFX_AWAIT(wfx_trace_find("kvm_wfx_boost: vcpu=0 target=1 reason=heuristic done=1"));
}

WFX_TEST(boost, nobody_to_boost_counts_as_failure)
{
	struct wfx_vm *vm = create(2, "pending");

	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_idle, WFX_MASKED);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "yield_fail") >= EXITS);
}

/* vCPU 0 calls vCPU 2 again and again; vCPUs 1 and 2 are busy in user mode. */
static struct wfx_vm *start_calls(const char *yield, wfx_program_t *caller, const char *events)
{
	struct wfx_vm *vm = create(3, yield);

	vm->vcpu[0].guest->peer = 2;
	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_USER);
	wfx_vcpu_start(vm, 2, WFX_GUEST_CPU, wfx_run_busy, WFX_USER);
	wfx_trace_start(events);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, caller, WFX_UNMASKED);
	wfx_vm_await_loops(vm, CALLS);
	return vm;
}

WFX_TEST(boost, pending_reaches_user_mode)
{
	struct wfx_vm *vm = start_calls("stock", wfx_run_caller, "kvm_wfx_boost");

	EXPECT_EQ(0, wfx_stat(vm, "boost_pending"));
	EXPECT_EQ(0, boosts_of(2, "pending"));

	wfx_set(vm, "yield=pending");
	WFX_AWAIT(boosts_of(2, "pending") >= CALLS);
	EXPECT_LT(0, wfx_stat(vm, "boost_pending"));
	EXPECT_EQ(0, boosts_of(1, "*"));
	EXPECT_EQ(0, wfx_stat(vm, "boost_ipi"));
	EXPECT_EQ(0, wfx_stat(vm, "handback"));
}

WFX_SUITE(ipi);

FIXTURE_VARIANT(ipi) {
	const char *yield;
};

FIXTURE_VARIANT_ADD(ipi, ipi) { "ipi" };
FIXTURE_VARIANT_ADD(ipi, waiter) { "waiter" };

WFX_TEST(ipi, boosts_the_target)
{
	struct wfx_vm *vm = start_calls(variant->yield, wfx_run_caller, "kvm_wfx_boost");

	WFX_AWAIT(boosts_of(2, "ipi") >= CALLS);
	EXPECT_LT(0, wfx_stat(vm, "boost_ipi"));
	EXPECT_EQ(0, boosts_of(1, "ipi"));
}

WFX_TEST(ipi, hands_the_cpu_back)
{
	struct wfx_vm *vm;

	wfx_need_exits_under(WFX_BRISK_EXIT_US);
	vm = start_calls(variant->yield, wfx_run_caller, "kvm_wfx_boost");
	WFX_AWAIT(wfx_trace_count("kvm_wfx_boost: vcpu=2 target=0 reason=handback *") >= CALLS);
	EXPECT_LT(0, wfx_vcpu_stat(&vm->vcpu[2], "wfx_handback"));
	EXPECT_EQ(0, wfx_vcpu_stat(&vm->vcpu[1], "wfx_handback"));
}

static void run_call_then_other_waits(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		wfx_guest_call(guest);
		for (int i = 0; i < EXTRA_WAITS; i++)
			wfx_cmpwait32(&guest->word, 0);
	}
}

WFX_TEST(ipi, forgets_an_answered_sgi)
{
	u64 other_wfe = (u64)wfx_cmpwait32 + (wfx_sequence_length(wfx_cmpwait32) - 2) * sizeof(u32);
	unsigned int other_waits = 0;
	bool answered = false;

	start_calls(variant->yield, run_call_then_other_waits, "kvm_wfx_boost kvm_wfx_arm64");
	for (const struct wfx_event *event = wfx_trace_stop(); event; event = event->next) {
		if (wfx_event_is(event, "kvm_wfx_arm64: *")) {
			answered = strtoull(strrchr(event->text, ' '), NULL, 0) == other_wfe;
			other_waits += answered;
		} else if (wfx_event_is(event, "* reason=ipi *")) {
			ASSERT_FALSE(answered);
		}
	}
	EXPECT_LT(0, other_waits);
	EXPECT_LT(0, boosts_of(2, "ipi"));
}

/* Sends one SGI when @rounds says so, and waits at leisure. */
WFX_SUITE(word);

WFX_TEST(word, changed_is_boosted)
{
	struct wfx_vm *vm = create(3, "ipi");

	wfx_trace_start("kvm_wfx_boost");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_ring, WFX_MASKED);
	wfx_vm_await_loops(vm, CALLS);
	EXPECT_EQ(0, wfx_stat(vm, "boost_word"));

	wfx_trace_start("kvm_wfx_boost");
	wfx_set(vm, "yield=waiter");
	WFX_AWAIT(wfx_trace_count("kvm_wfx_boost: vcpu=0 target=1 reason=word *") >= CALLS);
	EXPECT_LT(0, wfx_stat(vm, "boost_word"));
}

static int vcpu_of(struct wfx_vm *vm, const struct wfx_event *event)
{
	int vcpu = 0;

	while (vm->vcpu[vcpu].tid != event->tid)
		vcpu++;
	return vcpu;
}

/* Whether the next thing that @vcpu does is to come back from a yield or a park. */
static bool is_off_cpu_in_wait(struct wfx_vcpu *vcpu, const struct wfx_event *event)
{
	while (event && event->tid != vcpu->tid)
		event = event->next;
	return event && (wfx_event_is(event, "kvm_wfx_boost: *") ||
			 wfx_event_is(event, "kvm_wfx_park: *"));
}

/*
 * Counts boosts of vCPUs that were inside a WFE exit of their own when the
 * booster trapped. One that is preempted between two waits is, to the host, no waiter. Nor is
 * one that has yet to publish its word, as preempt=full allows: its next event is kvm_wfx_wait.
 */
static unsigned int boosts_of_waiters(struct wfx_vm *vm)
{
	unsigned long in_wfe_exit = 0, waiters_seen_by[WFX_MAX_VCPUS] = {};
	unsigned int count = 0;

	wfx_trace_start("kvm_entry kvm_wfx_arm64 kvm_wfx_wait kvm_wfx_boost kvm_wfx_park");
	await_exits(vm);
	wfx_vm_await_loops(vm, EXITS / 4);

	for (const struct wfx_event *event = wfx_trace_stop(); event; event = event->next) {
		int vcpu = vcpu_of(vm, event);

		if (wfx_event_is(event, "kvm_entry: *")) {
			in_wfe_exit &= ~BIT(vcpu);
		} else if (wfx_event_is(event, "kvm_wfx_arm64: *")) {
			waiters_seen_by[vcpu] = in_wfe_exit;
			for (int i = 0; i < vm->nr_vcpus; i++) {
				if (!is_off_cpu_in_wait(&vm->vcpu[i], event))
					waiters_seen_by[vcpu] &= ~BIT(i);
			}
			in_wfe_exit |= BIT(vcpu);
		} else if (wfx_event_is(event, "kvm_wfx_boost: * target=[0-9] *")) {
			count += !!(waiters_seen_by[vcpu] & BIT(wfx_event_field(event, "target")));
		}
	}
	return count;
}

/*
 * The trace does not show a vCPU that the host preempts at the very start of its exit, before
 * it has read its word or chosen a target. That spoils a record now and then, but not three.
 */
static bool spares_waiters(struct wfx_vm *vm)
{
	for (int i = 0; i < 3; i++) {
		if (!boosts_of_waiters(vm))
			return true;
	}
	return false;
}

/* With no third vCPU to prefer, mainline's heuristic is sure to pick the other waiter. */
WFX_TEST(word, heuristic_skips_a_known_waiter)
{
	struct wfx_vm *vm;

	wfx_need_exits_under(WFX_BRISK_EXIT_US);
	vm = create(2, "pending");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	WFX_AWAIT(!spares_waiters(vm));

	wfx_set(vm, "yield=waiter");
	wfx_vm_await_loops(vm, 2);
	EXPECT_TRUE(spares_waiters(vm));
}

/* vCPUs 0 and 1 wait for words that never change, and vCPU 2 stands for the lock's holder. */
WFX_TEST(word, unchanged_is_never_boosted)
{
	struct wfx_vm *vm;

	wfx_need_exits_under(WFX_BRISK_EXIT_US);
	vm = create(3, "waiter");
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, wfx_run_waiter, WFX_MASKED);
	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_waiter, WFX_UNMASKED);
	wfx_vcpu_start(vm, 2, WFX_GUEST_CPU, wfx_run_busy, WFX_UNMASKED);
	wfx_vm_await_loops(vm, 2);
	EXPECT_TRUE(spares_waiters(vm));
	EXPECT_LT(0, boosts_of(2, "heuristic"));

	/* Nor does an interrupt count that vCPU 0 has masked. */
	wfx_irq_raise_spi(vm->kvm);
	EXPECT_TRUE(spares_waiters(vm));

	wfx_set(vm, "park_ns=200000");
	EXPECT_TRUE(spares_waiters(vm));
}
