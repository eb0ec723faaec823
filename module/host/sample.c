// SPDX-License-Identifier: GPL-2.0-only
/* Samples: looking, at an exit, whether the guest spins */

#include "spun.h"
#include "vcpu.h"

static void trace_sample(struct wfx_vcpu *v, bool waits)
{
	kvm_wfx_trace(vcpu_of(v), &(struct kvm_wfx_note){ KVM_WFX_NOTE_SAMPLE, .sample = {
		wfx_sample_period(&v->sampler, &v->settings), waits } });
}

/*
 * A loop around sched_yield() spends its time in the kernel, so a sample in that call is put
 * off until it returns. If it has not by the next sample, the kernel does something else.
 */
static bool awaits_return(struct wfx_vcpu *v)
{
	if (v->stop.va || !vcpu_mode_priv(vcpu_of(v)))
		return false;

	v->stop = (struct wfx_stop){ wfx_read_yield(vcpu_of(v)) };

	return v->stop.va;
}

/* Returns true if it has answered */
bool wfx_sample(struct wfx_vcpu *v, struct kvm_wfx_action *answer)
{
	struct kvm_vcpu *vcpu = vcpu_of(v);
	bool returned = !v->stop.size && wfx_has_stopped(v);
	u64 now = ktime_get_ns();

	if (!returned && !wfx_sample_is_due(&v->sampler, &v->settings, now))
		return false;

	wfx_sampler_stop(&v->sampler);
	if (awaits_return(v))
		return false;

	if (!wfx_read_any_loop(v, false)) {
		vcpu->stat.wfx_sample_work++;
		trace_sample(v, false);
		wfx_sampler_worked(&v->sampler, &v->settings, ktime_get_ns() - now);
		return false;
	}

	vcpu->stat.wfx_sample_wait++;
	trace_sample(v, true);
	wfx_spun_begin(v);
	now = ktime_get_ns();
	wfx_begin_wait(v, now, true);
	wfx_word_wait(v, now, answer);

	return true;
}
