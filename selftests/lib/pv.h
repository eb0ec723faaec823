/* SPDX-License-Identifier: GPL-2.0 */
/* A cooperating guest: its stolen-time structures, and the words shared in them. */
#ifndef WFX_PV_H
#define WFX_PV_H

#include <linux/kvm_wfx.h>

#include "vm.h"

#define WFX_PV_ALL	"preempted,defer,spinlock,idle"

/* The structures have a memslot of their own. */
#define WFX_PV_SLOT	20

/* In the host, before any vCPU has run. */
void wfx_pv_setup(struct wfx_vm *vm);
struct kvm_wfx_shared *wfx_pv_shared(struct wfx_vm *vm, int vcpu);

/* In the guest. The count is @value of the struct wfx_guest that SP_EL0 points to. */
struct kvm_wfx_shared *wfx_pv_reset(void);
struct kvm_wfx_shared *wfx_pv_register(u32 features, const void *idle_task);

/* In the guest. Returns x0. */
long wfx_pv_call(u32 function, u64 arg);

#endif
