// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "name.h"
#include "util.h"

/* A value runs up to a single comma. A double one stands for itself. */
static char *take_value(const char **text)
{
	char *value = must(malloc(strlen(*text) + 1)), *out = value;
	const char *in = *text;

	while (*in && (*in != ',' || *++in == ','))
		*out++ = *in++;
	*out = '\0';
	*text = in;

	return value;
}

/* "web", "web,debug-threads=on" or "process=x,guest=web" */
static void take_option(const char *text, char **name)
{
	for (bool first = true; *text; first = false) {
		size_t key = strcspn(text, "=,");
		bool keyed = text[key] == '=';
		bool is_name = keyed ? !strncmp(text, "guest=", key + 1) : first;
		char *value;

		if (keyed)
			text += key + 1;
		value = take_value(&text);

		free(is_name ? *name : value);
		if (is_name)
			*name = value;
	}
}

char *guest_name(const char *cmdline, size_t size)
{
	const char *previous = "";
	char *name = NULL;

	for (const char *arg = cmdline; arg < cmdline + size; arg += strlen(arg) + 1) {
		bool is_value = !strcmp(previous, "-name") || !strcmp(previous, "--name");

		if (is_value)
			take_option(arg, &name);
		previous = is_value ? "" : arg;
	}

	return name;
}
