// SPDX-License-Identifier: GPL-2.0
/* sample_ns: a guest that spins without a trap is found, and gives its CPU to a sibling. */
#include <asm/unistd.h>

#include "../lib/harness.h"

#define POLICY		"yield=waiter spin_ns=auto park_ns=default sample_ns=auto"
#define ROUNDS		50
#define SHARE_NS	(500 * NSEC_PER_MSEC)

/* Each waits for as long as *@word is @value. */
#define SPIN(name, pause)						\
static void name(void *word, u64 value)					\
{									\
	while (__atomic_load_n((u64 *)word, __ATOMIC_ACQUIRE) == value)	\
		asm volatile(pause);					\
}

SPIN(spin_plain, "")
SPIN(spin_yield, "yield")
SPIN(spin_isb, "isb")

static void spin_bounded(void *word, u64 value)
{
	for (u64 left = BIT_ULL(60); left && READ_ONCE(*(u64 *)word) == value; left--)
		;
}

static void spin_backing_off(void *word, u64 value)
{
	for (u64 delay = 1; READ_ONCE(*(u64 *)word) == value;) {
		for (u64 i = 0; i < delay; i++)
			asm volatile("isb");
		delay = delay < 64 ? 2 * delay : delay;
	}
}

static noinline void pause_a_little(void)
{
	asm volatile("isb" : : : "memory");
}

static void spin_calling(void *word, u64 value)
{
	while (READ_ONCE(*(u64 *)word) == value)
		pause_a_little();
}

static void spin_yielding(void *word, u64 value)
{
	while (READ_ONCE(*(u64 *)word) == value)
		asm volatile("mov x8, %0; svc #0"
			     : : "i" (__NR_sched_yield) : "x0", "x8", "memory");
}

/* Long enough that a sample nearly always finds the guest here. */
static void slow_syscall(struct ex_regs *regs)
{
	wfx_guest_delay(20);
}

/* As wfx_run_ring. */
static void run_spinning_ring(struct wfx_guest *guest)
{
	u64 *next = &wfx_guest_of(guest->peer)->word;

	if (guest == wfx_guest_of(0))
		wfx_count(next);
	for (;; wfx_count(&guest->loops)) {
		guest->sequence(&guest->word, guest->loops);
		wfx_count(next);
	}
}

static struct wfx_vm *start_ring(const char *settings, wfx_sequence_t *spin, enum wfx_mode mode,
				 enum wfx_cpu second)
{
	struct wfx_vm *vm;

	wfx_need_unprotected("sample");
	vm = wfx_vm_create(2, POLICY);
	wfx_set(vm, settings);
	wfx_vm_on_syscall(vm, slow_syscall);
	for (int i = 0; i < 2; i++)
		vm->vcpu[i].guest->sequence = spin;
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, run_spinning_ring, mode);
	wfx_vcpu_start(vm, 1, second, run_spinning_ring, mode);
	return vm;
}

static u64 samples(struct wfx_vm *vm)
{
	return wfx_stat(vm, "sample_wait") + wfx_stat(vm, "sample_work");
}

WFX_SUITE(loop);

FIXTURE_VARIANT(loop) {
	wfx_sequence_t *spin;
	enum wfx_mode mode;
};

FIXTURE_VARIANT_ADD(loop, plain) { spin_plain, WFX_USER };
FIXTURE_VARIANT_ADD(loop, yield) { spin_yield, WFX_USER };
FIXTURE_VARIANT_ADD(loop, isb) { spin_isb, WFX_USER };
FIXTURE_VARIANT_ADD(loop, bounded) { spin_bounded, WFX_USER };
FIXTURE_VARIANT_ADD(loop, back_off) { spin_backing_off, WFX_USER };
FIXTURE_VARIANT_ADD(loop, call) { spin_calling, WFX_USER };
FIXTURE_VARIANT_ADD(loop, kernel) { spin_yield, WFX_UNMASKED };
FIXTURE_VARIANT_ADD(loop, masked) { spin_plain, WFX_MASKED };

WFX_TEST(loop, hands_its_cpu_over)
{
	struct wfx_vm *vm = start_ring("", variant->spin, variant->mode, WFX_GUEST_CPU);
	gpa_t word = addr_gva2gpa(vm->kvm, (gva_t)&wfx_guest_of(0)->word);

	WFX_AWAIT(wfx_stat(vm, "boost_word") >= ROUNDS);
	wfx_trace_start("kvm_wfx_sample kvm_wfx_wait");
	WFX_AWAIT(wfx_trace_find(wfx_format("kvm_wfx_wait: vcpu=0 * gpa=0x%lx *", word)));
	EXPECT_NE(NULL, wfx_trace_find("kvm_wfx_sample: vcpu=0 * waits=1"));
	EXPECT_LE(ROUNDS, wfx_stat(vm, "sample_wait"));
	EXPECT_EQ(0, wfx_stat(vm, "wfe_exits"));
}

WFX_SUITE(off);

FIXTURE_VARIANT(off) {
	const char *settings;
};

