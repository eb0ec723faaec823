// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "units.h"
#include "util.h"

#define DIGITS	"0123456789"

/* The micro sign or the Greek letter can stand for "u" */
static const struct {
	uint64_t ns;
	/* The first is the one that is printed */
	const char *names[8];
} units[] = {
	{ NSEC_PER_SEC, { "s", "sec", "second" } },
	{ NSEC_PER_MSEC, { "ms", "msec", "millisecond" } },
	{ NSEC_PER_USEC, { "us", "usec", "microsecond",
			   "\u00b5s", "\u00b5sec", "\u03bcs", "\u03bcsec" } },
	{ 1, { "ns", "nsec", "nanosecond" } },
};

/* A name that is more than a symbol has a plural */
static bool is_called(const char *text, const char *name)
{
	size_t len = strlen(name);

	return !strncasecmp(text, name, len) &&
	       (!text[len] || (name[len - 1] != 's' && !strcasecmp(text + len, "s")));
}

static uint64_t unit_of(const char *text, uint64_t bare_ns)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		for (const char *const *name = units[i].names; *name; name++) {
			if (is_called(text, *name))
				return units[i].ns;
		}
	}

	return *text ? 0 : bare_ns;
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

const char *time_fault(const char *text, uint64_t bare_ns)
{
	const char *rest = text + strspn(text, DIGITS ". \t");
	uint64_t unit = unit_of(rest, bare_ns), ns;

	/* "1,000us" is a thousand to some writers, and one to others */
	if (*rest == ',')
		return " (write no comma: a fraction is 0.5ms, and a thousand is 1000us)";
	if (rest == text || parse_time(text, bare_ns, &ns) != -EINVAL)
		return "";
	if (!unit)
		return " (the units are ns, us, ms and s)";
	if (unit == 1 && strchr(text, '.'))
		return " (nanoseconds take no point: give another unit, or digits alone)";

	return " (write one number, with nothing between thousands and nothing finer than 1ns)";
}

struct time_text format_time(uint64_t ns)
{
	struct time_text result = { "0" };
	size_t i = 0;

	while (ns % units[i].ns)
		i++;
	if (ns)
		snprintf(result.text, sizeof(result.text), "%" PRIu64 "%s", ns / units[i].ns,
			 units[i].names[0]);

	return result;
}
