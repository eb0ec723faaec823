/* SPDX-License-Identifier: GPL-2.0 */
/* A memslot that the guest names in its waits but need not touch. */
#ifndef WFX_SPARE_H
#define WFX_SPARE_H

#include <linux/sizes.h>

#include "vm.h"

/* Both physical and virtual. */
#define WFX_SPARE	0x40000000UL
#define WFX_SPARE_SIZE	SZ_256K
#define WFX_SPARE_SLOT	11

/* Returns the host's mapping, with no page resident yet. */
void *wfx_spare_add(struct wfx_vm *vm, u32 flags);

/* Points the slot at @size bytes of @memory; a size of 0 deletes it. */
void wfx_spare_set(struct wfx_vm *vm, void *memory, size_t size, u32 flags);

#endif
