// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stock.h"
#include "util.h"

#define VCPU_LINK	"anon_inode:kvm-vcpu:"
/* In proc_pid_stat(5) */
#define GUEST_TIME	43

static DIR *open_part(pid_t pid, const char *part)
{
	char *path = format("/proc/%d/%s", pid, part);
	DIR *dir = opendir(path);

	free(path);

	return dir;
}

pid_t stock_process(const char *name)
{
	char *text = thread_status(atoi(name), "Tgid");
	pid_t pid = atoi(text);

	free(text);

	return pid;
}

unsigned int stock_count_vcpus(pid_t pid)
{
	DIR *dir = open_part(pid, "fd");
	unsigned int count = 0;
	struct dirent *entry;

	if (!dir)
		return 0;

	while ((entry = readdir(dir))) {
		char link[sizeof(VCPU_LINK)] = "";

		if (readlinkat(dirfd(dir), entry->d_name, link, sizeof(link) - 1) > 0)
			count += !strcmp(link, VCPU_LINK);
	}
	closedir(dir);

	return count;
}

/* No VMM has to name its threads, but the kernel keeps account of their time in a guest */
pid_t *stock_vcpu_threads(pid_t pid, size_t *count)
{
	DIR *dir = open_part(pid, "task");
	struct dirent *entry;
	pid_t *tids = NULL;

	*count = 0;
	if (!dir)
		return NULL;

	while ((entry = readdir(dir))) {
		pid_t tid = atoi(entry->d_name);

		if (tid && thread_stat(tid, GUEST_TIME)) {
			tids = grow(tids, count, sizeof(*tids));
			tids[*count - 1] = tid;
		}
	}
	closedir(dir);

	return tids;
}
