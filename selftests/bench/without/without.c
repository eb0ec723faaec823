// SPDX-License-Identifier: GPL-2.0-only
/* Module parameters that leave a mechanism out, to measure what it buys */

#include <linux/moduleparam.h>

#include "../../../module/host/host.h"

static bool successor = true, give_way = true, convoy = true, hand_back = true, short_turn = true;

module_param(successor, bool, 0644);
module_param(give_way, bool, 0644);
module_param(convoy, bool, 0644);
module_param(hand_back, bool, 0644);
module_param(short_turn, bool, 0644);

typeof(kvm_wfx_boost) __real_kvm_wfx_boost, __wrap_kvm_wfx_boost;
typeof(kvm_wfx_give_way) __real_kvm_wfx_give_way, __wrap_kvm_wfx_give_way;
typeof(wfx_decide_work) __real_wfx_decide_work, __wrap_wfx_decide_work;

/* What a boost comes to in the series' core: a wake-up, wherever the scheduler likes */
enum kvm_wfx_place __wrap_kvm_wfx_boost(struct kvm_vcpu *vcpu, struct kvm_vcpu *target,
					enum kvm_wfx_boost why, enum kvm_wfx_place wish,
					u32 turn_ns)
{
	if (successor)
		return __real_kvm_wfx_boost(vcpu, target, why, wish, turn_ns);

	return kvm_wfx_unpark(target) ? KVM_WFX_ELSEWHERE : KVM_WFX_NOWHERE;
}

bool __wrap_kvm_wfx_give_way(struct kvm_vcpu *vcpu, u32 turn_ns)
{
	return give_way && __real_kvm_wfx_give_way(vcpu, turn_ns);
}

/* A rule is left out by hiding the fact that it needs */
struct wfx_action __wrap_wfx_decide_work(struct wfx_memory *m, const struct wfx_view *view)
{
	struct wfx_view less = *view;

	less.facts &= ~(wfx_if(!convoy, WAITERS) | wfx_if(!hand_back, OWED) |
			wfx_if(!short_turn, SEEMS) | wfx_if(!short_turn, POLLS));

	return __real_wfx_decide_work(m, &less);
}
