/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Entered at EL2 on QEMU's virt machine.  Prints "T" if a WFE at EL1 traps under
 * HCR_EL2.TWE and "N" if it does not, then powers off.
 */
#define UART		0x09000000
#define HCR_RW_TWE	((1 << 31) | (1 << 14))
#define PSR_EL1H_MASKED	0x3c5
#define ESR_EC_WFX	1
#define PSCI_SYSTEM_OFF	0x84000008

vectors:
	adr	x0, vectors
	msr	vbar_el2, x0
	ldr	x0, =HCR_RW_TWE
	msr	hcr_el2, x0
	mov	x0, #PSR_EL1H_MASKED
	msr	spsr_el2, x0
	adr	x0, el1
	msr	elr_el2, x0
	eret

el1:	/* The first one consumes the event that ERET sets. */
	wfe
	wfe
	hvc	#0

	.org	0x400		/* synchronous, from a lower level */
	mrs	x0, esr_el2
	lsr	x0, x0, #26
	cmp	x0, #ESR_EC_WFX
	mov	w1, #'T'
	mov	w2, #'N'
	csel	w1, w1, w2, eq
	mov	x0, #UART
	strb	w1, [x0]
	ldr	x0, =PSCI_SYSTEM_OFF
	smc	#0
