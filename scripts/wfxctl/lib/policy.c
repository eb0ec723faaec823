// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "policy.h"
#include "units.h"
#include "util.h"

#define SPACE		" \t\n\v\f\r"
#define VALUE_SIZE	sizeof(((struct policy *)NULL)->value[0])

const struct wfx_knob_type wfx_knobs[WFX_NR_KNOBS] = WFX_KNOB_TYPES;

/* A copy in which what an editor does not show is white space, with none at either end */
static char *trimmed(const char *text)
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

static int find_word(const char *const *words, const char *text, size_t len)
{
	for (int i = 0; words[i]; i++) {
		if (strlen(words[i]) == len && !strncasecmp(words[i], text, len))
			return i;
	}

	return -1;
}

/* White space, a comma or both stand between two items */
static bool parse_list(const struct wfx_knob_type *knob, const char *text, char *value)
{
	unsigned int mask = 0;
	int len = 0;

	for (;;) {
		size_t item_len = strcspn(text, "," SPACE);
		int item = find_word(knob->items, text, item_len);

		if (item < 0)
			return false;

		mask |= 1U << item;
		text += item_len + strspn(text + item_len, SPACE);
		if (!*text)
			break;
		if (*text == ',')
			text += 1 + strspn(text + 1, SPACE);
	}

	for (int i = 0; knob->items[i]; i++) {
		if (mask & 1U << i)
			len += snprintf(value + len, VALUE_SIZE - len, "%s%s", len ? "," : "",
					knob->items[i]);
	}

	return true;
}

static bool parse_value(const struct wfx_knob_type *knob, const char *text, char *value)
{
	int word = find_word(knob->words, text, strlen(text));
	uint64_t ns;

	if (word >= 0 || !strcasecmp(text, "default")) {
		snprintf(value, VALUE_SIZE, "%s", word >= 0 ? knob->words[word] : "default");
		return true;
	}

	if (knob->items[0])
		return parse_list(knob, text, value);

	if (!knob->max_ns || parse_time(text, 1, &ns) || ns > knob->max_ns ||
	    (ns && ns < knob->min_ns))
		return false;

	snprintf(value, VALUE_SIZE, "%" PRIu64, ns);

	return true;
}

char *describe_knob(enum wfx_knob id)
{
	const struct wfx_knob_type *knob = &wfx_knobs[id];
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (const char *const *word = knob->words; *word; word++)
		fprintf(out, "%s, ", *word);
	if (knob->min_ns)
		fputs("0, ", out);
	if (knob->max_ns)
		fprintf(out, "%s to %s, ", format_time(knob->min_ns).text,
			format_time(knob->max_ns).text);
	for (int i = 0; knob->items[i]; i++)
		fprintf(out, "%s%s,%s", i ? "" : "a list out of ", knob->items[i],
			knob->items[i + 1] ? "" : " ");
	fputs("or default", out);

	return must(fclose(out) ? NULL : text);
}

static int knob_called(const char *key)
{
	for (int id = 0; id < WFX_NR_KNOBS; id++) {
		if (!strcasecmp(key, wfx_knobs[id].name))
			return id;
	}

	return -ENOENT;
}

int find_knob(const char *key)
{
	int id = knob_called(key), len = 0;
	char names[WFX_NR_KNOBS * 16];

	if (id >= 0)
		return id;

	for (id = 0; id < WFX_NR_KNOBS; id++)
		len += snprintf(names + len, sizeof(names) - len, "%s%s", id ? ", " : "",
				wfx_knobs[id].name);
	complain("unknown key '%s'; the keys are %s", key, names);

	return -ENOENT;
}

int policy_set(struct policy *policy, const char *key, const char *value)
{
	char *name = trimmed(key), *text = trimmed(value);
	int id = find_knob(name), ret = -EINVAL;

	if (id < 0) {
		ret = id;
	} else if (policy->value[id][0]) {
		complain("%s is given twice", wfx_knobs[id].name);
	} else if (parse_value(&wfx_knobs[id], text, policy->value[id])) {
		ret = 0;
	} else {
		char *allowed = describe_knob(id);

		complain("%s cannot be '%s'%s; it takes %s", wfx_knobs[id].name, text,
			 wfx_knobs[id].max_ns ? time_fault(text, 1) : "", allowed);
		free(allowed);
	}

	free(text);
	free(name);

	return ret;
}

static char *skip_space(char *text)
{
	return text + strspn(text, SPACE);
}

/* The "=" behind the word at @text, if that is a key */
static char *equals_of(char *text)
{
	text = skip_space(text + strcspn(text, "=" SPACE));

	return *text == '=' ? text : NULL;
}

/* A value is one word. A time or a list can have more, and runs up to the next key. */
static char *end_of_value(const char *key, char *text)
{
	int id = knob_called(key);
	bool is_word = id >= 0 && !wfx_knobs[id].max_ns && !wfx_knobs[id].items[0];

	for (char *word; *(word = skip_space(text)) && !equals_of(word);) {
		text = word + strcspn(word, SPACE);
		if (is_word)
			break;
	}

	return text;
}

/* Takes the setting at *@text, and steps over it even if it is bad */
static int take_setting(struct policy *policy, char **text)
{
	char *start = *text, *equals = equals_of(start), *key, *value;
	int ret = -EINVAL;

	key = must(strndup(start, strcspn(start, "=" SPACE)));
	if (equals) {
		*text = end_of_value(key, equals + 1);
		start = skip_space(equals + 1);
		if (*text - start >= 2 && strchr("\"'", *start) && (*text)[-1] == *start)
			value = must(strndup(start + 1, *text - start - 2));
		else
			value = must(strndup(equals + 1, *text - equals - 1));
		ret = policy_set(policy, key, value);
		free(value);
	} else {
		*text += strlen(key);
		complain("'%s' is not of the form key=value", key);
	}
	free(key);

	return ret;
}

int policy_parse(struct policy *policy, const char *settings)
{
	char *text = trimmed(settings);
	struct policy parsed = {};
	int ret = 0;

	for (char *comment = text; (comment = strchr(comment, '#'));)
		memset(comment, ' ', strcspn(comment, "\r\n"));

	for (char *rest = skip_space(text); *rest; rest = skip_space(rest)) {
		if (take_setting(&parsed, &rest))
			ret = -EINVAL;
	}
	free(text);

	if (!ret && policy_is_empty(&parsed)) {
		complain("there is no setting of the form key=value");
		ret = -EINVAL;
	}
	if (!ret)
		*policy = parsed;

	return ret;
}

void policy_print(const struct policy *policy, FILE *file, char separator)
{
	for (int id = 0; id < WFX_NR_KNOBS; id++) {
		if (policy->value[id][0])
			fprintf(file, "%s=%s%c", wfx_knobs[id].name, policy->value[id], separator);
	}
}

bool policy_is_empty(const struct policy *policy)
{
	for (int id = 0; id < WFX_NR_KNOBS; id++) {
		if (policy->value[id][0])
			return false;
	}

	return true;
}

bool policy_has(const struct policy *policy, enum wfx_knob knob, const char *value)
{
	return !strcmp(policy->value[knob], value);
}
