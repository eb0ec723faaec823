// SPDX-License-Identifier: GPL-2.0-only
/* The values that each knob takes, as text and through the capability */

#include "ui.h"

#include <linux/ctype.h>

const struct wfx_knob_type wfx_knobs[WFX_NR_KNOBS] = WFX_KNOB_TYPES;

static int count(const char *const *names)
{
	int n = 0;

	while (names[n])
		n++;

	return n;
}

static bool in_range_of(const struct wfx_knob_type *type, u64 n)
{
	if (type->kind == WFX_TIME)
		return !n || (n >= type->min_ns && n <= type->max_ns);

	return n < (type->kind == WFX_LIST ? BIT(count(type->items)) : count(type->words));
}

static bool spells(const char *text, size_t len, const char *word)
{
	return strlen(word) == len && !strncasecmp(text, word, len);
}

static int find_name(const char *const *names, const char *text, size_t len)
{
	for (int i = 0; names[i]; i++) {
		if (spells(text, len, names[i]))
			return i;
	}

	return -EINVAL;
}

/* White space, a comma or both stand between two names */
static int parse_mask(const struct wfx_knob_type *type, const char *text, size_t len, int *value)
{
	const char *end = text + len;
	int mask = 0;

	for (;;) {
		size_t name_len = strcspn(text, ", \t\n\v\f\r");
		int bit = find_name(type->items, text, name_len);

		if (bit < 0)
			return bit;

		mask |= BIT(bit);
		text = skip_spaces(text + name_len);
		if (text >= end)
			break;
		if (*text == ',')
			text = skip_spaces(text + 1);
	}

	*value = mask;

	return 0;
}

static int parse_number(const struct wfx_knob_type *type, const char *text, size_t len, int *value)
{
	char digits[32];
	s64 n;
	int ret;

	/* Too long to convert: only digits make it a number, and a large one */
	if (len >= sizeof(digits))
		return strspn(text, "0123456789") == len ? -ERANGE : -EINVAL;

	strscpy(digits, text, len + 1);
	ret = kstrtos64(digits, 10, &n);
	if (ret)
		return ret;
	if (!in_range_of(type, n))
		return -ERANGE;

	*value = n;

	return 0;
}

/*
 * Case and surrounding white space do not matter, and "default" stands for @fallback.
 * Returns -ERANGE for a number out of range, or -EINVAL, and then leaves @value alone.
 */
int wfx_knob_parse(enum wfx_knob knob, const char *text, int fallback, int *value)
{
	const struct wfx_knob_type *type = &wfx_knobs[knob];
	size_t len;
	int word;

	text = skip_spaces(text);
	len = strlen(text);
	while (len && isspace(text[len - 1]))
		len--;

	word = find_name(type->words, text, len);
	if (spells(text, len, "default"))
		*value = fallback;
	else if (word >= 0)
		*value = type->kind == WFX_TIME ? WFX_WORD : word;
	else if (type->kind == WFX_LIST)
		return parse_mask(type, text, len, value);
	else
		return type->kind == WFX_CHOICE ? word : parse_number(type, text, len, value);

	return 0;
}

int wfx_knob_from_cap(enum wfx_knob knob, u64 arg, int *value)
{
	if ((knob == WFX_SPIN_NS && arg == KVM_WFX_SPIN_AUTO) ||
	    (knob == WFX_SAMPLE_NS && arg == KVM_WFX_SAMPLE_AUTO))
		*value = WFX_WORD;
	else if (in_range_of(&wfx_knobs[knob], arg))
		*value = arg;
	else
		return -EINVAL;

	return 0;
}

static int format_mask(const struct wfx_knob_type *type, unsigned long mask, char *page)
{
	int len = 0, i;

	if (!mask)
		return sysfs_emit(page, "%s\n", type->words[0]);

	for_each_set_bit(i, &mask, count(type->items))
		len += sysfs_emit_at(page, len, "%s%c", type->items[i],
				     mask >> i == 1 ? '\n' : ' ');

	return len;
}

int wfx_knob_format(enum wfx_knob knob, int value, bool list_choices, char *page)
{
	const struct wfx_knob_type *type = &wfx_knobs[knob];
	int len = 0;

	if (value == WFX_WORD)
		return sysfs_emit(page, "%s\n", type->words[0]);
	if (type->kind == WFX_LIST)
		return format_mask(type, value, page);
	if (type->kind != WFX_CHOICE)
		return sysfs_emit(page, "%d\n", value);
	if (!list_choices)
		return sysfs_emit(page, "%s\n", type->words[value]);

	for (int i = 0; type->words[i]; i++)
		len += sysfs_emit_at(page, len, i == value ? "[%s]%c" : "%s%c",
				     type->words[i], type->words[i + 1] ? ' ' : '\n');

	return len;
}
