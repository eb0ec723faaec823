// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"
#include "util.h"

char *trimmed(const char *text)
{
	/* The byte-order mark, and the two spaces that do not break a line */
	static const char *const unseen[] = { "\ufeff", "\u00a0", "\u202f" };
	char *copy = must(malloc(strlen(text) + 1));
	size_t len = 0;

	while (*text) {
		size_t width = 0;
		char c;

		for (size_t i = 0; i < ARRAY_SIZE(unseen); i++) {
			if (!strncmp(text, unseen[i], strlen(unseen[i])))
				width = strlen(unseen[i]);
		}

		c = width ? ' ' : *text;
		if (len || !isspace((unsigned char)c))
			copy[len++] = c;
		text += width ? width : 1;
	}

	while (len && isspace((unsigned char)copy[len - 1]))
		len--;
	copy[len] = '\0';

	return copy;
}

char *unquoted(const char *text, size_t len)
{
	bool quoted = len >= 2 && (*text == '"' || *text == '\'') && text[len - 1] == *text;

	return must(strndup(text + quoted, len - 2 * quoted));
}

int find_word(const char *const *words, const char *text, size_t len)
{
	for (int i = 0; words[i]; i++) {
		if (strlen(words[i]) == len && !strncasecmp(words[i], text, len))
			return i;
	}

	return -1;
}
