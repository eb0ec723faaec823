// SPDX-License-Identifier: GPL-2.0-only
/* The values that each knob takes, as text and through the capability */

#include <linux/array_size.h>
#include <linux/bitops.h>
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kstrtox.h>
#include <linux/string.h>
#include <linux/sysfs.h>
#include <linux/time64.h>

#include "knob.h"

static const char *const trap_choices[] = {
	[KVM_WFX_TRAP_STOCK]	= "stock",
	[KVM_WFX_TRAP_AUTO]	= "auto",
	[KVM_WFX_TRAP_ALWAYS]	= "trap",
	[KVM_WFX_TRAP_NEVER]	= "notrap",
};

static const char *const yield_choices[] = {
	[KVM_WFX_YIELD_STOCK]	= "stock",
	[KVM_WFX_YIELD_PENDING]	= "pending",
	[KVM_WFX_YIELD_IPI]	= "ipi",
	[KVM_WFX_YIELD_WAITER]	= "waiter",
	[KVM_WFX_YIELD_NONE]	= "none",
};

/* By bit number */
static const char *const pv_features[] = { "preempted", "defer", "spinlock", "idle" };

/*
 * A knob takes 0, and @min to @max. A choice spells these as @choices, and a mask
 * as "none" or a list of @bits.
 */
struct knob_type {
	const char *const *choices;
	const char *const *bits;
	const char *word;
	int min, max;
};

static const struct knob_type types[WFX_NR_KNOBS] = {
	[WFX_WFE_TRAP]		= { .choices = trap_choices, .max = ARRAY_SIZE(trap_choices) - 1 },
	[WFX_WFI_TRAP]		= { .choices = trap_choices, .max = ARRAY_SIZE(trap_choices) - 1 },
	[WFX_YIELD]		= { .choices = yield_choices,
				    .max = ARRAY_SIZE(yield_choices) - 1 },
	[WFX_SPIN_NS]		= { .word = "auto", .max = NSEC_PER_MSEC },
	[WFX_PARK_NS]		= { .min = WFX_PARK_MIN_NS, .max = 10 * NSEC_PER_MSEC },
	[WFX_DEFER_NS]		= { .max = NSEC_PER_MSEC },
	[WFX_PV]		= { .bits = pv_features, .max = BIT(ARRAY_SIZE(pv_features)) - 1 },
	[WFX_HALT_POLL_NS]	= { .word = "stock", .max = 10 * NSEC_PER_MSEC },
	[WFX_LOCKED]		= { .max = 1 },
};

static bool in_range_of(const struct knob_type *type, u64 n)
{
	return !n || (n >= type->min && n <= type->max);
}

static bool spells(const char *text, size_t len, const char *word)
{
	return word && strlen(word) == len && !strncasecmp(text, word, len);
}

static int parse_choice(const struct knob_type *type, const char *text, size_t len, int *value)
{
	for (int i = 0; i <= type->max; i++) {
		if (spells(text, len, type->choices[i])) {
			*value = i;
			return 0;
		}
	}

	return -EINVAL;
}

static int find_bit_name(const struct knob_type *type, const char *text, size_t len)
{
	for (int i = 0; i < fls(type->max); i++) {
		if (spells(text, len, type->bits[i]))
			return i;
	}

	return -EINVAL;
}

/* White space, a comma or both stand between two names */
static int parse_mask(const struct knob_type *type, const char *text, size_t len, int *value)
{
	const char *end = text + len;
	int mask = 0;

	if (spells(text, len, "none")) {
		*value = 0;
		return 0;
	}

	for (;;) {
		size_t name_len = strcspn(text, ", \t\n\v\f\r");
		int bit = find_bit_name(type, text, name_len);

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

static int parse_number(const struct knob_type *type, const char *text, size_t len, int *value)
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

/**
 * wfx_knob_parse - convert what somebody wrote to a knob
 * @knob: the knob
 * @text: the text; case and surrounding white space do not matter
 * @fallback: what "default" stands for
 * @value: the result, written only on success
 *
 * Return: 0, -ERANGE for a number out of range, or -EINVAL.
 */
int wfx_knob_parse(enum wfx_knob knob, const char *text, int fallback, int *value)
{
	const struct knob_type *type = &types[knob];
	size_t len;

	text = skip_spaces(text);
	len = strlen(text);
	while (len && isspace(text[len - 1]))
		len--;

	if (spells(text, len, "default"))
		*value = fallback;
	else if (spells(text, len, type->word))
		*value = WFX_WORD;
	else if (type->choices)
		return parse_choice(type, text, len, value);
	else if (type->bits)
		return parse_mask(type, text, len, value);
	else
		return parse_number(type, text, len, value);

	return 0;
}

int wfx_knob_from_cap(enum wfx_knob knob, u64 arg, int *value)
{
	if (knob == WFX_SPIN_NS && arg == KVM_WFX_SPIN_AUTO)
		*value = WFX_WORD;
	else if (in_range_of(&types[knob], arg))
		*value = arg;
	else
		return -EINVAL;

	return 0;
}

static int format_mask(const struct knob_type *type, unsigned long mask, char *page)
{
	int len = 0, i;

	if (!mask)
		return sysfs_emit(page, "none\n");

	for_each_set_bit(i, &mask, fls(type->max))
		len += sysfs_emit_at(page, len, "%s%c", type->bits[i], mask >> i == 1 ? '\n' : ' ');

	return len;
}

int wfx_knob_format(enum wfx_knob knob, int value, bool list_choices, char *page)
{
	const struct knob_type *type = &types[knob];
	int len = 0;

	if (value == WFX_WORD)
		return sysfs_emit(page, "%s\n", type->word);
	if (type->bits)
		return format_mask(type, value, page);
	if (!type->choices)
		return sysfs_emit(page, "%d\n", value);
	if (!list_choices)
		return sysfs_emit(page, "%s\n", type->choices[value]);

	for (int i = 0; i <= type->max; i++)
		len += sysfs_emit_at(page, len, i == value ? "[%s]%c" : "%s%c",
				     type->choices[i], i == type->max ? '\n' : ' ');

	return len;
}
