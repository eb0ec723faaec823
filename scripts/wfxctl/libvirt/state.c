// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../lib/util.h"
#include "domain.h"
#include "state.h"

#define STATE_DIR	"/run/kvm-wfx"
#define POLICY		".policy"
#define INCOMING	".in"

static char *path_of(const char *domain, const char *suffix)
{
	return format(STATE_DIR "/%s%s", domain, suffix);
}

static FILE *create(const char *path)
{
	mkdir(STATE_DIR, 0755);

	return fopen(path, "we");
}

void state_save(const char *domain, const struct policy *policy)
{
	char *path = path_of(domain, POLICY);
	char *next = format(STATE_DIR "/%d.new", getpid());
	FILE *file;

	if (policy_is_empty(policy)) {
		unlink(path);
	} else {
		file = create(next);
		if (file)
			policy_print(policy, file, '\n');
		if (!file || fclose(file) || rename(next, path)) {
			complain("%s: %s", path, strerror(errno));
			unlink(next);
		}
	}

	free(next);
	free(path);
}

void state_load(const char *domain, struct policy *policy)
{
	char *path = path_of(domain, POLICY), *text = read_text(AT_FDCWD, path);

	*policy = (struct policy){};
	if (text && policy_parse(policy, text))
		complain("%s is ignored", path);
	free(text);
	free(path);
}

/* The domain with a saved policy whose QEMU is @pid, for the caller to free; or NULL */
static char *state_find(pid_t pid)
{
	DIR *dir = opendir(STATE_DIR);
	struct dirent *entry;
	char *found = NULL;

	while (dir && pid && !found && (entry = readdir(dir))) {
		char *domain = must(strndup(entry->d_name, stem_length(entry->d_name, POLICY)));

		if (*domain && domain_pid(domain) == pid)
			found = domain;
		else
			free(domain);
	}

	if (dir)
		closedir(dir);

	return found;
}

void state_load_for(pid_t pid, struct policy *policy)
{
	char *domain = state_find(pid);

	*policy = (struct policy){};
	if (domain && !domain_lacks_policy(domain))
		state_load(domain, policy);
	free(domain);
}

bool state_mark_incoming(const char *domain)
{
	char *path = path_of(domain, INCOMING);
	FILE *file = create(path);

	free(path);

	return file && !fclose(file);
}

bool state_take_incoming(const char *domain)
{
	char *path = path_of(domain, INCOMING);
	bool found = !unlink(path);

	free(path);

	return found;
}
