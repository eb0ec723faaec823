/* SPDX-License-Identifier: GPL-2.0 */
/* What runs in the guest, and the memory through which a test steers and watches it. */
#ifndef WFX_GUEST_H
#define WFX_GUEST_H

#include "processor.h"

#include "sequences.h"

#define WFX_MAX_VCPUS	24
#define WFX_GUEST_GVA	0x20000000UL

/* The largest exclusives reservation granule: a store within it would end a wait. */
#define WFX_GRANULE	2048

/* The linker's bounds of the program's code, which is the guest's too. */
extern char __executable_start[], etext[];

enum wfx_mode {
	WFX_MASKED,	/* EL1, interrupts masked */
	WFX_UNMASKED,	/* EL1 */
	WFX_USER,	/* EL0 */
};

/* One for each vCPU. The test may change the settings while the guest runs. */
struct wfx_guest {
	u64 word;
	u8 user_stack[WFX_GRANULE - sizeof(u64)];

	/* Counted by the guest. */
	u64 booted;
	u64 loops;
	u64 sgis;
	u64 spis;
	u64 ticks;

	/* Settings; each program says which it reads. */
	u64 period_us;
	u64 peer;
	u64 rounds;
	u64 value;
	void *address;
	wfx_sequence_t *sequence;
} __aligned(WFX_GRANULE);

/* A program never returns, and counts each of its rounds in @loops. */
typedef void wfx_program_t(struct wfx_guest *guest);

static inline struct wfx_guest *wfx_guest_of(unsigned int vcpu)
{
	return (struct wfx_guest *)WFX_GUEST_GVA + vcpu;
}

static inline void wfx_count(u64 *counter)
{
	WRITE_ONCE(*counter, READ_ONCE(*counter) + 1);
}

void wfx_guest_main(wfx_program_t *program, enum wfx_mode mode);

/* Waits as Linux does until *@word is no longer @value. */
void wfx_guest_await_change(u64 *word, u64 value);

/* These two idle in WFI; call them with interrupts masked. */
void wfx_guest_idle_until(u64 *counter, u64 goal);
void wfx_guest_sleep(struct wfx_guest *guest, u64 us);

void wfx_guest_delay(u64 us);

/* Goes to the host's kernel and straight back. */
void wfx_guest_exit(void);

/* Never waits. */
wfx_program_t wfx_run_busy;

/* For WFX_USER: a round is a system call, which runs what wfx_vm_on_syscall() has set. */
wfx_program_t wfx_run_syscalls;

/* Runs @sequence on @address and @value, by default __cmpwait on @word and 0. */
wfx_program_t wfx_run_sequence;

/* Waits for @word to change, again and again; a round is one WFE. */
wfx_program_t wfx_run_waiter;

/* The same for a @word of 0, at two WFEs in turn, so that it is never taken to be idle. */
wfx_program_t wfx_run_restless;

/* Sleeps for @period_us. With 0, a round is one WFI that only the test can end. */
wfx_program_t wfx_run_idle;

/* Waits for a token in @word and passes it to @peer. vCPU 0 starts with it. */
wfx_program_t wfx_run_ring;

/* Sends an SGI to @peer and waits for the answer, as smp_call_function() does. */
void wfx_guest_call(struct wfx_guest *guest);
wfx_program_t wfx_run_caller;

#endif
