// SPDX-License-Identifier: GPL-2.0
#include <bpf/libbpf.h>

#include "exits.h"

#include "exits.skel.h"

static struct exits_bpf *program;

void exits_watch(void)
{
	libbpf_set_print(NULL);
	program = exits_bpf__open_and_load();
	if (program && exits_bpf__attach(program)) {
		exits_bpf__destroy(program);
		program = NULL;
	}
}

bool exits_are_watched(void)
{
	return program;
}

struct exits exits_of(int tid)
{
	struct exits exits = {};

	if (program)
		bpf_map__lookup_elem(program->maps.threads, &tid, sizeof(tid), &exits,
				     sizeof(exits), 0);

	return exits;
}
