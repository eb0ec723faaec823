// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "cgroup.h"
#include "util.h"

#define UNIFIED		"0::"

bool cgroup_up(char *dir)
{
	*strrchr(dir, '/') = '\0';

	return strlen(dir) > strlen(CGROUP_ROOT);
}

double cgroup_quota(const char *dir)
{
	char *text = read_text_in(dir, "cpu.max"), *end = text;
	double quota = text ? strtod(text, &end) : 0, period = quota ? strtod(end, NULL) : 0;

	free(text);

	return period ? quota / period : 0;
}

char *cgroup_name(pid_t tid)
{
	char *path = format("/proc/%d/cgroup", tid), *text = read_text(AT_FDCWD, path);
	char *rest = text, *line, *name = NULL;

	while (!name && (line = strsep(&rest, "\n"))) {
		if (!strncmp(line, UNIFIED "/", strlen(UNIFIED "/")))
			name = must(strdup(line + strlen(UNIFIED)));
	}
	free(text);
	free(path);

	return name;
}

char *cgroup_of(pid_t tid)
{
	char *name = cgroup_name(tid), *dir = name ? format(CGROUP_ROOT "%s", name) : NULL;

	free(name);

	return dir;
}

char *cpu_cgroup_of(pid_t tid, uint64_t *throttled_ns)
{
	char *dir = cgroup_of(tid);

	for (bool more = dir; more; more = cgroup_up(dir)) {
		char *text = read_text_in(dir, "cpu.stat.local");
		uint64_t us;
		bool found = find_number(text, "throttled_usec", &us);

		free(text);
		if (found) {
			*throttled_ns = us * NSEC_PER_USEC;
			return dir;
		}
	}
	free(dir);

	return NULL;
}
