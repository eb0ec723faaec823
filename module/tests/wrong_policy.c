// SPDX-License-Identifier: GPL-2.0-only
/* A policy that asks for too much, or for nothing, for the kselftest of KVM's bounds */

#include <linux/module.h>
#include <linux/slab.h>

#include <asm/kvm_wfx.h>

#include "../compat.h"

static char *fault = "";
module_param(fault, charp, 0444);
MODULE_PARM_DESC(fault, "park, spin, defer, rest, trap, version, or none: no callback");

static unsigned long entries;
module_param(entries, ulong, 0444);
MODULE_PARM_DESC(entries, "How often KVM has asked how to enter a guest");

static struct kvm_wfx_policy *attach(struct kvm *kvm, bool existing)
{
	struct kvm_wfx_policy *p = kzalloc_obj(*p);

	return p ?: ERR_PTR(-ENOMEM);
}

static void detach(struct kvm_wfx_policy *p)
{
	kfree(p);
}

static void enter(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry)
{
	entries++;
	entry->trap[KVM_WFX_WFE] = true;
	entry->stop_in_kernel = !strcmp(fault, "trap");
	entry->exit_at = U64_MAX;
	entry->rest = !strcmp(fault, "rest");
}

static void event(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_event ev)
{
	if (ev.type == KVM_WFX_WAIT && !strcmp(fault, "park"))
		*ev.answer = (struct kvm_wfx_action){ KVM_WFX_PARK, .ns = U32_MAX };
	else if ((ev.type == KVM_WFX_WAIT || ev.type == KVM_WFX_SPUN) && !strcmp(fault, "spin"))
		ev.answer->verb = KVM_WFX_SPIN;
	else if (ev.type == KVM_WFX_EXITED && kvm_wfx_test(vcpu, KVM_WFX_RESCHED_DUE) &&
		 !strcmp(fault, "defer"))
		*ev.answer = (struct kvm_wfx_action){ KVM_WFX_DEFER, .ns = U32_MAX };
}

static struct kvm_wfx_ops ops = { .attach = attach, .detach = detach };

static int __init wrong_init(void)
{
	unsigned int parts;

	ops.version = KVM_WFX_OPS_VERSION + !strcmp(fault, "version");
	if (*fault) {
		ops.enter = enter;
		ops.event = event;
	}

	return kvm_wfx_register(&ops, &parts);
}
module_init(wrong_init);

static void __exit wrong_exit(void)
{
	kvm_wfx_unregister(&ops);
}
module_exit(wrong_exit);

MODULE_DESCRIPTION("A faulty WFx policy, for tests");
MODULE_LICENSE("GPL");
