/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and what they share */
#ifndef WFXCTL_H
#define WFXCTL_H

#include "lib/escape.h"
#include "lib/sample.h"
#include "lib/util.h"

struct options {
	/* What is left of the command line */
	char **args;
	int nr_args;

	bool json;
	bool prometheus;
	bool dry_run;
	bool preset;
	bool profiles;
	bool undo;
	const char *vm;
	const char *vcpus;
	const char *sort;
	const char *map;
	const char *config;
	const char *output;
	const char *with;
	/* These four are 0 unless given */
	uint64_t duration_ns;
	uint64_t lines;
	uint64_t runs;
	uint64_t kaslr;
};

/* Each returns the exit status */
int cmd_list(const struct options *opts);
int cmd_get(const struct options *opts);
int cmd_set(const struct options *opts);
int cmd_apply(const struct options *opts);
int cmd_verify(const struct options *opts);
int cmd_compare(const struct options *opts);
int cmd_place(const struct options *opts);
int cmd_stat(const struct options *opts);
int cmd_top(const struct options *opts);
int cmd_trace(const struct options *opts);
int cmd_doctor(const struct options *opts);

struct command {
	const char *name;
	int (*run)(const struct options *opts);
	/* The letters of the options that it takes */
	const char *options;
	int min_args, max_args;
	const char *usage;
	const char *purpose;
	/* For its own --help */
	const char *details;
	const char *examples[4];
};

/* commands.c. The table ends with an entry without a name. */
extern const struct command commands[];

/* Of one command, or of all with NULL */
int print_help(const struct command *command);

/* main.c: takes "[interval [count]]", and leaves an interval that is not given */
bool parse_pace(const struct options *opts, uint64_t *interval_ns, uint64_t *count);

/* main.c: as vms_allow_stock(), and says so. With @watches, exits are counted from now on. */
bool allow_stock(bool watches);

/* list.c: opens an object, with the members that identify the VM */
void print_json_identity(const struct vm *vm);

/* prometheus.c: to standard output, unless there is a @path */
int export_metrics(const char *which, const char *path);

#endif
