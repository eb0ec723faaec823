// SPDX-License-Identifier: GPL-2.0
/* defer_ns: a preemption waits for a critical section, but not for long and not always. */
#include "../lib/harness.h"

#define DEFER_NS	500000
#define GRANTS		5
#define CONTENTION_US	6000

/* An overrun is repaid by running so many times as long, and so many can be owed. */
#define PRICE		128
#define CREDIT		2
#define REFUSALS	150

/* The neighbour's rounds in some tens of milliseconds, and so in several turns on the CPU. */
#define ROUNDS		1000

WFX_SUITE(defer);

static struct wfx_vm *run_traced(struct wfx_vm *vm, wfx_program_t *program, enum wfx_mode mode)
{
	wfx_need_deferral();
	wfx_vm_start(vm, WFX_GUEST_CPU, program, mode);
	wfx_vm_await_loops(vm, 1);
	wfx_trace_start("kvm_wfx_defer");
	return vm;
}

static struct wfx_vm *start(u64 defer_ns, wfx_program_t *program, enum wfx_mode mode)
{
	return run_traced(wfx_vm_create(1, wfx_format("defer_ns=%lu", defer_ns)), program, mode);
}

static u64 grants_beside_hog(struct wfx_vm *vm)
{
	u64 before = wfx_stat(vm, "defer_granted");

	wfx_await_more(&wfx_hog_start()->rounds, ROUNDS);
	return wfx_stat(vm, "defer_granted") - before;
}

WFX_TEST(defer, zero_is_off)
{
	EXPECT_EQ(0, grants_beside_hog(start(0, wfx_run_busy, WFX_MASKED)));
}

WFX_TEST(defer, not_with_interrupts_on)
{
	EXPECT_EQ(0, grants_beside_hog(start(DEFER_NS, wfx_run_busy, WFX_UNMASKED)));
}

WFX_TEST(defer, not_in_user_mode)
{
	EXPECT_EQ(0, grants_beside_hog(start(DEFER_NS, wfx_run_busy, WFX_USER)));
}

static void run_masked_by_priority(struct wfx_guest *guest)
{
	wfx_irq_mask_by_priority();
	wfx_run_busy(guest);
}

WFX_TEST(defer, priority_mask_marks_a_section)
{
	struct wfx_vm *vm = start(0, run_masked_by_priority, WFX_UNMASKED);

	/* Not before, as the guest boots with PSTATE.I set. */
	wfx_set(vm, wfx_format("defer_ns=%u", DEFER_NS));
	EXPECT_LT(0, grants_beside_hog(vm));
}

static unsigned int overruns_between(u64 least_ns, u64 most_ns)
{
	unsigned int count = 0;

	for (const struct wfx_event *defer = wfx_trace_find("*"); defer; defer = defer->next) {
		u64 ns = wfx_event_field(defer, "ns");

		count += wfx_event_field(defer, "overrun") && ns >= least_ns && ns < most_ns;
	}
	return count;
}

/* A tick can cut one short, and a long one may include time that the host itself lost. */
WFX_TEST(defer, endless_section_is_cut_off)
{
	struct wfx_vm *vm = start(DEFER_NS, wfx_run_busy, WFX_MASKED);
	struct wfx_neighbour *hog = wfx_hog_start();

	WFX_AWAIT(overruns_between(DEFER_NS * 9 / 10, 3 * DEFER_NS) >= 4);
	EXPECT_GT(4, overruns_between(0, DEFER_NS * 9 / 10));
	EXPECT_LT(0, wfx_stat(vm, "defer_granted"));
	EXPECT_LT(0, wfx_stat(vm, "defer_overrun"));
	wfx_await_more(&hog->rounds, ROUNDS);
}

WFX_TEST(defer, overstaying_suspends_the_privilege)
{
	struct wfx_vm *vm = start(DEFER_NS, wfx_run_busy, WFX_MASKED);
	u64 granted;

	wfx_hog_start();
	WFX_AWAIT(wfx_stat(vm, "defer_refused"));
	granted = wfx_stat(vm, "defer_granted");
	WFX_AWAIT(wfx_stat(vm, "defer_granted") > granted);
}

/* Whether vCPU 0 has repaid its deferrals, but for its credit and the last, whose end is late. */
static bool keeps_to_its_budget(struct wfx_vm *vm)
{
	u64 total = 0, longest = 0, end = wfx_now() + 5 * NSEC_PER_SEC;

	/* The budget holds at any time. More deferrals only make a breach plainer. */
	WFX_AWAIT(wfx_stat(vm, "defer_granted"));
	while (wfx_stat(vm, "defer_refused") < REFUSALS && wfx_now() < end)
		usleep(10 * WFX_POLL_US);

	for (const struct wfx_event *defer = wfx_trace_stop(); defer; defer = defer->next) {
		total += wfx_event_field(defer, "ns");
		longest = max(longest, wfx_event_field(defer, "ns"));
	}

	return total - longest <= CREDIT * DEFER_NS + wfx_thread_cpu_time(vm->vcpu->thread) / PRICE;
}

