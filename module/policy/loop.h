/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling whether a guest is in a loop that waits, and for what */
#ifndef KVM_WFX_LOOP_H
#define KVM_WFX_LOOP_H

#include <linux/types.h>

#define WFX_MAX_WORDS	8

enum wfx_thread_reg { WFX_SP_EL0, WFX_TPIDR_EL0, WFX_TPIDR_EL1 };

/* A stopped guest. x[31] is its stack pointer. @read never crosses a 128-byte line. */
struct wfx_guest {
	u64 x[32], pc;
	/* The steps that a wait at @pc has lately taken to read, or 0 */
	unsigned int known_steps;
	u8 nzcv;
	bool kernel;

	void *context;
	bool (*read)(void *context, u64 va, void *buf, unsigned int len);
	u64 (*thread_reg)(void *context, enum wfx_thread_reg reg);
};

/* The wait lasts while the word holds @value or, with @until, until it does */
struct wfx_word {
	u64 va, value;
	u8 size;
	bool until;
};

/* @counts: something in it changes, so it may end by itself. @traps: it has a WFE. */
struct wfx_loop {
	unsigned int steps, nr_words;
	struct wfx_word words[WFX_MAX_WORDS];
	bool counts, traps;
};

bool wfx_read_loop(struct wfx_guest *guest, struct wfx_loop *loop);

#endif /* KVM_WFX_LOOP_H */
