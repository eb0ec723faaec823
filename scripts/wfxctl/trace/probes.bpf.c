// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's half of "wfxctl trace". Everything is summed up in maps, so there
 * is no buffer to overflow. An event can still be missed, if it comes while the
 * same program is running on its CPU: the vCPU's own counter then shows a gap.
 */
#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "../lib/current.bpf.h"
#include "maps.h"

char LICENSE[] SEC("license") = "GPL";

/* What is needed of the kernel's types; libbpf finds the members by their names */
#pragma clang attribute push(__attribute__((__preserve_access_index__)), apply_to = record)

struct task_struct {
	int pid;
};

struct upid {
	int nr;
};

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct kvm_wfx_vm {
	struct pid *tgid;
	char debugfs_name[24];
};

struct kvm_arch {
	struct kvm_wfx_vm wfx;
};

struct kvm {
	struct kvm_arch arch;
};

struct kvm_wfx_vcpu {
	bool blocked;
};

struct kvm_vcpu_arch {
	struct kvm_wfx_vcpu wfx;
};

struct kvm_vcpu_stat {
	__u64 wfe_exit_stat;
	__u64 wfx_boost_word, wfx_boost_ipi, wfx_boost_pending, wfx_boost_heuristic;
	__u64 wfx_handback, wfx_yield_fail;
	__u64 wfx_park_woken, wfx_park_timeout;
};

struct kvm_vcpu {
	struct kvm *kvm;
	int vcpu_idx;
	struct pid *pid;
	bool scheduled_out;
	struct kvm_vcpu_arch arch;
	struct kvm_vcpu_stat stat;
};

#pragma clang attribute pop

struct last_counts {
	__u64 of[NR_EVENTS];
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__type(key, struct key);
	__type(value, struct last_counts);
} vcpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 65536);
	__type(key, struct key);
	__type(value, struct tally);
} places SEC(".maps"), pairs SEC(".maps");

/* By thread: when a vCPU without a CPU was first yielded to */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__type(key, int);
	__type(value, __u64);
} yielded_at SEC(".maps");

struct trap {
	__u64 at, pc;
};

/* By thread: the WFE that it is handling */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, int);
	__type(value, struct trap);
} traps SEC(".maps");

/* With a pid of 0, all VMs are traced */
struct vm_key only;
bool enabled;
struct totals totals;

static bool is_traced(struct kvm_vcpu *vcpu, struct key *key)
{
	struct kvm *kvm = BPF_CORE_READ(vcpu, kvm);

	if (!enabled)
		return false;

	key->vm.pid = BPF_CORE_READ(kvm, arch.wfx.tgid, numbers[0].nr);
	BPF_CORE_READ_STR_INTO(&key->vm.debugfs_name, kvm, arch.wfx.debugfs_name);
	if (!only.pid)
		return true;

	for (unsigned int i = 0; i < sizeof(only.debugfs_name); i++) {
		if (key->vm.debugfs_name[i] != only.debugfs_name[i])
			return false;
	}

	return key->vm.pid == only.pid;
}

static __always_inline void *entry(void *map, const struct key *key)
{
	static const union {
		struct last_counts counts;
		struct tally tally;
	} zero;
	void *value = bpf_map_lookup_elem(map, key);

	if (!value) {
		bpf_map_update_elem(map, key, &zero, BPF_NOEXIST);
		value = bpf_map_lookup_elem(map, key);
	}
	if (!value)
		__sync_fetch_and_add(&totals.dropped, 1);

	return value;
}

static void add_time(enum histogram histogram, __u64 ns)
{
	__u64 slot = 0;

	for (int shift = 32; shift; shift /= 2) {
		if (ns >> shift) {
			ns >>= shift;
			slot += shift;
		}
	}

	__sync_fetch_and_add(&totals.slots[histogram][slot < NR_SLOTS ? slot : NR_SLOTS - 1], 1);
}

static __always_inline void add_tally(void *map, struct key *key, __u64 what, __u64 weight)
{
	struct tally *tally;

	key->what = what;
	tally = entry(map, key);
	if (tally) {
		__sync_fetch_and_add(&tally->count, 1);
		__sync_fetch_and_add(&tally->weight, weight);
	}
}

