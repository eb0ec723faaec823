// SPDX-License-Identifier: GPL-2.0
/* Waits in WFE for a word that never changes, as firmware keeps a secondary CPU. */
#include <stdatomic.h>

static atomic_int released;

int main(void)
{
	/* Each WFE costs the emulator microseconds, so there should not be many. */
	while (!released)
		asm volatile("wfe; .rept 64; nop; .endr");
	return 0;
}
