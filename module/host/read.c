// SPDX-License-Identifier: GPL-2.0-only
/* Reading what a guest waits for from its code, and publishing that */

#include "vcpu.h"
#include "../policy/decode.h"
#include "../policy/loop.h"

static_assert(WFX_MAX_WORDS <= KVM_WFX_MAX_WORDS);

static bool watch(struct kvm_vcpu *vcpu, const struct wfx_word *word)
{
	return !kvm_wfx_watch(vcpu, word->va, word->size, word->value, word->until);
}

static void note_first_word(struct wfx_vcpu *v, const struct wfx_word *word)
{
	WRITE_ONCE(v->wait.word_va, word->va);
	WRITE_ONCE(v->wait.word_size, vcpu_mode_priv(vcpu_of(v)) ? 0 : word->size);
	v->wait.word_value = word->value;
	v->wait.until = word->until;
}

/* Linux's own sequence takes far less to read than a dry run */
static bool read_cmpwait(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	u64 start = *vcpu_pc(vcpu) - (WFX_SEQ_LEN - 1) * sizeof(u32);
	u32 insns[WFX_SEQ_LEN];
	struct wfx_seq seq;
	struct wfx_word word;

	if (kvm_wfx_peek(vcpu, start, insns, sizeof(insns)) || !wfx_decode(insns, &seq))
		return false;

	word = (struct wfx_word){
		.va = seq.base == WFX_REG_31 ? kvm_wfx_peek_reg(vcpu, KVM_WFX_SP) :
					       vcpu_get_reg(vcpu, seq.base),
		.value = vcpu_get_reg(vcpu, seq.expected) &
			 GENMASK_ULL(seq.size * BITS_PER_BYTE - 1, 0),
		.size = seq.size,
	};
	note_first_word(v, &word);

	return watch(vcpu, &word);
}

static bool read_memory(void *vcpu, u64 va, void *buf, unsigned int len)
{
	return !kvm_wfx_peek(vcpu, va, buf, len);
}

static u64 read_thread_reg(void *context, enum wfx_thread_reg reg)
{
	struct kvm_vcpu *vcpu = context;

	if (reg == WFX_SP_EL0)
		return vcpu_gp_regs(vcpu)->sp;

	return kvm_wfx_peek_reg(vcpu, reg == WFX_TPIDR_EL0 ? KVM_WFX_TPIDR_EL0 : KVM_WFX_TPIDR_EL1);
}

static bool at_known_loop(struct wfx_vcpu *v)
{
	return *vcpu_pc(vcpu_of(v)) == v->known.pc && time_before(jiffies, v->known.until);
}

/* Any other loop. One with a WFE is read only when that has @trapped. */
bool wfx_read_any_loop(struct wfx_vcpu *v, bool trapped)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	struct wfx_guest guest = {
		.pc = *vcpu_pc(vcpu),
		.known_steps = at_known_loop(v) ? v->known.steps : 0,
		.nzcv = *vcpu_cpsr(vcpu) >> __ffs(PSR_V_BIT) & 0xf,
		.kernel = vcpu_mode_priv(vcpu),
		.context = vcpu,
		.read = read_memory,
		.thread_reg = read_thread_reg,
	};
	struct wfx_loop loop;
	bool watched = false;

	memcpy(guest.x, vcpu_gp_regs(vcpu)->regs, sizeof(vcpu_gp_regs(vcpu)->regs));
	guest.x[WFX_REG_31] = kvm_wfx_peek_reg(vcpu, KVM_WFX_SP);
	if (!wfx_read_loop(&guest, &loop) || loop.traps != trapped)
		return false;

	for (struct wfx_word *word = loop.words; word < loop.words + loop.nr_words; word++)
		watched |= watch(vcpu, word);

	v->wait.doubtful = wfx_is_doubtful(loop.counts, v->wait.word_va == loop.words[0].va,
					   v->wait.word_value == loop.words[0].value);
	note_first_word(v, loop.words);
	if (watched)
		v->known = (struct wfx_known_loop){
			guest.pc, jiffies + msecs_to_jiffies(WFX_KNOWN_LOOP_MS), loop.steps };

	return watched;
}

/* After a failure, wait.loop_pc is set only if this WFE could be read a moment ago */
bool wfx_read_wfe(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	u64 pc = *vcpu_pc(vcpu);

	if (pc != v->wait.loop_pc && read_cmpwait(v)) {
		v->wait.loop_pc = 0;
	} else if (wfx_tries_dry_run(&v->habits) && wfx_read_any_loop(v, true)) {
		v->wait.loop_pc = pc;
		v->habits.vain_runs = 0;
	} else {
		if (pc == v->wait.loop_pc && at_known_loop(v))
			v->habits.vain_runs = 0;
		else
			v->wait.loop_pc = 0;
		vcpu->stat.wfx_wait_fallback++;
		return false;
	}

	vcpu->stat.wfx_wait_recognised++;
	WRITE_ONCE(v->readable, true);

	return true;
}

/* In the kernel: where its last exception returns to if that was a call to yield, or 0 */
u64 wfx_read_yield(struct kvm_vcpu *vcpu)
{
	u64 next = kvm_wfx_peek_reg(vcpu, KVM_WFX_ELR_EL1);
	u32 insns[WFX_YIELD_LEN];

	if (kvm_wfx_peek(vcpu, next - sizeof(insns), insns, sizeof(insns)))
		return 0;

	return wfx_is_yield(insns) ? next : 0;
}
