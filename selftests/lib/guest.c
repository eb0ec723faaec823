// SPDX-License-Identifier: GPL-2.0
#include <linux/arm-smccc.h>

#include "arch_timer.h"

#include "guest.h"
#include "irq.h"

#define CNTKCTL_EL0VCTEN	BIT(1)
#define CNTKCTL_EVNTEN		BIT(2)
#define CNTKCTL_EVNTI_SHIFT	4
#define CNTKCTL_EVNTI_MAX	15
#define EVENT_STREAM_US		100

/* As in Linux, so that an untrapped WFE ends by itself. */
static void start_event_stream(void)
{
	u64 bit = 0;

	while (bit < CNTKCTL_EVNTI_MAX && BIT(bit + 1) < usec_to_cycles(EVENT_STREAM_US))
		bit++;
	write_sysreg(bit << CNTKCTL_EVNTI_SHIFT | CNTKCTL_EVNTEN | CNTKCTL_EL0VCTEN, cntkctl_el1);
	isb();
}

static void run_in_user_mode(wfx_program_t *program, struct wfx_guest *guest)
{
	write_sysreg(guest->user_stack + sizeof(guest->user_stack), sp_el0);
	write_sysreg(program, elr_el1);
	write_sysreg(PSR_MODE_EL0t, spsr_el1);
	asm volatile("mov x0, %0; eret" : : "r" (guest) : "x0", "memory");
}

void wfx_guest_main(wfx_program_t *program, enum wfx_mode mode)
{
	struct wfx_guest *guest = wfx_guest_of(guest_get_vcpuid());

	wfx_irq_init_cpu();
	start_event_stream();
	wfx_count(&guest->booted);

	if (mode == WFX_USER)
		run_in_user_mode(program, guest);
	if (mode == WFX_UNMASKED)
		local_irq_enable();
	program(guest);
	GUEST_FAIL("The program has returned");
}

void wfx_guest_await_change(u64 *word, u64 value)
{
	while (__atomic_load_n(word, __ATOMIC_ACQUIRE) == value)
		wfx_cmpwait64(word, value);
}

static void idle_once(void)
{
	wfi();
	local_irq_enable();
	isb();
	local_irq_disable();
}

void wfx_guest_idle_until(u64 *counter, u64 goal)
{
	while (READ_ONCE(*counter) < goal)
		idle_once();
}

void wfx_guest_sleep(struct wfx_guest *guest, u64 us)
{
	wfx_irq_require();
	timer_set_cval(VIRTUAL, timer_get_cntct(VIRTUAL) + usec_to_cycles(us));
	timer_set_ctl(VIRTUAL, CTL_ENABLE);
	wfx_guest_idle_until(&guest->ticks, guest->ticks + 1);
}

void wfx_guest_delay(u64 us)
{
	u64 end = timer_get_cntct(VIRTUAL) + usec_to_cycles(us);

	while (timer_get_cntct(VIRTUAL) < end)
		;
}

void wfx_guest_exit(void)
{
	struct arm_smccc_res res;

	smccc_hvc(ARM_SMCCC_VERSION_FUNC_ID, 0, 0, 0, 0, 0, 0, 0, &res);
}

void wfx_guest_call(struct wfx_guest *guest)
{
	u64 *answers = &wfx_guest_of(guest->peer)->sgis;
	u64 before = READ_ONCE(*answers);

	wfx_irq_send_sgi(guest->peer);
	wfx_guest_await_change(answers, before);
}

void wfx_run_busy(struct wfx_guest *guest)
{
	for (;;)
		wfx_count(&guest->loops);
}

void wfx_run_syscalls(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops))
		asm volatile("svc #0" : : : "memory");
}

void wfx_run_sequence(struct wfx_guest *guest)
{
	for (u64 round = 0;; round++, wfx_count(&guest->loops)) {
		wfx_sequence_t *sequence = READ_ONCE(guest->sequence);

		sequence(guest->address, guest->value);
		/* With the same registers at each WFE, the guest would soon be taken for idle. */
		asm volatile("" : "+r" (round));
	}
}

void wfx_run_waiter(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops))
		wfx_cmpwait64(&guest->word, READ_ONCE(guest->word));
}

void wfx_run_restless(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops))
		(guest->loops % 2 ? wfx_cmpwait32 : wfx_cmpwait64)(&guest->word, 0);
}

void wfx_run_idle(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops)) {
		u64 us = READ_ONCE(guest->period_us);

		if (us)
			wfx_guest_sleep(guest, us);
		else
			idle_once();
	}
}

void wfx_run_ring(struct wfx_guest *guest)
{
	u64 *next = &wfx_guest_of(guest->peer)->word;

	if (guest == wfx_guest_of(0))
		wfx_count(next);
	for (;; wfx_count(&guest->loops)) {
		wfx_guest_await_change(&guest->word, guest->loops);
		wfx_count(next);
	}
}

void wfx_run_caller(struct wfx_guest *guest)
{
	for (;; wfx_count(&guest->loops))
		wfx_guest_call(guest);
}
