// SPDX-License-Identifier: GPL-2.0
/* An awaited word while the host takes pages from the guest, as KSM and compaction do. */
#include <sys/mman.h>

#include "../lib/harness.h"
#include "../lib/spare.h"

#define WAITS	50
#define OVER	"* facts=*over* rule=over"

WFX_SUITE(remap);

/*
 * Waits for the first word of the spare memory to leave 1. The host spins for a millisecond
 * at a time, and traces it if it finds that the word has changed.
 */
static struct wfx_vm *start(u64 **word)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfe_trap=trap yield=waiter spin_ns=1000000");
	struct wfx_guest *guest = vm->vcpu[0].guest;

	*word = wfx_spare_add(vm, 0);
	**word = 1;
	guest->address = (void *)WFX_SPARE;
	guest->value = 1;
	wfx_trace_start("kvm_wfx_decision");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "wait_recognised"));
	return vm;
}

static void drop_page(u64 *page)
{
	TEST_ASSERT(!madvise(page, getpagesize(), MADV_DONTNEED), "madvise() failed");
}

static u64 waits_while_dropping(struct wfx_vm *vm, u64 *page)
{
	for (int i = 0; i < WAITS; i++) {
		WRITE_ONCE(*page, 1);
		drop_page(page);
	}
	return wfx_stat(vm, "wait_recognised");
}

WFX_TEST(remap, another_page_changes_nothing)
{
	u64 *word;
	struct wfx_vm *vm = start(&word);
	u64 goal = wfx_stat(vm, "wait_recognised") + WAITS;

	WFX_AWAIT(waits_while_dropping(vm, (void *)word + getpagesize()) >= goal);
	EXPECT_EQ(0, wfx_trace_count(OVER));
}

/* The old page keeps its 1, so a host that went on reading that would see no change. */
static u64 changes_after_replacing(struct wfx_vm *vm, u64 *word)
{
	size_t size = getpagesize();
	void *old = kvm_mmap(size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	u64 waits = wfx_stat(vm, "wait_recognised");

	WRITE_ONCE(*word, 1);
	WFX_AWAIT(wfx_stat(vm, "wait_recognised") > waits);
	TEST_ASSERT_EQ(mremap(word, size, size, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP,
			      old), old);
	wfx_vm_await_loops(vm, 2);
	return wfx_trace_count(OVER);
}

WFX_TEST(remap, its_own_page_is_followed)
{
	u64 *word;
	struct wfx_vm *vm = start(&word);

	WFX_AWAIT(changes_after_replacing(vm, word));
}
