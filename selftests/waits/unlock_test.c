// SPDX-License-Identifier: GPL-2.0
/*
 * A convoy on a lock in user space is broken up after an unlock. That borrows the
 * debug registers, which neither the guest nor the VMM may notice.
 */
#include "../lib/harness.h"

#define NR_VCPUS	3
#define LOOPS		50
#define MDSCR_MDE	BIT(15)

#define SYS_DBGWVR0_EL1	sys_reg(2, 0, 0, 0, 6)
#define SYS_DBGWCR0_EL1	sys_reg(2, 0, 0, 0, 7)

/* Enabled, in EL0, for a store to any of eight bytes. */
#define WATCH_STORES	(1 | 2 << 1 | 2 << 3 | 0xff << 5)

/* The lock is in the memory of vCPU 0: @word is the owner's ticket, and @rounds the next. */
static void with_lock(struct wfx_guest *guest, void (*section)(struct wfx_guest *))
{
	struct wfx_guest *lock = wfx_guest_of(0);

	for (;; wfx_count(&guest->loops)) {
		u64 ticket = __atomic_fetch_add(&lock->rounds, 1, __ATOMIC_RELAXED);

		wfx_wfe_then_load(&lock->word, ticket);
		section(guest);
		__atomic_store_n(&lock->word, ticket + 1, __ATOMIC_RELEASE);
	}
}

static void delay(struct wfx_guest *guest)
{
	wfx_guest_delay(20);
}

static void run_locker(struct wfx_guest *guest)
{
	with_lock(guest, delay);
}

static struct wfx_vm *create(void)
{
	wfx_need_part("stops");
	wfx_need_unprotected("stop a guest's user mode");
	return wfx_vm_create(NR_VCPUS, "wfe_trap=trap yield=waiter spin_ns=auto park_ns=default");
}

WFX_SUITE(unlock);

WFX_TEST(unlock, vcpus_step_aside)
{
	struct wfx_vm *vm = create();

	wfx_vm_start(vm, WFX_GUEST_CPU, run_locker, WFX_USER);
	WFX_AWAIT(wfx_stat(vm, "user_stopped") >= LOOPS && wfx_stat(vm, "step_aside") >= LOOPS);
	wfx_vm_await_loops(vm, LOOPS);
}

static void count_and_skip(struct ex_regs *regs)
{
	wfx_count(&wfx_guest_of(guest_get_vcpuid())->ticks);
	regs->pc += sizeof(u32);
}

static void break_once(struct wfx_guest *guest)
{
	delay(guest);
	asm volatile("brk #0" : : : "memory");
}

static void run_breaking_locker(struct wfx_guest *guest)
{
	with_lock(guest, break_once);
}

/* An exit to the VMM would end the test. */
static void expect_one_exception_a_round(struct __test_metadata *_metadata, struct wfx_vm *vm)
{
	WFX_AWAIT(wfx_stat(vm, "boost_word") >= LOOPS);
	wfx_vm_await_loops(vm, LOOPS);
	wfx_vm_stop(vm);
	for (int i = 0; i < NR_VCPUS; i++)
		EXPECT_GE(1, vm->vcpu[i].guest->ticks - vm->vcpu[i].guest->loops);
}

WFX_TEST(unlock, guest_gets_its_own_brk)
{
	struct wfx_vm *vm = create();

	vm_install_sync_handler(vm->kvm, VECTOR_SYNC_LOWER_64, ESR_ELx_EC_BRK64, count_and_skip);
	wfx_trace_start("kvm_exit");
	wfx_vm_start(vm, WFX_GUEST_CPU, run_breaking_locker, WFX_USER);
	WFX_AWAIT(wfx_trace_find("kvm_exit: *BRK64*"));
	wfx_trace_stop();
	expect_one_exception_a_round(_metadata, vm);
}

static void store_to_watched(struct wfx_guest *guest)
{
	delay(guest);
	WRITE_ONCE(guest->value, 1);
}

static void run_watched_locker(struct wfx_guest *guest)
{
	with_lock(guest, store_to_watched);
}

static void set_reg(struct wfx_vcpu *vcpu, u64 reg, u64 value)
{
	vcpu_set_reg(vcpu->kvm, KVM_ARM64_SYS_REG(reg), value);
}

WFX_TEST(unlock, guest_keeps_its_own_watchpoint)
{
	struct wfx_vm *vm = create();

	vm_install_sync_handler(vm->kvm, VECTOR_SYNC_LOWER_64, ESR_ELx_EC_WATCHPT_LOW,
				count_and_skip);
	for (int i = 0; i < NR_VCPUS; i++) {
		set_reg(&vm->vcpu[i], SYS_DBGWVR0_EL1, (u64)&wfx_guest_of(i)->value);
		set_reg(&vm->vcpu[i], SYS_DBGWCR0_EL1, WATCH_STORES);
		set_reg(&vm->vcpu[i], SYS_OSLSR_EL1, OSLSR_EL1_OSLM_IMPLEMENTED);
		set_reg(&vm->vcpu[i], SYS_MDSCR_EL1, MDSCR_MDE);
	}

	wfx_vm_start(vm, WFX_GUEST_CPU, run_watched_locker, WFX_USER);
	expect_one_exception_a_round(_metadata, vm);
	EXPECT_EQ(0, wfx_stat(vm, "user_stopped"));
}

WFX_TEST(unlock, not_while_the_vmm_debugs)
{
	struct kvm_guest_debug debug = { .control = KVM_GUESTDBG_ENABLE | KVM_GUESTDBG_USE_HW };
	struct wfx_vm *vm = create();

	for (int i = 0; i < NR_VCPUS; i++)
		vcpu_guest_debug_set(vm->vcpu[i].kvm, &debug);
	wfx_vm_start(vm, WFX_GUEST_CPU, run_locker, WFX_USER);
	WFX_AWAIT(wfx_stat(vm, "boost_word") >= LOOPS);
	EXPECT_EQ(0, wfx_stat(vm, "user_stopped"));
}

WFX_TEST(unlock, module_can_go_at_any_time)
{
	struct wfx_vm *vm = create();

	wfx_vm_start(vm, WFX_GUEST_CPU, run_locker, WFX_USER);
	for (int i = 0; i < 5; i++) {
		u64 before = wfx_binary_stat(vm, "wfx_user_stopped");

		WFX_AWAIT(wfx_binary_stat(vm, "wfx_user_stopped") > before);
		wfx_module_unload();
		wfx_vm_await_loops(vm, 1);
		EXPECT_EQ(0, wfx_vcpu_stat_over(vm->vcpu, "wfx_user_stopped", 2));
		wfx_module_load();
		wfx_vm_find_dir(vm);
		wfx_set(vm, "wfe_trap=trap yield=waiter spin_ns=auto park_ns=default");
	}
}
