// SPDX-License-Identifier: GPL-2.0
/* A BPF scheduler without operations: the kernel runs all fair tasks from one queue. */

#include <linux/types.h>
#include <bpf/bpf_helpers.h>

/* libbpf matches the members with the kernel's by name. */
struct sched_ext_ops {
	char name[128];
};

SEC(".struct_ops.link")
struct sched_ext_ops plain = { "plain" };

char LICENSE[] SEC("license") = "GPL";
