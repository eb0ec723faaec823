// SPDX-License-Identifier: GPL-2.0-only
/* Module parameters that leave a mechanism out, to measure what it buys */

#include <linux/moduleparam.h>

#include "../../../module/host/host.h"

static bool successor = true, send_back = true, give_way = true, convoy = true, hand_back = true;

module_param(successor, bool, 0644);
module_param(send_back, bool, 0644);
module_param(give_way, bool, 0644);
module_param(convoy, bool, 0644);
module_param(hand_back, bool, 0644);

typeof(kvm_wfx_act) __real_kvm_wfx_act, __wrap_kvm_wfx_act;
typeof(wfx_convoy_handover) __real_wfx_convoy_handover, __wrap_wfx_convoy_handover;
typeof(wfx_convoy_slow_wait) __real_wfx_convoy_slow_wait, __wrap_wfx_convoy_slow_wait;
typeof(wfx_wants_cpu_back) __real_wfx_wants_cpu_back, __wrap_wfx_wants_cpu_back;

/* What a boost comes to in the series' core: a wake-up, wherever the scheduler likes */
static enum kvm_wfx_outcome only_wake(struct kvm_vcpu *vcpu, struct kvm_vcpu *target)
{
	struct kvm_wfx_action unpark = { KVM_WFX_UNPARK, .target = target };
	bool woken = __real_kvm_wfx_act(vcpu, &unpark) == KVM_WFX_DONE;
	struct task_struct *task = kvm_wfx_task(target);

	if (task && task_is_running(task) && task_cpu(task) == smp_processor_id())
		return KVM_WFX_DONE;

	return woken ? KVM_WFX_ELSEWHERE : KVM_WFX_REFUSED;
}

enum kvm_wfx_outcome __wrap_kvm_wfx_act(struct kvm_vcpu *vcpu, const struct kvm_wfx_action *act)
{
	if (act->verb == KVM_WFX_BOOST && !successor)
		return only_wake(vcpu, act->target);
	if ((act->verb == KVM_WFX_MOVE && !send_back) ||
	    (act->verb == KVM_WFX_GIVE_WAY && !give_way))
		return KVM_WFX_REFUSED;

	return __real_kvm_wfx_act(vcpu, act);
}

void __wrap_wfx_convoy_handover(struct wfx_convoy *c)
{
	if (convoy)
		__real_wfx_convoy_handover(c);
}

void __wrap_wfx_convoy_slow_wait(struct wfx_convoy *c)
{
	if (convoy)
		__real_wfx_convoy_slow_wait(c);
}

bool __wrap_wfx_wants_cpu_back(const struct wfx_sender_view *sender, bool woken)
{
	return hand_back && __real_wfx_wants_cpu_back(sender, woken);
}