/* @counter includes this event. Only the vCPU's own thread comes here. */
static void count(struct kvm_vcpu *vcpu, struct key *key, enum event event, __u64 counter)
{
	struct last_counts *last;
	__u64 step = 1;

	key->what = BPF_CORE_READ(vcpu, vcpu_idx);
	last = entry(&vcpus, key);
	if (last) {
		/* A wait that a sample has found is no WFE exit */
		if (event == EVENT_WFE && counter == last->of[event])
			return;
		if (last->of[event] && counter > last->of[event])
			step = counter - last->of[event];
		last->of[event] = counter;
	}

	__sync_fetch_and_add(&totals.seen[event], 1);
	__sync_fetch_and_add(&totals.counted[event], step);
}

static void end_wait(struct kvm_vcpu *vcpu, __u64 pc, __u64 ns)
{
	int tid = bpf_get_current_pid_tgid();
	struct key key = {};

	bpf_map_delete_elem(&traps, &tid);
	if (!is_traced(vcpu, &key))
		return;

	/* Otherwise it has waited in a hypercall */
	if (!BPF_CORE_READ(vcpu, arch.wfx.blocked))
		count(vcpu, &key, EVENT_WFE, BPF_CORE_READ(vcpu, stat.wfe_exit_stat));
	add_time(HIST_WAIT, ns);
	add_tally(&places, &key, pc, ns);
}

SEC("tp_btf/kvm_wfx_resume")
int BPF_PROG(resume, struct kvm_vcpu *vcpu, unsigned long pc, __u64 ns)
{
	end_wait(vcpu, pc, ns);

	return 0;
}

/* These two follow the waits that the policy leaves to mainline, which have no such event */
SEC("tp_btf/kvm_wfx_arm64")
int BPF_PROG(trapped, unsigned long pc, bool is_wfe)
{
	int tid = bpf_get_current_pid_tgid();

	if (is_wfe && enabled)
		bpf_map_update_elem(&traps, &tid, &(struct trap){ bpf_ktime_get_ns(), pc },
				    BPF_ANY);

	return 0;
}

SEC("tp_btf/kvm_entry")
int BPF_PROG(entered)
{
	int tid = bpf_get_current_pid_tgid();
	const struct trap *trap = bpf_map_lookup_elem(&traps, &tid);

	if (trap)
		end_wait(current_vcpu(), trap->pc, bpf_ktime_get_ns() - trap->at);

	return 0;
}

SEC("tp_btf/kvm_wfx_park")
int BPF_PROG(park, struct kvm_vcpu *vcpu, __u32 limit_ns, __u64 ns)
{
	struct key key = {};

	if (!is_traced(vcpu, &key))
		return 0;

	count(vcpu, &key, EVENT_PARK, vcpu->stat.wfx_park_woken + vcpu->stat.wfx_park_timeout);
	add_time(HIST_PARK, ns);

	return 0;
}

SEC("tp_btf/kvm_wfx_boost")
int BPF_PROG(boost, struct kvm_vcpu *vcpu, struct kvm_vcpu *target, int why, bool done)
{
	struct key key = {};

	if (!is_traced(vcpu, &key))
		return 0;

	count(vcpu, &key, EVENT_BOOST,
	      vcpu->stat.wfx_boost_word + vcpu->stat.wfx_boost_ipi + vcpu->stat.wfx_boost_pending +
	      vcpu->stat.wfx_boost_heuristic + vcpu->stat.wfx_handback + vcpu->stat.wfx_yield_fail);

	/* The verifier takes @target for granted, and would drop a test of the pointer */
	add_tally(&pairs, &key,
		  PAIR(vcpu->vcpu_idx,
		       BPF_CORE_READ(target, kvm) ? BPF_CORE_READ(target, vcpu_idx) : -1), done);

	return 0;
}

SEC("tp_btf/kvm_directed_yield")
int BPF_PROG(directed_yield, struct kvm_vcpu *target)
{
	__u64 now = bpf_ktime_get_ns();
	int tid = BPF_CORE_READ(target, pid, numbers[0].nr);
	struct key key = {};

	if (target->scheduled_out && is_traced(target, &key))
		bpf_map_update_elem(&yielded_at, &tid, &now, BPF_NOEXIST);

	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(switched, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	int leaving = prev->pid, coming = next->pid;
	__u64 *since = bpf_map_lookup_elem(&yielded_at, &coming);

	if (since) {
		if (enabled)
			add_time(HIST_YIELD, bpf_ktime_get_ns() - *since);
		bpf_map_delete_elem(&yielded_at, &coming);
	}

	/* It was yielded to just as it got its CPU */
	if (bpf_map_lookup_elem(&yielded_at, &leaving))
		bpf_map_delete_elem(&yielded_at, &leaving);

	return 0;
}
