/* SPDX-License-Identifier: GPL-2.0 */
/* Small text files, as in sysfs, procfs and tracefs. */
#ifndef WFX_FILE_H
#define WFX_FILE_H

#include <linux/compiler.h>
#include <linux/types.h>

/* Strings from these two live in a ring: copy one that must outlast a few more calls. */
char *wfx_format(const char *fmt, ...) __printf(1, 2);
char *wfx_read(const char *dir, const char *name);

u64 wfx_read_number(const char *dir, const char *name);
bool wfx_exists(const char *dir, const char *name);

/* Returns 0 or the errno of the write. */
int wfx_try_write(const char *dir, const char *name, const char *text);
void wfx_write(const char *dir, const char *name, const char *text);

#endif