/* The real-time task ends many deferrals before their bound. */
WFX_TEST(defer, preempted_section_counts_too)
{
	struct wfx_vm *vm = start(DEFER_NS, wfx_run_busy, WFX_MASKED);

	wfx_thread_make_fifo(wfx_neighbour_start(2000)->thread);
	wfx_hog_start();
	EXPECT_TRUE(keeps_to_its_budget(vm));
}

static void run_sgi_storm(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops))
		wfx_irq_send_sgi(1);
}

/* The target has no CPU, but the SGIs do not wake it: the hog is who is kept waiting. */
WFX_TEST(defer, sgis_buy_no_credit)
{
	struct wfx_vm *vm = wfx_vm_create(2, wfx_format("defer_ns=%u", DEFER_NS));

	wfx_need_deferral();
	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_USER);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, run_sgi_storm, WFX_MASKED);
	wfx_vm_await_loops(vm, 1);
	wfx_trace_start("kvm_wfx_defer");
	wfx_hog_start();
	EXPECT_TRUE(keeps_to_its_budget(vm));
}

static void run_short_sections(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		local_irq_disable();
		wfx_guest_delay(DEFER_NS / NSEC_PER_USEC / 10);
		local_irq_enable();
		wfx_guest_delay(DEFER_NS / NSEC_PER_USEC / 5);
	}
}

/*
 * The host's looks come further apart as a deferral lasts, which an emulated guest needs to get
 * anywhere. One stall of the emulator can leave a debt of seconds, so each try has a new VM.
 */
static unsigned int sections_ended_in_time(void)
{
	struct wfx_vm *vm = start(0, run_short_sections, WFX_UNMASKED);
	unsigned int count;

	/* Not before, as the guest boots with interrupts masked. */
	wfx_set(vm, wfx_format("defer_ns=%u", 2 * DEFER_NS));
	WFX_AWAIT(wfx_stat(vm, "defer_refused") || wfx_stat(vm, "defer_granted") > 2 * GRANTS);
	count = wfx_trace_count("kvm_wfx_defer: vcpu=0 * overrun=0");
	wfx_trace_stop();
	wfx_vm_stop(vm);
	TEST_ASSERT(!count || wfx_stat(vm, "defer_overrun") < wfx_stat(vm, "defer_granted"),
		    "A section that ended in time was counted as an overrun");
	wfx_vm_free(vm);
	return count;
}

WFX_TEST(defer, short_section_is_granted)
{
	unsigned int count = 0;

	wfx_hog_start();
	WFX_AWAIT((count += sections_ended_in_time()) >= GRANTS);
}

/* Works with interrupts on, and now and then waits in vain as if for a lock. */
static void run_contended(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		wfx_cmpwait64(&guest->word, 0);
		wfx_guest_delay(CONTENTION_US);
	}
}

WFX_TEST(defer, contended_kernel_needs_no_sign)
{
	struct wfx_vm *vm = start(0, run_contended, WFX_UNMASKED);

	wfx_set(vm, wfx_format("wfe_trap=trap yield=waiter defer_ns=%u", DEFER_NS));
	wfx_hog_start();
	WFX_AWAIT(wfx_stat(vm, "defer_granted") >= 2 * GRANTS);

	/* It never gets to a safe point, which is no overrun unless a tick cuts it short. */
	EXPECT_GT(GRANTS, wfx_stat(vm, "defer_overrun"));
}

static void slow_syscall(struct ex_regs *regs)
{
	wfx_guest_delay(DEFER_NS / NSEC_PER_USEC / 5);
}

/* A look all but always finds this guest masked. As above, each try has a new VM. */
static unsigned int sections_ended_by_a_trap(void)
{
	struct wfx_vm *vm = wfx_vm_create(1, "");
	unsigned int count;

	wfx_vm_on_syscall(vm, slow_syscall);
	run_traced(vm, wfx_run_syscalls, WFX_USER);
	wfx_set(vm, wfx_format("defer_ns=%u", 2 * DEFER_NS));
	WFX_AWAIT(wfx_stat(vm, "defer_refused") || wfx_stat(vm, "defer_granted") > 2 * GRANTS);
	count = min_t(u64, wfx_trace_count("kvm_wfx_defer: vcpu=0 * overrun=0"),
		      wfx_stat(vm, "entry_trapped"));
	wfx_trace_stop();
	wfx_vm_free(vm);
	return count;
}

