/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling whether a guest is in a loop that waits, and for what */
#ifndef KVM_WFX_LOOP_H
#define KVM_WFX_LOOP_H

#include <linux/types.h>

#define WFX_MAX_WORDS	8

enum wfx_system_reg { WFX_SP_EL0, WFX_TPIDR_EL0, WFX_TPIDR_EL1, WFX_CNTFRQ, WFX_CLOCK };

/* A stopped guest. x[31] is its stack pointer. @read never crosses a 128-byte line. */
struct wfx_guest {
	u64 x[32], pc;
	/* Fewer steps than usual for the run, or 0 */
	unsigned int max_steps;
	u8 nzcv;
	bool kernel;

	void *context;
	bool (*read)(void *context, u64 va, void *buf, unsigned int len);
	u64 (*system_reg)(void *context, enum wfx_system_reg reg);
};

/* The wait lasts while the word holds @value or, with @until, until it does */
struct wfx_word {
	u64 va, value;
	u8 size;
	bool until;
};

/*
 * @counts: something in it changes, so it may end by itself. @traps: it has a WFE.
 * A wait on more words than there is room for has none.
 */
struct wfx_loop {
	unsigned int steps, nr_words;
	struct wfx_word words[WFX_MAX_WORDS];
	bool counts, traps;
};

/* WFX_UNSURE: the run has met something that it cannot follow, or has run out of room */
enum wfx_verdict { WFX_WORKS, WFX_UNSURE, WFX_WAITS };

struct wfx_machine;

enum wfx_verdict wfx_read_loop(struct wfx_machine *m, struct wfx_guest *guest,
			       struct wfx_loop *loop);

#endif /* KVM_WFX_LOOP_H */
