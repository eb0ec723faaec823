/* SPDX-License-Identifier: GPL-2.0-only */
/* Private to machine.c, which executes a guest's instructions, and loop.c, which judges them */
#ifndef KVM_WFX_MACHINE_H
#define KVM_WFX_MACHINE_H

#include <linux/bits.h>

#include "loop.h"

/* These bound the work that a guest can cause */
#define WFX_MAX_LOADS	12
#define WFX_MAX_CELLS	20
#define WFX_MAX_READS	48

#define WFX_LINE_INSNS	32

/* Where a value is from. Bit N of the first is loads[N]. */
#define WFX_FROM_LOADS	GENMASK(WFX_MAX_LOADS - 1, 0)
/* It is the very value of its one load, which was of up to 4 bytes, or of 8 */
#define WFX_WHOLE_W	BIT(12)
#define WFX_WHOLE_X	BIT(13)
#define WFX_WHOLE	(WFX_WHOLE_W | WFX_WHOLE_X)
/* It differs from one pass through the loop to the next */
#define WFX_CHANGING	BIT(14)
/* The real machine would have another */
#define WFX_GUESSED	BIT(15)

struct wfx_value {
	u64 bits;
	u16 from;
};

/* An aligned doubleword. @known and @written have a bit for each byte. */
struct wfx_cell {
	u64 va, bits;
	/* What it held when this pass began, if @fetched */
	u64 first;
	u16 from;
	u8 known, written;
	bool fetched;
};

/* A conditional branch. With @unequal, all that it found is that a load is not @other. */
struct wfx_test {
	u16 from;
	bool unequal;
	u64 other;
	/* Where it did not go */
	u64 else_pc;
};

struct wfx_machine {
	const struct wfx_guest *guest;

	/* x[31] is the stack pointer. The @flags may have @compared a whole load to that. */
	struct wfx_value x[32], flags;
	u64 pc, compared;
	/* The registers that the flags were last set from */
	u32 flag_regs;

	unsigned int nr_loads, nr_cells, nr_reads;
	/* Of bytes that the machine had not written */
	struct wfx_word loads[WFX_MAX_LOADS];
	/* Those that it has written since */
	u16 own_loads;
	struct wfx_cell cells[WFX_MAX_CELLS];

	/* For loop.c to clear: what has been written, and whether there was a load */
	u32 set_regs, set_cells;
	bool loaded;
	/* Two changing values have been mixed */
	bool computed;
	struct wfx_test test;

	u64 line_va;
	u32 line[WFX_LINE_INSNS];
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