FIXTURE_VARIANT_ADD(off, by_its_knob) { "sample_ns=0" };
FIXTURE_VARIANT_ADD(off, without_parks) { "sample_ns=100000 park_ns=0" };
FIXTURE_VARIANT_ADD(off, under_another_yield) { "sample_ns=100000 yield=ipi" };

WFX_TEST(off, takes_no_sample)
{
	struct wfx_vm *vm = start_ring(variant->settings, spin_plain, WFX_USER, WFX_GUEST_CPU);

	wfx_vm_await_loops(vm, ROUNDS / 5);
	EXPECT_EQ(0, samples(vm));
}

WFX_SUITE(sample);

WFX_TEST(sample, sched_yield_is_followed_back)
{
	struct wfx_vm *vm;

	wfx_need_part("stops");
	vm = start_ring("", spin_yielding, WFX_USER, WFX_GUEST_CPU);
	WFX_AWAIT(wfx_stat(vm, "user_stopped") >= ROUNDS && wfx_stat(vm, "boost_word") >= ROUNDS);
}

WFX_TEST(sample, real_time_siblings_take_turns)
{
	struct wfx_vm *vm = start_ring("", spin_plain, WFX_UNMASKED, WFX_GUEST_CPU);

	for (int i = 0; i < 2; i++)
		wfx_thread_make_fifo(vm->vcpu[i].thread);
	wfx_vm_await_loops(vm, ROUNDS);
}

static void run_endless_wait(struct wfx_guest *guest)
{
	spin_plain(&guest->word, 0);
}

static bool runs_unsampled(struct wfx_vm *vm)
{
	u64 before = samples(vm), goal = wfx_thread_cpu_time(vm->vcpu->thread) + 20 * NSEC_PER_MSEC;

	WFX_AWAIT(wfx_thread_cpu_time(vm->vcpu->thread) >= goal);
	return samples(vm) == before;
}

WFX_TEST(sample, only_while_somebody_wants_a_cpu)
{
	struct wfx_neighbour *hog;
	struct wfx_vm *vm;

	wfx_need_unprotected("sample");
	vm = wfx_vm_create(1, POLICY " sample_ns=100000");
	wfx_vm_start(vm, WFX_GUEST_CPU, run_endless_wait, WFX_USER);
	hog = wfx_hog_start();
	WFX_AWAIT(wfx_stat(vm, "sample_wait") >= ROUNDS);
	wfx_neighbour_stop(hog);
	WFX_AWAIT(runs_unsampled(vm));
}

static void run_arithmetic(struct wfx_guest *guest)
{
	for (u64 x = 1; !READ_ONCE(guest->word); x ^= x << 13)
		asm volatile("nop" : "+r" (x));
}

WFX_TEST(sample, arithmetic_is_work)
{
	struct wfx_vm *vm;
	u64 while_booting;

	wfx_need_unprotected("sample");
	vm = wfx_vm_create(2, POLICY);
	wfx_vm_start(vm, WFX_GUEST_CPU, run_arithmetic, WFX_USER);
	WFX_AWAIT(wfx_stat(vm, "sample_work") >= ROUNDS);
	while_booting = wfx_stat(vm, "sample_wait");

	wfx_trace_start("kvm_wfx_sample");
	WFX_AWAIT(wfx_trace_count("* period_ns=???????* waits=0") >= ROUNDS);
	EXPECT_EQ(while_booting, wfx_stat(vm, "sample_wait"));
	EXPECT_EQ(0, wfx_stat(vm, "parked_ns"));
}

/* It counts, with a flag to stop it, and cannot be told from a bounded spin. */
static void run_look_alike(struct wfx_guest *guest)
{
	spin_bounded(&guest->word, 0);
}

WFX_TEST(sample, a_mistaken_guest_keeps_its_share)
{
	u64 mistaken, busy;
	struct wfx_vm *vm;

	wfx_need_unprotected("sample");
	vm = wfx_vm_create(2, POLICY);
	wfx_vcpu_start(vm, 0, WFX_GUEST_CPU, run_look_alike, WFX_USER);
	wfx_vcpu_start(vm, 1, WFX_GUEST_CPU, wfx_run_busy, WFX_USER);
	WFX_AWAIT(wfx_stat(vm, "spun_ns"));

	mistaken = wfx_thread_cpu_time(vm->vcpu[0].thread);
	busy = wfx_thread_cpu_time(vm->vcpu[1].thread);
	WFX_AWAIT(wfx_thread_cpu_time(vm->vcpu[1].thread) - busy >= SHARE_NS);
	mistaken = wfx_thread_cpu_time(vm->vcpu[0].thread) - mistaken;
	busy = wfx_thread_cpu_time(vm->vcpu[1].thread) - busy;
	EXPECT_GT(mistaken, busy * 85 / 100);
}

WFX_TEST(sample, never_in_protected_mode)
{
	struct wfx_vm *vm;

	if (!wfx_in_protected_mode())
		SKIP(return, "needs kvm-arm.mode=protected");

	vm = wfx_vm_create(2, POLICY " sample_ns=100000");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_busy, WFX_USER);
	for (int i = 0; i < ROUNDS; i++)
		wfx_vm_await_loops(vm, 1);
	EXPECT_EQ(0, samples(vm));
}
