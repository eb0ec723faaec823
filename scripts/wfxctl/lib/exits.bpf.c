// SPDX-License-Identifier: GPL-2.0
/*
 * Counts each vCPU thread's exits, and estimates how long it spins, on any kernel with BTF.
 *
 * A guest's code cannot be read from here. A tick counts as spun if it falls between two exits
 * at one WFE. So does the time between two interrupts that find the guest at one place, in one
 * turn on a CPU, if it has only counted meanwhile.
 */
#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "current.bpf.h"
#include "exits.h"

char LICENSE[] SEC("license") = "GPL";

#define ARM_EXCEPTION_IRQ	0
#define NR_REGS			31
/* The loop around a WFE is no longer */
#define LOOP_BYTES		64
/* A count rises by less than 2 to this power in a turn */
#define RISE_BITS		24

/* What is needed of the kernel's types; libbpf finds the members by their names */
#pragma clang attribute push(__attribute__((__preserve_access_index__)), apply_to = record)

struct task_struct {
	__u64 utime, stime;
	unsigned long nvcsw, nivcsw;
};

struct user_pt_regs___kernel {
	__u64 regs[NR_REGS];
};

struct kvm_cpu_context {
	struct user_pt_regs___kernel regs;
};

struct kvm_vcpu_arch {
	struct kvm_cpu_context ctxt;
};

struct kvm_vcpu {
	struct kvm_vcpu_arch arch;
};

#pragma clang attribute pop

struct place {
	__u64 tid, pc;
};

struct sight {
	__u64 at, x[NR_REGS];
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 32768);
	__type(key, int);
	__type(value, struct exits);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 32768);
	__type(key, struct place);
	__type(value, struct sight);
} places SEC(".maps");

/* With a branch for each register, the verifier would have 2^31 paths to follow */
static __u64 is_nonzero(__u64 value)
{
	__u64 negated = -value;

	barrier_var(negated);

	return (value | negated) >> 63;
}

/* Counts have 32 bits. One more register may have changed, such as that with the time. */
static bool only_counted(const struct sight *before, const struct sight *now)
{
	__u64 others = 0;

	for (int i = 0; i < NR_REGS; i++) {
		__u64 rise = now->x[i] - before->x[i];

		others += is_nonzero(rise) & is_nonzero(rise >> RISE_BITS | now->x[i] >> 32);
	}

	return others <= 1;
}

static void look(struct exits *exits, const struct place *place, __u64 at)
{
	const struct sight *before = bpf_map_lookup_elem(&places, place);
	struct kvm_vcpu *vcpu = current_vcpu();
	struct sight now = { at };

	if (bpf_core_read(now.x, sizeof(now.x), &vcpu->arch.ctxt.regs.regs))
		return;

	if (before && before->at >= exits->ran_since) {
		if (only_counted(before, &now))
			exits->spun_ns += at - (before->at > exits->judged_until ?
						before->at : exits->judged_until);
		exits->judged_until = at;
	}
	bpf_map_update_elem(&places, place, &now, BPF_ANY);
}

SEC("raw_tp/kvm_exit")
int BPF_PROG(on_exit, int kind, unsigned int class, unsigned long pc)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 cpu_ns = BPF_CORE_READ(task, utime) + BPF_CORE_READ(task, stime);
	__u64 switches = BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
	int tid = bpf_get_current_pid_tgid();
	struct exits *exits = bpf_map_lookup_elem(&threads, &tid);
	__u64 now = bpf_ktime_get_ns();

	if (!exits)
		return bpf_map_update_elem(&threads, &tid, &(struct exits){ .cpu_ns = cpu_ns },
					   BPF_ANY);

	if (pc - exits->wfe_pc + LOOP_BYTES < 2 * LOOP_BYTES)
		exits->spun_ns += cpu_ns - exits->cpu_ns;
	if (kind != ARM_EXCEPTION_IRQ || switches != exits->switches)
		exits->ran_since = now;
	if (kind == ARM_EXCEPTION_IRQ)
		look(exits, &(struct place){ tid, pc }, now);
	exits->cpu_ns = cpu_ns;
	exits->switches = switches;
	exits->wfe_pc = 0;

	return 0;
}

SEC("raw_tp/kvm_wfx_arm64")
int BPF_PROG(on_wfx, unsigned long pc, bool is_wfe)
{
	int tid = bpf_get_current_pid_tgid();
	struct exits *exits = bpf_map_lookup_elem(&threads, &tid);

	if (exits) {
		exits->wfe += is_wfe;
		exits->wfi += !is_wfe;
		exits->wfe_pc = is_wfe ? pc : 0;
	}

	return 0;
}
