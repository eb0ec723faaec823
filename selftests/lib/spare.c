// SPDX-License-Identifier: GPL-2.0
#include "spare.h"

void wfx_spare_set(struct wfx_vm *vm, void *memory, size_t size, u32 flags)
{
	vm_set_user_memory_region(vm->kvm, WFX_SPARE_SLOT, flags, WFX_SPARE, size, memory);
}

void *wfx_spare_add(struct wfx_vm *vm, u32 flags)
{
	void *memory = kvm_mmap(WFX_SPARE_SIZE, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1);

	madvise(memory, WFX_SPARE_SIZE, MADV_NOHUGEPAGE);
	wfx_spare_set(vm, memory, WFX_SPARE_SIZE, flags);
	virt_map(vm->kvm, WFX_SPARE, WFX_SPARE, WFX_SPARE_SIZE / vm->kvm->page_size);
	return memory;
}
