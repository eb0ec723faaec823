// SPDX-License-Identifier: GPL-2.0
/* Waits in WFE for a word that never changes, as firmware keeps a secondary CPU. */

static _Atomic int released;

int main(void)
{
	while (!released)
		asm volatile("wfe");
	return 0;
}
