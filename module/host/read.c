// SPDX-License-Identifier: GPL-2.0-only
/* Reading what a guest waits for from its code, and publishing that */

#include "vcpu.h"
#include "../policy/decode.h"
#include "../policy/machine.h"

#include <linux/hash.h>

static_assert(WFX_MAX_WORDS <= KVM_WFX_MAX_WORDS);

/* Too large for the stack */
static DEFINE_PER_CPU(struct wfx_machine, machines);

/* Of the general registers from @first_reg on. A guest that works a device is never the same. */
u32 wfx_digest(struct wfx_vcpu *v, unsigned int first_reg)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	u64 sum = ~vcpu->stat.mmio_exit_user;

	for (int i = first_reg; i < WFX_REG_31 - !!first_reg; i++)
		sum = (sum + vcpu_gp_regs(vcpu)->regs[i]) * GOLDEN_RATIO_64;

	return upper_32_bits(sum);
}

static bool watch(struct wfx_vcpu *v, const struct wfx_word *words, unsigned int nr)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool watched = false;

	for (const struct wfx_word *word = words; word < words + nr; word++)
		watched |= !kvm_wfx_watch(vcpu, word->va, word->size, word->value, word->until);

	WRITE_ONCE(v->word_va, words->va);
	WRITE_ONCE(v->word_size, vcpu_mode_priv(vcpu) ? 0 : words->size);
	v->word_value = words->value;
	v->queues = words->until;

	return watched;
}

/* Linux's own sequence takes far less to read than a dry run */
static bool read_cmpwait(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	u64 start = *vcpu_pc(vcpu) - (WFX_SEQ_LEN - 1) * sizeof(u32);
	u32 insns[WFX_SEQ_LEN];
	struct wfx_seq seq;

	if (kvm_wfx_peek(vcpu, start, insns, sizeof(insns)) || !wfx_decode(insns, &seq))
		return false;

	return watch(v, &(struct wfx_word){
		.va = seq.base == WFX_REG_31 ? kvm_wfx_peek_reg(vcpu, KVM_WFX_SP) :
					       vcpu_get_reg(vcpu, seq.base),
		.value = vcpu_get_reg(vcpu, seq.expected) & wfx_ones(seq.size * BITS_PER_BYTE),
		.size = seq.size,
	}, 1);
}

static bool read_memory(void *vcpu, u64 va, void *buf, unsigned int len)
{
	return !kvm_wfx_peek(vcpu, va, buf, len);
}

static u64 read_reg(void *context, enum wfx_system_reg reg)
{
	struct kvm_vcpu *vcpu = context;

	switch (reg) {
	case WFX_SP_EL0:
		return vcpu_gp_regs(vcpu)->sp;
	case WFX_CNTFRQ:
		return read_sysreg(cntfrq_el0);
	case WFX_CLOCK:
		return kvm_wfx_peek_reg(vcpu, KVM_WFX_CNTVCT);
	default:
		return kvm_wfx_peek_reg(vcpu, reg == WFX_TPIDR_EL0 ? KVM_WFX_TPIDR_EL0 :
								     KVM_WFX_TPIDR_EL1);
	}
}

/* A run that is to be quick gets twice the steps of the last wait that was read */
static enum wfx_verdict dry_run(struct wfx_vcpu *v, struct wfx_loop *loop, bool quick)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	struct wfx_guest guest = {
		.pc = *vcpu_pc(vcpu),
		.max_steps = quick ? 2 * v->loop_steps : 0,
		.nzcv = *vcpu_cpsr(vcpu) >> __ffs(PSR_V_BIT) & 0xf,
		.kernel = vcpu_mode_priv(vcpu),
		.context = vcpu,
		.read = read_memory,
		.system_reg = read_reg,
	};
	enum wfx_verdict verdict;

	memcpy(guest.x, vcpu_gp_regs(vcpu)->regs, sizeof(vcpu_gp_regs(vcpu)->regs));
	guest.x[WFX_REG_31] = kvm_wfx_peek_reg(vcpu, KVM_WFX_SP);

	verdict = wfx_read_loop(this_cpu_ptr(&machines), &guest, loop);
	if (verdict == WFX_WAITS)
		v->loop_steps = loop->steps;

	return verdict;
}

