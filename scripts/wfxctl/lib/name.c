// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "name.h"
#include "text.h"
#include "util.h"

/* The kubelet has a directory <namespace>_<name>_<uid> here for each pod */
#define POD_LOGS	"/var/log/pods/"
#define POD_UID_MIN	32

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

/* The value of @option, if @arg is that; @arg is followed by more arguments up to @end */
static const char *value_of(const char *option, const char *arg, const char *end)
{
	size_t len = strlen(option);

	if (strncmp(arg, option, len) || (arg[len] && arg[len] != '='))
		return NULL;

	return arg + len + 1 < end ? arg + len + 1 : NULL;
}

/* "web" for /run/vms/web.sock and for /run/web/api.sock */
static char *socket_name(const char *option)
{
	static const char *const generic[] = {
		"", "api", "ch", "clh", "clh-api", "cloud-hypervisor", "fc", "firecracker",
		"run", "tmp", NULL
	};
	const char *start = strncmp(option, "path=", strlen("path=")) ? option :
								      option + strlen("path=");
	char *path = must(strndup(start, strcspn(start, ","))), *name = NULL;
	char *last = basename(path), *dot = strrchr(last, '.');
	size_t len = dot ? (size_t)(dot - last) : strlen(last);

	if (find_word(generic, last, len) >= 0) {
		last = basename(dirname(path));
		len = strspn(last, "./") == strlen(last) ? 0 : strlen(last);
	}
	if (find_word(generic, last, len) < 0 && strncmp(option, "fd=", strlen("fd=")))
		name = must(strndup(last, len));
	free(path);

	return name;
}

char *guest_name(const char *cmdline, size_t size)
{
	const char *previous = "", *end = cmdline + size, *id = NULL, *socket = NULL, *value;
	char *name = NULL;

	for (const char *arg = cmdline; arg < end; arg += strlen(arg) + 1) {
		bool is_value = !strcmp(previous, "-name") || !strcmp(previous, "--name");

		if (is_value)
			take_option(arg, &name);
		previous = is_value ? "" : arg;

		value = value_of("--id", arg, end);
		if (value && strstr(cmdline, "firecracker"))
			id = value;
		value = value_of("--api-sock", arg, end) ?: value_of("--api-socket", arg, end);
		if (value)
			socket = value;
	}

	return name ? name : id ? must(strdup(id)) : socket ? socket_name(socket) : NULL;
}

/* Under systemd's driver of cgroups, the dashes of the uid are underscores */
static char *pod_uid(const char *cgroup)
{
	for (const char *c = strstr(cgroup, "kubepods"); c; c = strstr(c + 1, "pod")) {
		const char *start = c + strlen("pod");
		char *uid = must(strndup(start, strspn(start, "0123456789abcdef_-")));

		for (char *underscore = uid; (underscore = strchr(underscore, '_'));)
			*underscore = '-';
		if (strlen(uid) >= POD_UID_MIN)
			return uid;
		free(uid);
	}

	return NULL;
}

char *pod_name(const char *cgroup)
{
	char *uid = pod_uid(cgroup), *pattern, *name;
	glob_t found = {};

	if (!uid)
		return NULL;

	pattern = format(POD_LOGS "*_*_%s", uid);
	if (glob(pattern, 0, NULL, &found)) {
		name = format("pod-%s", uid);
	} else {
		name = must(strdup(found.gl_pathv[0] + strlen(POD_LOGS)));
		*strrchr(name, '_') = '\0';
		*strchr(name, '_') = '/';
	}

	globfree(&found);
	free(pattern);
	free(uid);

	return name;
}
