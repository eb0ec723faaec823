/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Private to host/: a vCPU's state. "v" is always the calling vCPU.
 *
 * An event goes one way: event.c takes it, read.c and siblings.c find the facts, and act.c
 * has the policy decide and carries that out. entry.c prepares the next entry.
 */
#ifndef KVM_WFX_VCPU_H
#define KVM_WFX_VCPU_H

#include "host.h"

#include <asm/kvm_emulate.h>

struct wfx_place {
	u64 va;
	u8 size;
};

/* Lives in the kernel's vCPU. Only its own callbacks use it, but where a comment says more. */
struct wfx_vcpu {
	struct wfx_vm *vm;
	struct wfx_memory m;

	/* The jiffy and the tasks at its last entry */
	unsigned long jiffy;
	unsigned int runnable;

	/* wfx_blocked_ns() when it halted */
	u64 blocked_ns;

	/* The last loop with a WFE that was read, and a digest of the frame at the last sample */
	u64 loop_pc;
	u32 loop_steps, frame;
	/* The code of waits that are dear to read, which holds for one wfx_epoch() */
	u64 code[WFX_CODE_BITS / 64];

	/* Where user mode is to be stopped: after a store there or, with no size, at that place */
	struct wfx_place stop;

	/* The sender of the SGI that it was given its CPU for */
	struct wfx_vcpu *owed;

	/* Siblings read these. @word_va is the address of wfx_word_of(). */
	enum wfx_state state ____cacheline_aligned;
	u8 trap_state[KVM_WFX_NR_INSNS];
	u64 word_va, left_at;
	unsigned long left_facts;

	/* Siblings write these too, when they call it or send it an SGI */
	u64 called_at;
	struct wfx_vcpu *sender;
};

static_assert(sizeof(struct wfx_vcpu) <= sizeof_field(struct kvm_wfx_vcpu, priv));

static inline struct kvm_vcpu *vcpu_of(struct wfx_vcpu *any)
{
	return container_of((void *)any, struct kvm_vcpu, arch.wfx.priv);
}

/* The first word of its last wait that was read. An epoch is as long as pressure lasts. */
#define wfx_word_of(any)	(vcpu_of(any)->arch.wfx.words.word)
#define wfx_epoch(jiffy)	((jiffy) / msecs_to_jiffies(WFX_PRESSURE))

/* The set is read far more often than it changes: spare its cache line */
static inline void wfx_set_lacking(struct wfx_vm *vm, struct wfx_vcpu *any, bool lacks)
{
	if (test_bit(vcpu_of(any)->vcpu_idx, vm->lacking) != lacks)
		assign_bit(vcpu_of(any)->vcpu_idx, vm->lacking, lacks);
}

static inline bool wfx_any_lacking(struct wfx_vm *vm)
{
	for (unsigned int i = 0; i < BITS_TO_LONGS(wfx_nr_vcpus(vm)); i++) {
		if (READ_ONCE(vm->lacking[i]))
			return true;
	}

	return false;
}

static inline bool wfx_is_owing(struct wfx_vcpu *v)
{
	return v->owed && test_bit(vcpu_of(v->owed)->vcpu_idx, v->vm->lacking);
}

/* The total length of the halts that KVM's polling did not see to their end */
static inline u64 wfx_blocked_ns(struct wfx_vcpu *v)
{
	const struct kvm_vcpu_stat_generic *stat = &vcpu_of(v)->stat.generic;

	return stat->halt_poll_fail_ns + stat->halt_wait_ns;
}

/* vm.c */
void wfx_copy_settings(struct wfx_vm *vm, struct wfx_vcpu *v);

/* Every callback starts here */
static inline struct wfx_vcpu *wfx_current(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu)
{
	struct wfx_vm *vm = container_of(p, struct wfx_vm, policy);
	struct wfx_vcpu *v = kvm_wfx_priv(vcpu);

	if (unlikely(test_bit(vcpu->vcpu_idx, vm->stale)))
		wfx_copy_settings(vm, v);

	return v;
}

/* read.c. The first two return facts, and publish the words if there are any. */
unsigned long wfx_read_wfe(struct wfx_vcpu *v);
unsigned long wfx_read_sample(struct wfx_vcpu *v, u32 charged_ns, bool acts);
u32 wfx_digest(struct wfx_vcpu *v, unsigned int first_reg);

/* siblings.c */
struct wfx_vcpu *wfx_survey(struct wfx_vcpu *v, struct wfx_view *view);
struct wfx_vcpu *wfx_first_waiter(struct wfx_vcpu *v);
struct wfx_vcpu *wfx_next_in_queue(struct wfx_vcpu *v);
bool wfx_sibling_works(struct wfx_vcpu *v);

/* act.c */
void wfx_act(struct wfx_vcpu *v, struct wfx_view *view, struct kvm_wfx_action *answer);
void wfx_report(struct wfx_vcpu *v, const struct wfx_action *act);

#endif /* KVM_WFX_VCPU_H */