unsigned long wfx_read_wfe(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool known = *vcpu_pc(vcpu) == v->loop_pc && v->m.pressure;
	struct wfx_loop loop;
	enum wfx_verdict verdict = WFX_UNSURE;

	if (known || !read_cmpwait(v)) {
		if (wfx_reads_loops(&v->m))
			verdict = dry_run(v, &loop, known);
		if (verdict != WFX_WAITS || !loop.traps || !loop.nr_words ||
		    !watch(v, loop.words, loop.nr_words)) {
			vcpu->stat.wfx_wait_fallback++;

			/* A dry run leaves the loop of a wait that is over */
			return known && loop.steps > 1 ? FACT(WORD) | FACT(OVER) : 0;
		}
		v->loop_pc = *vcpu_pc(vcpu);
	}

	vcpu->stat.wfx_wait_recognised++;

	return FACT(WORD);
}

/* In the kernel: where its last exception returns to if that was a call to yield, or 0 */
static u64 read_yield(struct kvm_vcpu *vcpu)
{
	u64 next = kvm_wfx_peek_reg(vcpu, KVM_WFX_ELR_EL1);
	u32 insns[WFX_YIELD_LEN];

	if (kvm_wfx_peek(vcpu, next - sizeof(insns), insns, sizeof(insns)))
		return 0;

	return wfx_is_yield(insns) ? next : 0;
}

/*
 * Look whether the guest spins. If so, that is how it has spent @charged_ns. Unless the
 * policy @acts on the sample, that is all that it is for.
 */
unsigned long wfx_read_sample(struct wfx_vcpu *v, u32 charged_ns, bool acts)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	u64 back = vcpu_mode_priv(vcpu) ? read_yield(vcpu) : 0;
	enum wfx_verdict verdict = WFX_WAITS;
	u64 va = v->word_va, value = v->word_value;
	bool returned = *vcpu_pc(vcpu) == v->stop_va && !v->stop_size;
	struct wfx_loop loop = {};
	u32 frame = v->frame;
	unsigned long facts = 0;

	if (is_protected_kvm_enabled())
		return 0;

	/* The registers that a call preserves stand for a function's progress */
	if (!back) {
		v->frame = wfx_digest(v, 19);
		verdict = dry_run(v, &loop, !charged_ns && !returned && v->frame != frame);
	}
	if (verdict == WFX_WAITS)
		vcpu->stat.wfx_spun_ns += charged_ns;
	if (!acts || loop.traps)
		return 0;

	/* A loop around sched_yield() spends its time in the kernel, and is read at its return */
	if (back && back != v->stop_va && (wfx_parts & KVM_WFX_PART_STOPS)) {
		v->stop_va = back;
		v->stop_size = 0;
		return 0;
	}

	if (verdict == WFX_WAITS && loop.nr_words && watch(v, loop.words, loop.nr_words)) {
		/* A loop that counts may be work with a flag to stop it, unless that moves */
		v->m.timer.trusted |= v->word_va == va && v->word_value != value;
		facts = FACT(WORD) | wfx_if(loop.counts && !v->m.timer.trusted, SEEMS);
	} else if (verdict == WFX_WAITS ||
		   (verdict == WFX_UNSURE && (v->frame == frame || returned))) {
		facts = FACT(SEEMS);
	} else if (v->m.timer.again && v->frame != frame && v->unread) {
		wfx_timer_restart(&v->m);
	}
	v->unread = facts == FACT(SEEMS);

	vcpu->stat.wfx_sample_wait += !!facts;
	vcpu->stat.wfx_sample_work += !facts;
	kvm_wfx_trace(vcpu, &(struct kvm_wfx_note){ KVM_WFX_NOTE_SAMPLE, .sample = {
		wfx_period(&v->m) ?: TICK_NSEC, facts } });

	return facts;
}
