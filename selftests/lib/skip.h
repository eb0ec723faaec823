/* SPDX-License-Identifier: GPL-2.0 */
/* Skipping the present case from any function or thread. */
#ifndef WFX_SKIP_H
#define WFX_SKIP_H

#include <linux/compiler.h>

/* Where the harness looks for the reason. */
extern char *wfx_skip_reason;

void __noreturn wfx_skip(const char *reason);

#endif
