/* SPDX-License-Identifier: GPL-2.0 */
/* A VM's owner chooses its name, which can hold any bytes */
#ifndef WFXCTL_ESCAPE_H
#define WFXCTL_ESCAPE_H

enum audience {
	FOR_TERMINAL,	/* \xNN for control characters and for what is not UTF-8 */
	FOR_SHELL,	/* the same, for the inside of $'...' */
	FOR_JSON,	/* the inside of a string; U+FFFD for what is not UTF-8 */
	FOR_PROMETHEUS,	/* the inside of a label's value; likewise */
};

/* Returns valid UTF-8 without a newline, for the caller to free */
char *escape(const char *text, enum audience audience);

/* One word for a command that the user may paste into bash, for the caller to free */
char *shell_word(const char *text);

/* Prints @text escaped, and in quotes unless it is for a terminal */
void print_escaped(const char *text, enum audience audience);

#endif
