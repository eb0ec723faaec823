// SPDX-License-Identifier: GPL-2.0-only
/* Deferring a preemption that would land in a guest's critical section */

#include "wfx.h"

/* The end of a section does not trap. More frequent looks would leave it no time to end. */
#define LOOK_NS		(8 * NSEC_PER_USEC)

/* Without the count, the first look would not see the lock that an SGI was sent under */
#define BLIND_LOOK_NS	(50 * NSEC_PER_USEC)

/* Linux sends most SGIs with a lock held, which their target wants next */
static bool just_sent_sgi(struct kvm_vcpu *vcpu)
{
	return wfx_vcpu(vcpu)->defer.sgi_exit == vcpu->stat.exits;
}

static bool in_critical_section(struct kvm_vcpu *vcpu)
{
	return vcpu_mode_priv(vcpu) &&
	       (kvm_wfx_irqs_masked(vcpu) || just_sent_sgi(vcpu) || kvm_wfx_pv_holds_lock(vcpu));
}

/* Is this a bad moment for the vCPU to give its CPU away of its own accord? */
bool wfx_must_stay(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	return wfx_knob(vm, WFX_DEFER_NS) && kvm_wfx_pv_holds_lock(vcpu);
}

/* Called before the SGI wakes @target, which may then preempt the sender */
void wfx_defer_sgi(struct kvm_vcpu *vcpu, struct kvm_vcpu *target)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (!wfx_off_cpu(target) || test_thread_flag(TIF_NEED_RESCHED_LAZY))
		return;

	if (!just_sent_sgi(vcpu))
		v->defer.sleeper = NULL;
	if (!READ_ONCE(target->ready))
		v->defer.sleeper = target;
	v->defer.sgi_exit = vcpu->stat.exits;
}

/* Has an SGI of this exit woken a sibling, which now wants this CPU? */
static bool woke_a_rival(struct kvm_vcpu *vcpu)
{
	struct kvm_vcpu *sleeper = wfx_vcpu(vcpu)->defer.sleeper;
	struct task_struct *task;

	if (!just_sent_sgi(vcpu) || !sleeper || !READ_ONCE(sleeper->ready))
		return false;

	task = kvm_wfx_task(sleeper);

	return task && task_cpu(task) == smp_processor_id();
}

static void begin_deferral(struct wfx_vm *vm, struct kvm_vcpu *vcpu, u32 limit)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (!limit || v->defer.used || v->halted || !in_critical_section(vcpu))
		return;
	if (wfx_stands_back(vm, vcpu) && !kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_DEFER))
		return;

	v->defer.used = true;

	/* Keeping a sibling waiting is the VM's own affair */
	v->defer.on_credit = !woke_a_rival(vcpu);
	if (v->defer.on_credit &&
	    !wfx_may_defer(v->defer.repaid_at, current->se.sum_exec_runtime, limit)) {
		vcpu->stat.wfx_defer_refused++;
		return;
	}

	v->defer.start = ktime_get_ns();
	vcpu->stat.wfx_defer_granted++;
}

static void end_deferral(struct kvm_vcpu *vcpu, u64 ns, bool overrun)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	/* A section that the scheduler cuts short has not ended in time either */
	if ((overrun || vcpu->preempted) && v->defer.on_credit)
		v->defer.repaid_at = wfx_charge_overrun(v->defer.repaid_at,
							current->se.sum_exec_runtime, ns);

	vcpu->stat.wfx_defer_overrun += overrun;
	kvm_wfx_trace_defer(vcpu, ns, overrun);
	v->defer.start = 0;
}

void wfx_defer(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act)
{
	bool pending = test_thread_flag(TIF_NEED_RESCHED_LAZY);
	u32 limit = wfx_knob(vm, WFX_DEFER_NS);
	struct wfx_vcpu *v = wfx_vcpu(vcpu);
	u64 ns = 0, look;

	if (v->defer.start) {
		bool inside = pending && in_critical_section(vcpu);

		ns = ktime_get_ns() - v->defer.start;
		if (!inside || ns >= limit)
			end_deferral(vcpu, ns, inside);
	} else if (pending) {
		begin_deferral(vm, vcpu, limit);
	}

	if (!v->defer.start)
		return;

	look = kvm_wfx_pv_uses(vcpu, KVM_WFX_PV_DEFER) ? LOOK_NS : BLIND_LOOK_NS;
	act->verb = KVM_WFX_DEFER;
	act->until = v->defer.start + min_t(u64, limit, ns + max(look, ns / 8));
}

/* The guest's state is still that in which it lost its CPU */
void wfx_defer_enter(struct kvm_vcpu *vcpu)
{
	wfx_vcpu(vcpu)->defer.displaced = false;
	vcpu->stat.wfx_pv_holder_preempted += kvm_wfx_pv_holds_lock(vcpu);
}

void wfx_defer_put(struct kvm_vcpu *vcpu)
{
	struct wfx_vcpu *v = wfx_vcpu(vcpu);

	if (v->defer.start)
		end_deferral(vcpu, ktime_get_mono_fast_ns() - v->defer.start, false);

	/* A trip to the VMM does not end a turn on the CPU */
	if (vcpu->scheduled_out)
		v->defer.used = false;
}