WFX_TEST(defer, ends_at_a_system_call)
{
	unsigned int count = 0;

	wfx_need_unprotected("trap reads");
	wfx_hog_start();
	WFX_AWAIT((count += sections_ended_by_a_trap()) >= GRANTS);
}

/* The few grants that it tolerates are for the host's own threads. */
WFX_TEST(defer, real_time_never_waits)
{
	struct wfx_neighbour *neighbour = wfx_neighbour_start(1000);
	struct wfx_vm *vm;

	wfx_thread_make_fifo(neighbour->thread);
	vm = start(DEFER_NS, wfx_run_busy, WFX_MASKED);
	wfx_await_more(&neighbour->rounds, ROUNDS / 2);
	EXPECT_GT(ROUNDS / 20, wfx_stat(vm, "defer_granted"));
}

/* With interrupts on, so that only its count says anything. @address is its current task. */
static void run_counted(struct wfx_guest *guest)
{
	wfx_pv_register(KVM_WFX_PV_DEFER, guest->rounds ? guest : NULL);
	write_sysreg(guest->address, sp_el0);
	wfx_run_busy(guest);
}

static struct wfx_vm *create_counted(const char *pv, u64 defer_ns, u32 count)
{
	struct wfx_vm *vm;

	wfx_need_unprotected("read a count");
	vm = wfx_vm_create(1, wfx_format("pv=%s defer_ns=%lu", pv, defer_ns));
	wfx_pv_setup(vm);
	vm->vcpu->guest->address = wfx_guest_of(0);
	vm->vcpu->guest->value = count;
	return vm;
}

static struct wfx_vm *start_counted(struct wfx_vm *vm)
{
	return run_traced(vm, run_counted, WFX_UNMASKED);
}

/* The guest boots with interrupts masked, which may have earned it a grant already. */
static void await_more_grants(struct wfx_vm *vm)
{
	u64 before = wfx_stat(vm, "defer_granted");

	WFX_AWAIT(wfx_stat(vm, "defer_granted") > before);
}

WFX_TEST(defer, count_marks_a_section)
{
	struct wfx_vm *vm = start_counted(create_counted("defer", DEFER_NS, 0));

	wfx_need_part("hints");
	EXPECT_EQ(0, grants_beside_hog(vm));
	EXPECT_EQ(0, wfx_stat(vm, "pv_holder_preempted"));
	WRITE_ONCE(vm->vcpu->guest->value, 1);
	WFX_AWAIT(wfx_stat(vm, "defer_overrun") && wfx_stat(vm, "defer_refused"));
	WFX_AWAIT(wfx_stat(vm, "pv_holder_preempted"));
}

WFX_TEST(defer, count_needs_the_feature)
{
	struct wfx_vm *vm = start_counted(create_counted("preempted", DEFER_NS, 1));

	wfx_need_part("hints");
	EXPECT_EQ(0, grants_beside_hog(vm));
	wfx_set(vm, "pv=defer");
	await_more_grants(vm);
}

WFX_TEST(defer, idle_task_counts_from_one)
{
	struct wfx_vm *vm = create_counted("defer", DEFER_NS, 1);

	wfx_need_part("hints");
	vm->vcpu->guest->rounds = true;
	EXPECT_EQ(0, grants_beside_hog(start_counted(vm)));
	WRITE_ONCE(vm->vcpu->guest->value, 2);
	await_more_grants(vm);
}

WFX_TEST(defer, unreadable_count_marks_nothing)
{
	struct wfx_vm *vm = create_counted("defer", DEFER_NS, 1);

	wfx_need_part("hints");
	vm->vcpu->guest->address = (void *)0xdead000000000000;
	EXPECT_EQ(0, grants_beside_hog(start_counted(vm)));
}

/* Not in the guest, which under an emulator may get nothing done between two looks. */
static void *flip_count(void *count)
{
	for (;;)
		__atomic_fetch_xor((u64 *)count, 1, __ATOMIC_RELAXED);
	return NULL;
}

static unsigned int early_ends(void)
{
	unsigned int count = 0;

	for (const struct wfx_event *defer = wfx_trace_find("*"); defer; defer = defer->next)
		count += wfx_event_field(defer, "ns") < 2 * DEFER_NS;
	return count;
}

/* The guest never exits by itself, and yet these end before their bound. */
WFX_TEST(defer, ends_with_the_counted_section)
{
	struct wfx_vm *vm;

	wfx_need_part("hints");
	/* A busy emulator stops either CPU for longer than a deferral. */
	wfx_need_exits_under(WFX_QUICK_EXIT_US);

	vm = start_counted(create_counted("defer", 2 * DEFER_NS, 0));
	wfx_thread_start(WFX_TEST_CPU, flip_count, &vm->vcpu->guest->value);
	wfx_hog_start();
	WFX_AWAIT(early_ends() >= 2 * GRANTS);
}
