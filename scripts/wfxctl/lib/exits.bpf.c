// SPDX-License-Identifier: GPL-2.0
/*
 * Counts each vCPU thread's exits, and estimates how long it spins, on any kernel with BTF.
 *
 * A guest's code cannot be read from here. A tick counts as spun if it falls between two exits
 * at one WFE, or finds the guest where an earlier one did and with the same registers, but for
 * one that may count the turns. A wait that calls functions or reads a clock passes for work.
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

/* What is needed of the kernel's types; libbpf finds the members by their names */
#pragma clang attribute push(__attribute__((__preserve_access_index__)), apply_to = record)

struct task_struct {
	__u64 utime, stime;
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

struct regs {
	__u64 x[NR_REGS];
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
	__type(value, struct regs);
} places SEC(".maps");

static bool stands_still(const struct place *place)
{
	const struct regs *before = bpf_map_lookup_elem(&places, place);
	struct kvm_vcpu *vcpu = current_vcpu();
	struct regs now;
	__u64 changed = 0;

	if (bpf_core_read(&now, sizeof(now), &vcpu->arch.ctxt.regs.regs))
		return false;

	/* With a branch for each register, the verifier would have 2^31 paths to follow */
	for (int i = 0; before && i < NR_REGS; i++) {
		__u64 difference = now.x[i] ^ before->x[i], negated = -difference;

		barrier_var(negated);
		changed += (difference | negated) >> 63;
	}
	bpf_map_update_elem(&places, place, &now, BPF_ANY);

	return before && changed <= 1;
}

SEC("raw_tp/kvm_exit")
int BPF_PROG(on_exit, int kind, unsigned int class, unsigned long pc)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 cpu_ns = BPF_CORE_READ(task, utime) + BPF_CORE_READ(task, stime);
	int tid = bpf_get_current_pid_tgid();
	struct exits *exits = bpf_map_lookup_elem(&threads, &tid);

	if (!exits)
		return bpf_map_update_elem(&threads, &tid, &(struct exits){ .cpu_ns = cpu_ns },
					   BPF_ANY);

	if (cpu_ns > exits->cpu_ns &&
	    (pc - exits->wfe_pc + LOOP_BYTES < 2 * LOOP_BYTES ||
	     (kind == ARM_EXCEPTION_IRQ && stands_still(&(struct place){ tid, pc }))))
		exits->spun_ns += cpu_ns - exits->cpu_ns;
	exits->cpu_ns = cpu_ns;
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
