/* SPDX-License-Identifier: GPL-2.0 */
/* Where a page is, and swapping it out to a small device of the test's own. */
#ifndef WFX_SWAP_H
#define WFX_SWAP_H

#include <linux/types.h>

/* Returns false without swap or loop devices. The device stays until the clean-up. */
bool wfx_swap_out(void *page);
bool wfx_is_swapped(void *page);
u64 wfx_page_frame(void *page);

void wfx_swap_cleanup(void);

#endif
