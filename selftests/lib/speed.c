// SPDX-License-Identifier: GPL-2.0
#include "await.h"
#include "file.h"
#include "skip.h"
#include "speed.h"
#include "vm.h"

#include "arch_timer.h"

#define EXITS	50

/* Keeps the shortest round trip through the host in @value, in microseconds. */
static void run_timed_exits(struct wfx_guest *guest)
{
	for (guest->value = UINT64_MAX;; wfx_count(&guest->loops)) {
		u64 start = timer_get_cntct(VIRTUAL);

		wfx_guest_exit();
		guest->value = min(guest->value, cycles_to_usec(timer_get_cntct(VIRTUAL) - start));
	}
}

void wfx_need_exits_under(unsigned int us)
{
	struct wfx_vm *vm = wfx_vm_create(1, "");
	u64 shortest;

	wfx_vm_start(vm, WFX_GUEST_CPU, run_timed_exits, WFX_MASKED);
	wfx_vm_await_loops(vm, EXITS);
	wfx_vm_stop(vm);
	shortest = vm->vcpu[0].guest->value;
	wfx_vm_free(vm);

	if (shortest >= us)
		wfx_skip(wfx_format("needs exits under %u us, and they take %lu", us, shortest));
}
