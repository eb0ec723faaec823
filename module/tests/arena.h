/* SPDX-License-Identifier: GPL-2.0-only */
/* A guest for dry runs, whose code the assembler encodes and whose data is one array */
#ifndef KVM_WFX_ARENA_H
#define KVM_WFX_ARENA_H

#include <linux/string.h>
#include <linux/uaccess.h>

#include "../policy/loop.h"

#define ARENA_WORDS	512
#define STACK_WORD	400
#define CLOCK		1000

/* The address of the label 0 in @text */
#define CODE(section, text)							\
({										\
	u64 start;								\
										\
	asm(".pushsection " section "\n.arch_extension lse\n.balign 4\n" text	\
	    "\n.popsection\nadrp %0, 0b\nadd %0, %0, :lo12:0b" : "=r" (start));	\
	start;									\
})

static bool read_own_memory(void *context, u64 va, void *buf, unsigned int len)
{
	return !copy_from_kernel_nofault(buf, (void *)va, len);
}

static u64 read_arena_reg(void *arena, enum wfx_system_reg reg)
{
	return reg == WFX_CLOCK || reg == WFX_CNTFRQ ? CLOCK : (u64)arena;
}

/* x0 and the thread's registers point to @arena, which has the stack too */
static struct wfx_guest guest_at(u64 pc, u64 *arena, bool kernel)
{
	return (struct wfx_guest){
		.x = { [0] = (u64)arena, [31] = (u64)(arena + STACK_WORD) },
		.pc = pc,
		.kernel = kernel,
		.context = arena,
		.read = read_own_memory,
		.system_reg = read_arena_reg,
	};
}

#endif /* KVM_WFX_ARENA_H */
