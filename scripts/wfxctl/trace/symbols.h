/* SPDX-License-Identifier: GPL-2.0 */
/* A guest's System.map, or a copy of its /proc/kallsyms */
#ifndef WFXCTL_SYMBOLS_H
#define WFXCTL_SYMBOLS_H

#include <stdint.h>
#include <stdio.h>

struct symbol {
	uint64_t address;
	/* NULL for one that is not code, and only ends the function before it */
	char *name;
};

struct symbols {
	struct symbol *symbol;
	size_t count;
};

/* Complains about the file called @title, and returns EXIT_FAILURE; or else 0 */
int symbols_read(struct symbols *symbols, FILE *file, const char *title);
void symbols_free(struct symbols *symbols);

/* The function that holds @address, or NULL */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);

#endif
