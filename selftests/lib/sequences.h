/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ways for a guest to wait once while *@word equals @value. Each is position
 * independent, uses no stack and ends at its first RET.
 */
#ifndef WFX_SEQUENCES_H
#define WFX_SEQUENCES_H

#include <linux/types.h>

typedef void wfx_sequence_t(void *word, u64 value);

/* Linux's __cmpwait, and forms of it that the host recognises too. */
wfx_sequence_t wfx_cmpwait8, wfx_cmpwait16, wfx_cmpwait32, wfx_cmpwait64;
wfx_sequence_t wfx_cmpwait_acquire, wfx_cmpwait_sp, wfx_timed_wait;

/* Branches over its load, so that only the host would touch the word. */
wfx_sequence_t wfx_cmpwait_untouched, wfx_cmpwait_untouched32, wfx_cmpwait_untouched8;

/* The load, EOR, CBNZ, WFE and RET. */
#define WFX_LOAD_TO_END	5

/* Not __cmpwait. */
wfx_sequence_t wfx_bare_wfe, wfx_plain_load, wfx_subtract, wfx_other_branch;

/* This one waits until *@word equals @value. */
wfx_sequence_t wfx_wfe_then_load;

/* One register plays two parts, so that the address or the value is gone at the WFE. */
wfx_sequence_t wfx_load_over_base, wfx_eor_over_base, wfx_eor_over_value;

#define WFX_INSN_RET	0xd65f03c0

/* The number of instructions, the RET included. */
static inline unsigned int wfx_sequence_length(wfx_sequence_t *sequence)
{
	const u32 *insn = (const u32 *)sequence;
	unsigned int length = 1;

	while (*insn++ != WFX_INSN_RET)
		length++;
	return length;
}

#endif
