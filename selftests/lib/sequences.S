/* SPDX-License-Identifier: GPL-2.0 */
/* See sequences.h. x0 is the word's address and x1 the value. */

	.text

/* A WFE that finds the event register set neither waits nor traps: clear it first. */
.macro	begin, name
	.global	\name
	.type	\name, %function
\name:
	sevl
	wfe
.endm

.macro	sequence, name, load, compare, branch, wait=wfe
	begin	\name
	\load
	\compare
	\branch, 1f
	\wait
1:	ret
.endm

sequence wfx_cmpwait8,		"ldxrb w2, [x0]", "eor w2, w2, w1", "cbnz w2"
sequence wfx_cmpwait16,		"ldxrh w2, [x0]", "eor w2, w2, w1", "cbnz w2"
sequence wfx_cmpwait32,		"ldxr w2, [x0]",  "eor w2, w2, w1", "cbnz w2"
sequence wfx_cmpwait64,		"ldxr x2, [x0]",  "eor x2, x2, x1", "cbnz x2"
sequence wfx_cmpwait_acquire,	"ldaxr x9, [x0]", "eor x9, x9, x1", "cbnz x9"

sequence wfx_plain_load,	"ldr x2, [x0]",   "eor x2, x2, x1", "cbnz x2"
sequence wfx_subtract,		"ldxr x2, [x0]",  "sub x2, x2, x1", "cbnz x2"
sequence wfx_other_branch,	"ldxr x2, [x0]",  "eor x2, x2, x1", "cbz x0"

sequence wfx_load_over_base,	"ldxr x0, [x0]",  "eor x2, x0, x1", "cbnz x2"
sequence wfx_eor_over_base,	"ldxr x2, [x0]",  "eor x0, x2, x1", "cbnz x0"
sequence wfx_eor_over_value,	"ldxr x2, [x0]",  "eor x1, x2, x1", "cbnz x1"

begin wfx_bare_wfe
	wfe
	ret

	.global	wfx_wfe_then_load
	.type	wfx_wfe_then_load, %function
wfx_wfe_then_load:
	sevl
1:	wfe
	ldaxr	x2, [x0]
	cmp	x2, x1
	b.ne	1b
	ret

begin wfx_cmpwait_sp
	mov	x3, sp
	mov	sp, x0
	ldxr	x2, [sp]
	eor	x2, x2, x1
	cbnz	x2, 1f
	wfe
1:	mov	sp, x3
	ret

.macro	untouched, name, load, r
	begin	\name
	mov	x2, xzr
	b	2f
	\load	\r\()2, [x0]
	eor	\r\()2, \r\()2, \r\()1
	cbnz	\r\()2, 1f
2:	wfe
1:	ret
.endm

untouched wfx_cmpwait_untouched,	ldxr, x
untouched wfx_cmpwait_untouched32,	ldxr, w
untouched wfx_cmpwait_untouched8,	ldxrb, w

/* Waits for at most a 256th of a second. */
begin wfx_timed_wait
	mrs	x3, cntvct_el0
	mrs	x4, cntfrq_el0
	add	x3, x3, x4, lsr #8
	ldxr	x2, [x0]
	eor	x2, x2, x1
	cbnz	x2, 1f
	msr	s0_3_c1_c0_0, x3	/* wfet x3 */
1:	ret

	.section .note.GNU-stack, "", %progbits
