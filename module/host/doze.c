// SPDX-License-Identifier: GPL-2.0-only
/* A vCPU that idles in WFE. To its siblings it is like one that has halted. */

#include "vcpu.h"
#include "../policy/decode.h"

static u32 digest_regs(struct kvm_vcpu *vcpu)
{
	u64 sum = 0;

	for (int i = 0; i < WFX_REG_31; i++)
		sum = (sum + vcpu_gp_regs(vcpu)->regs[i]) * GOLDEN_RATIO_64;

	return upper_32_bits(sum);
}

/* At the first entry of a jiffy. A protected guest's registers would all seem frozen. */
void wfx_plan_probe(struct wfx_vcpu *v, unsigned long elapsed, bool slept)
{
	if (slept || !wfx_park_limit(&v->settings, false) || vcpu_is_protected(vcpu_of(v)))
		wfx_end_doze(v);
	else if (wfx_probe_is_due(&v->doze, jiffies_to_msecs(elapsed)))
		v->doze.probed_at = ktime_get_ns();
}

/* At an entry, in a probe or while the vCPU is drowsy */
void wfx_doze_enter(struct wfx_vcpu *v)
{
	/* An exit for an interrupt explains a long way from one park to the next */
	if (!v->dozing)
		v->doze.timed_out_at = 0;
	v->dozing = false;

	if (v->doze.probed_at) {
		wfx_probe_exited(&v->doze, v->halted, ktime_get_ns());
		WRITE_ONCE(v->drowsy, wfx_is_drowsy(&v->doze));
	}
}

/* In between, it is the same wait, and counts as it did */
static void read_now_and_then(struct wfx_vcpu *v)
{
	struct kvm_vcpu_stat *stat = &vcpu_of(v)->stat;

	if (wfx_doze_reads(&v->doze))
		v->doze_read = wfx_read_wfe(v);
	else if (v->doze_read)
		stat->wfx_wait_recognised++;
	else
		stat->wfx_wait_fallback++;
}

/* At a WFE, in a probe or while the vCPU is drowsy. Returns true if it has answered. */
bool wfx_doze(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool only_probed = v->trap_state[KVM_WFX_WFE] == WFX_STATE(WFX_ALONE, false);
	struct wfx_doze_view view = {
		.pc = *vcpu_pc(vcpu),
		.regs = digest_regs(vcpu),
		.stands_back = v->stands_back,
		.unreadable = v->wait.pc == *vcpu_pc(vcpu),
		.crowded = wfx_crowded(),
		.displaced = wfx_any(v->vm, WFX_DISPLACED),
		.waiters = wfx_any(v->vm, WFX_WAITING),
	};

	if (!wfx_is_frozen(&v->doze, &view))
		view.sibling_works = wfx_sibling_is_awake(v);
	v->dozing = wfx_dozes(&v->doze, &view, ktime_get_ns());
	WRITE_ONCE(v->drowsy, wfx_is_drowsy(&v->doze));
	if (v->dozing) {
		read_now_and_then(v);
		wfx_answer(answer, (struct wfx_plan){ WFX_PARK, v->settings.park_ns }, NULL, 0);
	} else if (only_probed) {
		wfx_answer(answer, (struct wfx_plan){ WFX_RESUME }, NULL, 0);
	}

	return v->dozing || only_probed;
}

void wfx_dozed(struct wfx_vcpu *v, enum kvm_wfx_outcome outcome)
{
	if (kvm_wfx_look(vcpu_of(v)) == KVM_WFX_WORD_CHANGED)
		wfx_end_doze(v);
	else if (outcome == KVM_WFX_TIMED_OUT)
		v->doze.timed_out_at = ktime_get_ns();
}
