/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling whether a guest is in a loop that waits, and for what */
#ifndef KVM_WFX_LOOP_H
#define KVM_WFX_LOOP_H

#include <linux/types.h>

#define WFX_MAX_WORDS		8
#define WFX_CODE_BITS		512
#define WFX_SEQ_LEN		3
#define WFX_YIELD_LEN		2
#define WFX_NR_SCHED_YIELD	124
#define WFX_INSN_SVC		0xd4000001

/* As a base it is the stack pointer, as an operand zero */
#define WFX_REG_31		31

enum wfx_system_reg { WFX_SP_EL0, WFX_TPIDR_EL0, WFX_TPIDR_EL1, WFX_CNTFRQ, WFX_CLOCK };

/* A stopped guest. x[31] is its stack pointer. @read never crosses a 128-byte line. */
struct wfx_guest {
	u64 x[32], pc;
	/* Fewer steps than usual for the run, or 0; and what varies wfx_code_bit() */
	unsigned int max_steps, salt;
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

/* WFX_UNSURE: the run has met something that it cannot follow, or has run out of room */
enum wfx_verdict { WFX_WORKS, WFX_UNSURE, WFX_WAITS };

/*
 * A dry run has taken @steps through @code. The rest is of a wait. @counts: something in it
 * changes, so it may end by itself. @traps: it has a WFE. A wait on more words than there
 * is room for has none, but the @digest is of the values of all.
 */
struct wfx_loop {
	enum wfx_verdict verdict;
	unsigned int steps, nr_words;
	u64 code[WFX_CODE_BITS / 64];
	struct wfx_word words[WFX_MAX_WORDS];
	u32 digest;
	bool user, counts, traps;
};

/* A Bloom filter of eight instructions to a bit. Another @salt makes other places collide. */
static inline unsigned int wfx_code_bit(u64 pc, u32 salt)
{
	return (u32)(pc / 32) * (salt * 0x61c88647 | 1) / (0x100000000 / WFX_CODE_BITS);
}

/* The registers with a word's address and the value that keeps the guest waiting; its bytes */
struct wfx_seq {
	u8 base, expected, size;
};

struct wfx_machine;

bool wfx_decode(const u32 insn[WFX_SEQ_LEN], struct wfx_seq *seq);
bool wfx_is_yield(const u32 insn[WFX_YIELD_LEN]);
void wfx_read_loop(struct wfx_machine *m, struct wfx_guest *guest, struct wfx_loop *loop);

#endif /* KVM_WFX_LOOP_H */
