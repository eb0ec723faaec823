// SPDX-License-Identifier: GPL-2.0-only
/* Reading what a guest waits for from its code, and publishing that */

#include "vcpu.h"
#include "../policy/machine.h"

#include <linux/hash.h>

static_assert(WFX_MAX_WORDS <= KVM_WFX_MAX_WORDS);

struct wfx_machine __percpu *wfx_machines __read_mostly;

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

	for (const struct wfx_word *word = words; word < words + nr; word++) {
		if (!watched)
			WRITE_ONCE(v->word_va, word->va);
		watched |= !kvm_wfx_watch(vcpu, word->va, word->size, word->value, word->until);
	}

	return watched;
}

/* Linux's own sequence takes far less to read than a dry run */
static bool read_cmpwait(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	u32 insns[WFX_SEQ_LEN];
	struct wfx_word word = {};
	struct wfx_seq seq;

	if (kvm_wfx_peek(vcpu, *vcpu_pc(vcpu) - sizeof(insns), insns, sizeof(insns)) ||
	    !wfx_decode(insns, &seq))
		return false;

	word.va = seq.base == WFX_REG_31 ? kvm_wfx_peek_reg(vcpu, KVM_WFX_SP) :
					   vcpu_get_reg(vcpu, seq.base);
	word.value = vcpu_get_reg(vcpu, seq.expected) & wfx_ones(seq.size * BITS_PER_BYTE);
	word.size = seq.size;

	return watch(v, &word, 1);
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
static void dry_run(struct wfx_vcpu *v, struct wfx_loop *loop, bool quick)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	struct wfx_guest guest = {
		.pc = *vcpu_pc(vcpu),
		.max_steps = quick ? 2 * v->loop_steps : 0,
		.salt = wfx_epoch(v->jiffy),
		.nzcv = *vcpu_cpsr(vcpu) >> __ffs(PSR_V_BIT) & 0xf,
		.kernel = vcpu_mode_priv(vcpu),
		.context = vcpu,
		.read = read_memory,
		.system_reg = read_reg,
	};

	memcpy(guest.x, vcpu_gp_regs(vcpu)->regs, sizeof(vcpu_gp_regs(vcpu)->regs));
	guest.x[WFX_REG_31] = kvm_wfx_peek_reg(vcpu, KVM_WFX_SP);

	wfx_read_loop(this_cpu_ptr(wfx_machines), &guest, loop);
	if (loop->verdict == WFX_WAITS)
		v->loop_steps = loop->steps;
}

unsigned long wfx_read_wfe(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool known = *vcpu_pc(vcpu) == v->loop_pc && v->m.pressure;

	if (known || !read_cmpwait(v)) {
		struct wfx_loop loop = {};

		if (wfx_reads_loops(&v->m))
			dry_run(v, &loop, known);
		if (!loop.traps || !loop.nr_words || !watch(v, loop.words, loop.nr_words)) {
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

/* A dry run and what follows from it. One that is dear is not repeated for some time. */
static unsigned long read_loop(struct wfx_vcpu *v, u32 charged_ns, bool acts)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool same_frame = *vcpu_pc(vcpu) == v->stop.va && !v->stop.size;
	u32 frame = wfx_digest(v, 19);
	struct wfx_loop loop;
	unsigned long facts;
	bool watched;

	same_frame |= frame == v->frame;
	v->frame = frame;

	dry_run(v, &loop, !charged_ns && !same_frame);
	if (loop.verdict == WFX_WAITS)
		vcpu->stat.wfx_spun_ns += charged_ns;
	if (!acts || loop.traps)
		return 0;

	facts = wfx_judge(&v->m, &loop, same_frame);
	if (facts != FACT(POLLS))
		return facts;

	watched = loop.nr_words && watch(v, loop.words, loop.nr_words);

	/* A short turn does not serve a queue, nor a wait in the kernel */
	if (loop.steps > WFX_DEAR_STEPS && loop.user &&
	    !(watched && (wfx_word_of(v)->until || wfx_next_in_queue(v)))) {
		for (int i = 0; i < ARRAY_SIZE(v->code); i++)
			v->code[i] |= loop.code[i];
	}

	return watched ? FACT(WORD) | FACT(SAMPLED) : facts;
}

/*
 * Look whether the guest spins. If so, that is how it has spent @charged_ns. Unless the
 * policy @acts on the sample, that is all that it is for.
 */
unsigned long wfx_read_sample(struct wfx_vcpu *v, u32 charged_ns, bool acts)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	unsigned int bit = wfx_code_bit(*vcpu_pc(vcpu), wfx_epoch(v->jiffy));
	bool knows = memchr_inv(v->code, 0, sizeof(v->code));
	u64 back = vcpu_mode_priv(vcpu) ? read_yield(vcpu) : 0;
	unsigned long facts = 0;

	if (is_protected_kvm_enabled())
		return 0;

	if (back || (knows && v->code[bit / 64] & BIT_ULL(bit % 64))) {
		vcpu->stat.wfx_spun_ns += charged_ns;
		facts = back ? FACT(SEEMS) : FACT(POLLS);
	} else if (!knows || charged_ns || v->m.timer.worked_ns >= WFX_EVENT_NS) {
		facts = read_loop(v, charged_ns, acts);
	}
	if (!acts)
		return 0;

	/* A loop around sched_yield() spends its time in the kernel, and is read at its return */
	if (back && back != v->stop.va && (wfx_parts & KVM_WFX_PART_STOPS)) {
		v->stop = (struct wfx_place){ back };
		return 0;
	}

	vcpu->stat.wfx_sample_wait += !!facts;
	vcpu->stat.wfx_sample_work += !facts;
	kvm_wfx_trace(vcpu, &(struct kvm_wfx_note){ KVM_WFX_NOTE_SAMPLE, .sample = {
		wfx_period(&v->m) ?: TICK_NSEC, facts } });

	return facts;
}
