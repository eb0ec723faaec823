/* SPDX-License-Identifier: GPL-2.0 */
/* Text as people type it */
#ifndef WFXCTL_TEXT_H
#define WFXCTL_TEXT_H

#include <stddef.h>

#define SPACE	" \t\n\v\f\r"

/* A copy in which what an editor does not show is white space, with none at either end */
char *trimmed(const char *text);

/* A copy of @len bytes, less a pair of quotes around them */
char *unquoted(const char *text, size_t len);

/* The index of @text in @words, which end in NULL, in any letter case; or -1 */
int find_word(const char *const *words, const char *text, size_t len);

#endif
