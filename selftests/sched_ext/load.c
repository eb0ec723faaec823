// SPDX-License-Identifier: GPL-2.0
/* Keeps the BPF scheduler of an object file in charge until it is killed. */

#include <err.h>
#include <unistd.h>

#include <bpf/libbpf.h>

int main(int argc, char **argv)
{
	struct bpf_object *object;

	if (argc != 2)
		errx(2, "usage: load OBJECT");

	object = bpf_object__open(argv[1]);
	if (!object || bpf_object__load(object) ||
	    !bpf_map__attach_struct_ops(bpf_object__next_map(object, NULL)))
		err(1, "%s", argv[1]);

	return pause();
}
