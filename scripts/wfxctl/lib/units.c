// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "units.h"
#include "util.h"

#define DIGITS	"0123456789"

static const struct {
	const char *name;
	uint64_t ns;
} units[] = {
	{ "s", NSEC_PER_SEC },
	{ "ms", NSEC_PER_MSEC },
	{ "us", NSEC_PER_USEC },
	{ "ns", 1 },
	/* The micro sign, and the Greek letter */
	{ "\u00b5s", NSEC_PER_USEC },
	{ "\u03bcs", NSEC_PER_USEC },
};

static uint64_t unit_of(const char *name, uint64_t bare_ns)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcasecmp(name, units[i].name))
			return units[i].ns;
	}

	return *name ? 0 : bare_ns;
}

int parse_time(const char *text, uint64_t bare_ns, uint64_t *ns)
{
	size_t whole = strspn(text, DIGITS);
	const char *fraction = text + whole + (text[whole] == '.');
	size_t places = strspn(fraction, DIGITS);
	uint64_t unit, sum = 0;

	unit = unit_of(fraction + places + strspn(fraction + places, " \t"), bare_ns);
	if (!unit || !(whole + places))
		return -EINVAL;

	/* "10.000" may be ten thousand to its writer, and is no way to say 10 ns */
	if (unit == 1 && text[whole] == '.')
		return -EINVAL;

	for (size_t i = 0; i < whole; i++) {
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, (text[i] - '0') * unit, &sum))
			return -ERANGE;
	}

	for (size_t i = 0; i < places; i++) {
		unit /= 10;
		if (!unit && fraction[i] != '0')
			return -EINVAL;
		if (__builtin_add_overflow(sum, (fraction[i] - '0') * unit, &sum))
			return -ERANGE;
	}

	*ns = sum;

	return 0;
}

struct time_text format_time(uint64_t ns)
{
	struct time_text result = { "0" };
	size_t i = 0;

	while (ns % units[i].ns)
		i++;
	if (ns)
		snprintf(result.text, sizeof(result.text), "%" PRIu64 "%s", ns / units[i].ns,
			 units[i].name);

	return result;
}
