// SPDX-License-Identifier: GPL-2.0
/* Finding the files, and checking their sections against each other */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/util.h"
#include "profile.h"

static int read_one(struct config *config, const char *path, bool optional)
{
	size_t size;
	char *text = read_file(AT_FDCWD, path, &size);
	bool good;

	if (!text)
		return optional && errno == ENOENT ? 0 : complain("%s: %s", path, strerror(errno));

	config->nr_files++;
	good = config_parse(config, path, text, size);
	free(text);

	return good ? 0 : EXIT_USAGE;
}

static int is_conf(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && stem_length(entry->d_name, ".conf");
}

static int read_directory(struct config *config, const char *dir)
{
	struct dirent **entries;
	int count = scandir(dir, &entries, is_conf, alphasort), status = 0;

	if (count < 0)
		return errno == ENOENT ? 0 : complain("%s: %s", dir, strerror(errno));

	for (int i = 0; i < count; i++) {
		char *path = format("%s/%s", dir, entries[i]->d_name);

		status = read_one(config, path, false) ?: status;
		free(path);
		free(entries[i]);
	}
	free(entries);

	return status;
}

static bool is_sound(const struct config *config, const struct section *section)
{
	const struct section *first = profile_section(config, section->name);
	size_t nr_globs = 0;

	for (int by = 0; by < NR_CRITERIA; by++)
		nr_globs += section->criteria[by].count;

	complaint_place = section->place;
	if (section->kind == RULE && !nr_globs)
		return !complain("this rule has no name, cgroup, uid or comm; for every VM, use [defaults]");
	if (section->kind == RULE && policy_is_empty(&section->policy))
		return !complain("this rule sets nothing");
	if (section->kind == PROFILE && profile_is_reserved(section->name))
		return !complain("the name %s is taken by wfxctl; choose another", section->name);
	if (section->kind == PROFILE && first != section)
		return !complain("profile %s is also at %s", section->name, first->place);

	return true;
}

static bool resolve(struct config *config)
{
	struct section *section, *end = config->section + config->count;
	bool good = true;

	for (section = config->section; section < end; section++) {
		good &= is_sound(config, section);
		if (section->kind == PROFILE && !*section->policy.profile)
			strcpy(section->policy.profile, BASE_PROFILE);
	}

	/* Profiles come first, so that a fault in one is reported there */
	for (int pass = 0; pass < 2; pass++) {
		for (section = config->section; good && section < end; section++) {
			complaint_place = section->profile_place;
			if (pass || section->kind == PROFILE)
				good = !profile_expand(&section->policy, config);
		}
	}
	complaint_place = NULL;

	return good;
}

int config_load(struct config *config, const char *path)
{
	char *dir = format("%s.d", path ?: CONFIG_PATH);
	int status;

	*config = (struct config){};
	status = read_one(config, path ?: CONFIG_PATH, !path);
	status = read_directory(config, dir) ?: status;
	if (!status && config->count && !resolve(config))
		status = EXIT_USAGE;

	if (status)
		config_free(config);
	free(dir);

	return status;
}

void config_free(struct config *config)
{
	for (size_t i = 0; i < config->count; i++) {
		struct section *section = &config->section[i];

		for (int by = 0; by < NR_CRITERIA; by++) {
			for (size_t j = 0; j < section->criteria[by].count; j++)
				free(section->criteria[by].glob[j]);
			free(section->criteria[by].glob);
		}
		free(section->name);
		free(section->place);
		free(section->profile_place);
	}
	free(config->section);
	*config = (struct config){};
}
