/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the module takes from the series. The references are weak, so that on a
 * kernel without it the module gets far enough to say so, in place of a list of
 * unknown symbols. The version of the ops table vouches for the whole set.
 */
#ifndef KVM_WFX_IMPORTS_H
#define KVM_WFX_IMPORTS_H

#include <asm/kvm_wfx.h>

/* The loader would make a trimmed symbol NULL. With strong references, modpost names it. */
#ifndef CONFIG_TRIM_UNUSED_KSYMS
#pragma weak kvm_wfx_boost
#pragma weak kvm_wfx_boot_policy
#pragma weak kvm_wfx_give_way
#pragma weak kvm_wfx_look
#pragma weak kvm_wfx_nr_runnable
#pragma weak kvm_wfx_peek
#pragma weak kvm_wfx_peek_reg
#pragma weak kvm_wfx_policy_changed
#pragma weak kvm_wfx_register
#pragma weak kvm_wfx_test
#pragma weak kvm_wfx_trace
#pragma weak kvm_wfx_unpark
#pragma weak kvm_wfx_unregister
#pragma weak kvm_wfx_watch
#endif

#endif /* KVM_WFX_IMPORTS_H */
