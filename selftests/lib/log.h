/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's log. */
#ifndef WFX_LOG_H
#define WFX_LOG_H

/* Returns a descriptor for what is logged from now on. */
int wfx_log_open(void);

/* Shows the new lines, and counts them. */
unsigned int wfx_log_count(int log);

/* The taint flags that a warning, an oops or a sanitizer's report sets. */
unsigned long wfx_log_taints(void);

#endif
