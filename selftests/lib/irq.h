/* SPDX-License-Identifier: GPL-2.0 */
/* One SGI, one SPI and the virtual timer, on whichever of GICv2 and GICv3 the host has. */
#ifndef WFX_IRQ_H
#define WFX_IRQ_H

#include "kvm_util.h"
#include "gic.h"

/* With WFX_NO_GIC=1 in the environment VMs have none, and a case skips if it needs one. */
#define WFX_NEEDS_GIC		"needs an in-kernel GIC"
#define WFX_SYNC_NEEDS_GIC	0x61c

bool wfx_irq_without_gic(void);

/* In the host. The first returns the GIC's file descriptor, or -1. The SPI goes to vCPU 0. */
int wfx_irq_setup(struct kvm_vm *vm, int nr_vcpus);
void wfx_irq_raise_spi(struct kvm_vm *vm);

/* In the guest. Interrupts are counted in the receiver's struct wfx_guest. */
void wfx_irq_init_cpu(void);
void wfx_irq_require(void);
void wfx_irq_send_sgi(unsigned int target);

/* As Linux with pseudo-NMIs does: more urgent interrupts would still get through. */
void wfx_irq_mask_by_priority(void);

#endif
