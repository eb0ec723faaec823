/* SPDX-License-Identifier: GPL-2.0 */
/* Skipping a case that the host is too slow to show anything by. */
#ifndef WFX_SPEED_H
#define WFX_SPEED_H

/* For what must happen within a fraction of a time slice. KASAN under an emulator is slower. */
#define WFX_BRISK_EXIT_US	100

/* For what must happen within microseconds. In the rig, that takes counted mode. */
#define WFX_QUICK_EXIT_US	5

void wfx_need_exits_under(unsigned int us);

#endif
