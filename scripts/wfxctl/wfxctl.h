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
	const char *vm;
	const char *sort;
	const char *map;
	/* These three are 0 unless given */
	uint64_t duration_ns;
	uint64_t lines;
	uint64_t kaslr;
};

/* Each returns the exit status */
int cmd_list(const struct options *opts);
int cmd_get(const struct options *opts);
int cmd_set(const struct options *opts);
int cmd_stat(const struct options *opts);
int cmd_top(const struct options *opts);
int cmd_trace(const struct options *opts);
int cmd_doctor(const struct options *opts);

/* main.c: takes "[interval [count]]", and leaves an interval that is not given */
bool parse_pace(const struct options *opts, uint64_t *interval_ns, uint64_t *count);

/* list.c: opens an object, with the members that identify the VM */
void print_json_identity(const struct vm *vm);

/* prometheus.c */
void print_prometheus(const struct sample *sample);

#endif
