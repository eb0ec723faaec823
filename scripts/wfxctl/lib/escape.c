// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "escape.h"
#include "util.h"

#define REPLACEMENT	"\xef\xbf\xbd"

/* Returns the length of the character at @s, or 0 if that is not UTF-8 */
static int decode(const unsigned char *s, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	int len = *s < 0x80 ? 1 : *s < 0xc0 ? 0 : *s < 0xe0 ? 2 : *s < 0xf0 ? 3 : *s < 0xf8 ? 4 : 0;

	*code = len == 1 ? *s : *s & (0x7f >> len);
	for (int i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (s[i] & 0x3f);
	}

	if (*code < least[len] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
		return 0;

	return len;
}

static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

char *escape(const char *text, enum audience audience)
{
	const unsigned char *s = (const unsigned char *)text;
	char *result;
	size_t size;
	FILE *out = must(open_memstream(&result, &size));

	for (int len; *s; s += len ? len : 1) {
		uint32_t code;

		len = decode(s, &code);
		if (audience <= FOR_SHELL && (!len || is_control(code))) {
			fprintf(out, "\\x%02x", *s);
			len = 1;
		} else if (!len) {
			fputs(REPLACEMENT, out);
		} else if (code == '\\' || (code == '"' && audience > FOR_SHELL) ||
			   (code == '\'' && audience == FOR_SHELL)) {
			fprintf(out, "\\%c", *s);
		} else if (code == '\n') {
			fputs("\\n", out);
		} else if (is_control(code) && audience == FOR_JSON) {
			fprintf(out, "\\u%04x", code);
		} else {
			fwrite(s, 1, len, out);
		}
	}

	return must(fclose(out) ? NULL : result);
}

char *shell_word(const char *text)
{
	char *escaped = escape(text, FOR_SHELL), *word;
	bool plain = *text;

	for (const char *c = text; *c; c++)
		plain &= isalnum((unsigned char)*c) || strchr("/_.,:@+-", *c);

	word = format(plain ? "%s" : "$'%s'", escaped);
	free(escaped);

	return word;
}

void print_escaped(const char *text, enum audience audience)
{
	char *escaped = escape(text, audience);

	printf(audience == FOR_TERMINAL ? "%s" : "\"%s\"", escaped);
	free(escaped);
}
