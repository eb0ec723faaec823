/* SPDX-License-Identifier: GPL-2.0-only */
/* Between machine.c, which executes a guest's instructions, and loop.c, which judges them */
#ifndef KVM_WFX_MACHINE_H
#define KVM_WFX_MACHINE_H

#include <linux/bits.h>

#include "loop.h"

/* These bound the work that a guest can cause */
#define WFX_MAX_STEPS	640
#define WFX_MAX_LOADS	26
#define WFX_MAX_CELLS	80
#define WFX_MAX_LINES	64
#define WFX_LINE_SIZE	128

/* A wait keeps few accounts, does little that the run cannot follow, and often tests a word */
#define WFX_MAX_STORES	4
#define WFX_MAX_UNKNOWN	16
#define WFX_MAX_STRETCH	96

/* Where a value is from. Bit N of the first is loads[N]. */
#define WFX_FROM_LOADS	GENMASK(WFX_MAX_LOADS - 1, 0)
/* It is the very value of its one load, which was of up to 4 bytes, or of 8 */
#define WFX_WHOLE_W	BIT(26)
#define WFX_WHOLE_X	BIT(27)
#define WFX_WHOLE	(WFX_WHOLE_W | WFX_WHOLE_X)
/* It differs from one pass through the loop to the next, or would as the clock moves */
#define WFX_CHANGING	BIT(28)
#define WFX_TIME	BIT(29)
/* The real machine would have another */
#define WFX_UNKNOWN	BIT(30)

struct wfx_value {
	u64 bits;
	u32 from;
};

struct wfx_line {
	u64 va, data[WFX_LINE_SIZE / sizeof(u64)];
};

/* An aligned doubleword, which held @first when this pass began. @written is a mask of bytes. */
struct wfx_cell {
	u64 va, bits, first;
	u32 from;
	u8 written;
	bool fetched;
};

/* A conditional branch. With @unequal, all that it found is that a load is not @other. */
struct wfx_test {
	u32 from;
	bool unequal;
	u64 other;
	/* Where it did not go */
	u64 else_pc;
};

struct wfx_machine {
	const struct wfx_guest *guest;

	/* The @flags may have @compared a whole load to that. */
	struct wfx_value flags;
	u64 pc, compared, clock;
	/* The registers that the flags were last set from */
	u32 flag_regs;

	unsigned int nr_loads, nr_cells, nr_lines, nr_stores, nr_unknown;
	/* The loads of bytes that it has written since */
	u32 own_loads;

	/* For loop.c to clear: what was written, or past the end for several cells; any load */
	u32 set_regs;
	struct wfx_cell *set_cell;
	bool loaded;
	/* It has done what no wait does, such as mixing two changing values */
	bool computed;
	/* The last conditional branch, where that was, and the step of the last on a load */
	struct wfx_test test;
	u64 test_pc;
	unsigned int steps, tested_at;
	/* The last instruction that was fetched */
	const u32 *code;
	u64 code_va;

	/* From here on, nothing is cleared at the start */
	struct wfx_value x[32];
	/* Of bytes that the machine had not written */
	struct wfx_word loads[WFX_MAX_LOADS];
	struct wfx_cell cells[WFX_MAX_CELLS];
	struct wfx_line lines[WFX_MAX_LINES];
};

enum wfx_step { WFX_STEP_FAILED, WFX_STEP_DONE, WFX_STEP_TEST, WFX_STEP_PAUSE, WFX_STEP_WFE };

void wfx_machine_start(struct wfx_machine *m, const struct wfx_guest *guest);
enum wfx_step wfx_machine_step(struct wfx_machine *m);

/* memory.c. Each returns false if the run cannot go on. */
bool wfx_fetch(struct wfx_machine *m, u32 *insn);
bool wfx_load(struct wfx_machine *m, u64 va, unsigned int size, struct wfx_value *value);
bool wfx_store(struct wfx_machine *m, u64 va, unsigned int size, struct wfx_value value);

static inline u64 wfx_ones(unsigned int bits)
{
	return bits < 64 ? BIT_ULL(bits) - 1 : ~0ULL;
}

#endif /* KVM_WFX_MACHINE_H */
