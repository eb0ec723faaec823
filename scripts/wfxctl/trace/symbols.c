// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/util.h"
#include "symbols.h"

#define SPACE		" \t\r\n"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* An address further than this from any symbol is in something that the file lacks */
#define LARGEST_FUNCTION	(256 * 1024)

/* "ffff800080010000 T _stext", perhaps with "[module]" behind it */
static bool take_line(struct symbols *symbols, char *line)
{
	char *address = strtok(line, SPACE), *type = strtok(NULL, SPACE);
	char *name = strtok(NULL, SPACE), *end;
	struct symbol symbol;

	/* nm lists undefined symbols without an address */
	if (!address || (!address[1] && strchr("Uw", *address) && type && !name))
		return true;
	if (!name || type[1] || !isxdigit((unsigned char)*address))
		return false;
	/* More than a module's name: lines have run together */
	if (strtok(NULL, SPACE) && strtok(NULL, SPACE))
		return false;

	errno = 0;
	symbol.address = strtoull(address, &end, 16);
	if (*end || errno)
		return false;

	symbol.name = strchr("TtWw", *type) ? must(strdup(name)) : NULL;
	symbols->symbol = grow(symbols->symbol, &symbols->count, sizeof(symbol));
	symbols->symbol[symbols->count - 1] = symbol;

	return true;
}

/* Of those at one address the last is found. Labels like __lock_text_start come first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (!a->name || !b->name)
		return !!a->name - !!b->name;

	return (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
}

int symbols_read(struct symbols *symbols, FILE *file, const char *title)
{
	size_t size, number = 0;
	char *line = NULL;
	int ret = 0;

	*symbols = (struct symbols){};
	while (!ret && getline(&line, &size, file) >= 0) {
		size_t skip = number++ || strncmp(line, BYTE_ORDER_MARK, 3) ? 0 : 3;

		if (!take_line(symbols, line + skip))
			ret = complain("%s:%zu: expected 'address type name', as in a System.map",
				       title, number);
	}
	if (!ret && ferror(file))
		ret = complain("%s: %s", title, strerror(errno));
	free(line);

	if (!ret && symbols->count)
		qsort(symbols->symbol, symbols->count, sizeof(*symbols->symbol), compare_symbols);
	if (!ret && (!symbols->count || !symbols->symbol[symbols->count - 1].address))
		ret = complain("%s has no addresses; /proc/kallsyms shows them only to root",
			       title);

	if (ret)
		symbols_free(symbols);

	return ret;
}

void symbols_free(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++)
		free(symbols->symbol[i].name);
	free(symbols->symbol);
	*symbols = (struct symbols){};
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->count;
	const struct symbol *found;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->symbol[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;

	found = &symbols->symbol[low - 1];

	return found->name && address - found->address < LARGEST_FUNCTION ? found : NULL;
}
