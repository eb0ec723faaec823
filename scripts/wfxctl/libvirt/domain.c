// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "../lib/util.h"
#include "domain.h"
#include "metadata.h"

#define SNAPSHOT_DIR	"/var/lib/libvirt/qemu/snapshot"

/* Only root can write this file, whereas anyone can give a QEMU a domain's name */
pid_t domain_pid(const char *domain)
{
	char *path = format(LIBVIRT_RUN_DIR "/%s.pid", domain), *text = read_text(AT_FDCWD, path);
	pid_t pid = text ? atoi(text) : 0;

	free(text);
	free(path);

	return pid;
}

/* Frees @path */
static enum metadata read_path(char *path, struct policy *policy)
{
	FILE *file = fopen(path, "re");
	enum metadata result = file ? read_metadata(file, policy) : METADATA_UNREADABLE;

	if (file)
		fclose(file);
	free(path);

	return result;
}

bool domain_lacks_policy(const char *domain)
{
	struct policy policy;

	return read_path(format(LIBVIRT_RUN_DIR "/%s.xml", domain), &policy) == METADATA_GOOD &&
	       policy_is_empty(&policy);
}

bool domain_has_bad_snapshot(const char *domain)
{
	char *path = format(SNAPSHOT_DIR "/%s", domain);
	DIR *dir = opendir(path);
	bool bad = !dir && errno != ENOENT;
	struct dirent *entry;
	struct policy policy;

	while (dir && !bad && (entry = readdir(dir))) {
		if (stem_length(entry->d_name, ".xml"))
			bad = read_path(format("%s/%s", path, entry->d_name), &policy);
	}

	if (dir)
		closedir(dir);
	free(path);

	return bad;
}
