// SPDX-License-Identifier: GPL-2.0
/* Which waits yield=waiter recognises, and how far the host goes to read them. */
#include <sys/mman.h>
#include <linux/bitfield.h>
#include <linux/sizes.h>

#include "../lib/harness.h"

#define LOOPS		20
#define WORD		0x1122334455667788UL
#define SPARE_GVA	0x30000000UL
#define SPARE_GPA	0x30000000UL
#define SPARE_SLOT	10
#define TCR_TBI0	BIT_ULL(37)
#define TCR_SIZE0	GENMASK_ULL(5, 0)
#define TCR_CACHE0	GENMASK_ULL(11, 8)
#define TCR_LPA2	BIT_ULL(59)
#define PTE_TYPE	GENMASK_ULL(4, 2)
#define PTE_SHARING	GENMASK_ULL(9, 8)
#define TAG		(0xa5UL << 56)

static struct wfx_vm *create(wfx_sequence_t *sequence)
{
	struct wfx_vm *vm = wfx_vm_create(1, "wfe_trap=trap yield=waiter");

	vm->vcpu[0].guest->sequence = sequence;
	return vm;
}

static void run(struct wfx_vm *vm, enum wfx_mode mode)
{
	wfx_trace_start("kvm_wfx_wait");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, mode);
	wfx_vm_await_loops(vm, LOOPS);
	WFX_AWAIT(wfx_stat(vm, "wfe_exits") >= LOOPS);
	wfx_vm_stop(vm);
}

static void expect_recognised(struct __test_metadata *_metadata, struct wfx_vm *vm, gpa_t gpa,
			      unsigned int size, u64 value)
{
	const struct wfx_event *wait = wfx_trace_find("kvm_wfx_wait: vcpu=0 *");

	EXPECT_EQ(wfx_stat(vm, "wfe_exits"), wfx_stat(vm, "wait_recognised"));
	EXPECT_EQ(0, wfx_stat(vm, "wait_fallback"));
	ASSERT_NE(NULL, wait);
	EXPECT_EQ(gpa, wfx_event_field(wait, "gpa"));
	EXPECT_EQ(size, wfx_event_field(wait, "size"));
	EXPECT_EQ(value, wfx_event_field(wait, "value"));
}

static void expect_fallback(struct __test_metadata *_metadata, struct wfx_vm *vm)
{
	EXPECT_EQ(wfx_stat(vm, "wfe_exits"), wfx_stat(vm, "wait_fallback"));
	EXPECT_EQ(0, wfx_stat(vm, "wait_recognised"));
	EXPECT_EQ(0, wfx_trace_count("kvm_wfx_wait: *"));
}

static gpa_t word_gpa(struct wfx_vm *vm)
{
	return addr_gva2gpa(vm->kvm, (gva_t)&wfx_guest_of(0)->word);
}

static void change_tcr(struct wfx_vm *vm, u64 clear, u64 set)
{
	u64 tcr = KVM_ARM64_SYS_REG(SYS_TCR_EL1);

	vcpu_set_reg(vm->vcpu[0].kvm, tcr, (vcpu_get_reg(vm->vcpu[0].kvm, tcr) & ~clear) | set);
}

WFX_SUITE(recognised);

FIXTURE_VARIANT(recognised) {
	wfx_sequence_t *sequence;
	unsigned int size;
	unsigned int offset;
};

FIXTURE_VARIANT_ADD(recognised, byte) { wfx_cmpwait8, 1, 3 };
FIXTURE_VARIANT_ADD(recognised, halfword) { wfx_cmpwait16, 2, 2 };
FIXTURE_VARIANT_ADD(recognised, word) { wfx_cmpwait32, 4, 4 };
FIXTURE_VARIANT_ADD(recognised, doubleword) { wfx_cmpwait64, 8 };
FIXTURE_VARIANT_ADD(recognised, acquire) { wfx_cmpwait_acquire, 8 };
FIXTURE_VARIANT_ADD(recognised, sp_base) { wfx_cmpwait_sp, 8 };

WFX_TEST(recognised, wait)
{
	u64 value = WORD >> 8 * variant->offset & GENMASK_ULL(8 * variant->size - 1, 0);
	struct wfx_vm *vm = create(variant->sequence);
	struct wfx_guest *guest = vm->vcpu[0].guest;

	guest->word = WORD;
	guest->address += variant->offset;

	/* A W register's upper half is no part of the comparison. */
	guest->value = variant->size < 8 ? value | TAG : value;
	run(vm, WFX_MASKED);
	expect_recognised(_metadata, vm, word_gpa(vm) + variant->offset, variant->size, value);
}

/* The host has to run these, and the loop around them, to find the word. */
WFX_SUITE(other);

FIXTURE_VARIANT(other) {
	wfx_sequence_t *sequence;
	enum wfx_mode mode;
};

FIXTURE_VARIANT_ADD(other, user_mode) { wfx_cmpwait64, WFX_USER };
FIXTURE_VARIANT_ADD(other, plain_load) { wfx_plain_load };
FIXTURE_VARIANT_ADD(other, subtract) { wfx_subtract };
FIXTURE_VARIANT_ADD(other, wfet) { wfx_timed_wait };
FIXTURE_VARIANT_ADD(other, load_over_base) { wfx_load_over_base };
FIXTURE_VARIANT_ADD(other, eor_over_base) { wfx_eor_over_base };
FIXTURE_VARIANT_ADD(other, eor_over_value) { wfx_eor_over_value };

static void run_one_sequence(struct wfx_guest *guest)
{
	wfx_sequence_t *sequence = guest->sequence;

	for (;;)
		sequence(&guest->word, WORD);
}

WFX_TEST(other, wait)
{
	struct wfx_vm *vm = create(variant->sequence);

	if (variant->sequence == wfx_timed_wait && !wfx_vcpu_has_wfxt(vm->vcpu))
		SKIP(return, "needs FEAT_WFxT");

	vm->vcpu[0].guest->word = WORD;
	wfx_trace_start("kvm_wfx_wait");
	wfx_vm_start(vm, WFX_GUEST_CPU, run_one_sequence, variant->mode);
	WFX_AWAIT(wfx_stat(vm, "wfe_exits") >= LOOPS);
	wfx_vm_stop(vm);
	expect_recognised(_metadata, vm, word_gpa(vm), 8, WORD);
}

WFX_SUITE(fallback);

FIXTURE_VARIANT(fallback) {
	wfx_sequence_t *sequence;
};

/* No branch of theirs depends on the word. */
FIXTURE_VARIANT_ADD(fallback, bare_wfe) { wfx_bare_wfe };
FIXTURE_VARIANT_ADD(fallback, other_branch) { wfx_other_branch };

WFX_TEST(fallback, wait)
{
	struct wfx_vm *vm = create(variant->sequence);

	wfx_trace_start("kvm_wfx_wait");
	wfx_vm_start(vm, WFX_GUEST_CPU, run_one_sequence, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "wfe_exits") >= LOOPS);
	wfx_vm_stop(vm);
	expect_fallback(_metadata, vm);
}

WFX_SUITE(reading);

WFX_TEST(reading, only_under_yield_waiter)
{
	struct wfx_vm *vm = create(wfx_cmpwait64);

	wfx_set(vm, "yield=ipi");
	run(vm, WFX_MASKED);
	EXPECT_EQ(0, wfx_stat(vm, "wait_recognised"));
	EXPECT_EQ(0, wfx_stat(vm, "wait_fallback"));
}

WFX_TEST(reading, wait_for_a_value)
{
	struct wfx_vm *vm = create(wfx_wfe_then_load);
	struct wfx_guest *guest = vm->vcpu[0].guest;

	guest->value = WORD;
	wfx_trace_start("kvm_wfx_wait");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, WFX_USER);
	WFX_AWAIT(wfx_stat(vm, "wfe_exits") >= LOOPS);
	wfx_vm_stop(vm);
	expect_recognised(_metadata, vm, word_gpa(vm), 8, WORD);
	EXPECT_EQ(1, wfx_event_field(wfx_trace_find("*"), "until"));
}

WFX_TEST(reading, park_ends_at_a_deadline)
{
	struct wfx_vm *vm = create(wfx_timed_wait);
	const struct wfx_event *park;

	if (!wfx_vcpu_has_wfxt(vm->vcpu))
		SKIP(return, "needs FEAT_WFxT");

	/* Parks double up to this, which is more than the guest ever asks to wait. */
	wfx_set(vm, "park_ns=10000000");
	wfx_hog_start();
	wfx_trace_start("kvm_wfx_park");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "park_timeout") >= LOOPS);
	for (park = wfx_trace_stop(); park; park = park->next)
		ASSERT_GE(NSEC_PER_SEC / 256, wfx_event_field(park, "limit_ns"));
}

WFX_TEST(reading, tagged_address)
{
	struct wfx_vm *vm = create(wfx_cmpwait64);

	change_tcr(vm, 0, TCR_TBI0);
	vm->vcpu[0].guest->address += TAG;
	run(vm, WFX_MASKED);
	expect_recognised(_metadata, vm, word_gpa(vm), 8, 0);
}

/* Memory that nobody has touched yet, mapped at SPARE_GVA with its two halves swapped. */
static size_t add_spare_memory(struct wfx_vm *vm, u32 flags)
{
	unsigned int pages = SZ_64K / vm->kvm->page_size;

	vm_userspace_mem_region_add(vm->kvm, VM_MEM_SRC_ANONYMOUS, SPARE_GPA, SPARE_SLOT, 2 * pages,
				    flags);
	virt_map(vm->kvm, SPARE_GVA, SPARE_GPA + SZ_64K, pages);
	virt_map(vm->kvm, SPARE_GVA + SZ_64K, SPARE_GPA, pages);
	return SZ_64K;
}

WFX_TEST(reading, code_across_pages)
{
	unsigned int length = wfx_sequence_length(wfx_cmpwait64);
	const u32 *insns = (const u32 *)wfx_cmpwait64;

	/* The last four instructions are EOR, CBNZ, WFE and RET: break before each of three. */
	for (unsigned int before = length - 4; before < length - 1; before++) {
		struct wfx_vm *vm = create(NULL);
		gva_t code = SPARE_GVA + add_spare_memory(vm, 0) - before * sizeof(u32);

		for (unsigned int i = 0; i < length; i++)
			*(u32 *)addr_gva2hva(vm->kvm, code + i * sizeof(u32)) = insns[i];
		vm->vcpu[0].guest->sequence = (wfx_sequence_t *)code;

		run(vm, WFX_MASKED);
		expect_recognised(_metadata, vm, word_gpa(vm), 8, 0);
		EXPECT_EQ(code + (length - 2) * sizeof(u32),
			  wfx_event_field(wfx_trace_find("*"), "pc"));
	}
}

/* The guest never touches SPARE_GVA in these cases, so any trace there is the host's. */
static struct wfx_vm *create_untouched(void)
{
	struct wfx_vm *vm = create(wfx_cmpwait_untouched);

	vm->vcpu[0].guest->address = (void *)SPARE_GVA;
	return vm;
}

static void make_resident(struct wfx_vm *vm)
{
	WRITE_ONCE(*(u64 *)addr_gva2hva(vm->kvm, SPARE_GVA), 0);
}

static struct wfx_vm *create_resident(void)
{
	struct wfx_vm *vm = create_untouched();

	add_spare_memory(vm, 0);
	make_resident(vm);
	return vm;
}

static bool is_resident(struct wfx_vm *vm)
{
	unsigned char vec;

	TEST_ASSERT(!mincore(addr_gva2hva(vm->kvm, SPARE_GVA), 1, &vec), "mincore() failed");
	return vec & 1;
}

WFX_TEST(reading, resident_memory)
{
	struct wfx_vm *vm = create_resident();

	run(vm, WFX_MASKED);
	expect_recognised(_metadata, vm, addr_gva2gpa(vm->kvm, SPARE_GVA), 8, 0);
	EXPECT_TRUE(is_resident(vm));
}

/* The guest's TLB is not involved, as it never touches the page. */
WFX_TEST(reading, user_mode_gets_only_what_it_may_read)
{
	struct wfx_vm *vm = create_resident();
	u64 *pte = virt_get_pte_hva(vm->kvm, SPARE_GVA);

	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, WFX_USER);

	for (int i = 0; i < LOOPS; i++) {
		u64 recognised = wfx_stat(vm, "wait_recognised");

		WRITE_ONCE(*pte, *pte | WFX_PTE_USER);
		WFX_AWAIT(wfx_stat(vm, "wait_recognised") > recognised);
		WRITE_ONCE(*pte, *pte & ~WFX_PTE_USER);
		recognised = wfx_stat(vm, "wait_recognised");
		wfx_vm_await_loops(vm, LOOPS);

		/* One wait may have been under way. */
		ASSERT_GE(recognised + 1, wfx_stat(vm, "wait_recognised"));
	}
}

WFX_TEST(reading, faults_nothing_in)
{
	struct wfx_vm *vm = create_untouched();

	add_spare_memory(vm, 0);
	run(vm, WFX_MASKED);
	expect_fallback(_metadata, vm);
	EXPECT_FALSE(is_resident(vm));
}

WFX_TEST(reading, faults_no_page_table_in)
{
	struct wfx_vm *vm = create_untouched();
	gva_t far = SPARE_GVA + BIT_ULL(vm->kvm->va_bits - 1);
	u64 *table_entry;

	add_spare_memory(vm, 0);
	virt_map(vm->kvm, far, word_gpa(vm), 1);
	table_entry = virt_get_pte_hva_at_level(vm->kvm, far, 0);
	*table_entry = addr_gva2gpa(vm->kvm, SPARE_GVA) | PGD_TYPE_TABLE | PTE_VALID;
	vm->vcpu[0].guest->address = (void *)far;

	run(vm, WFX_MASKED);
	expect_fallback(_metadata, vm);
	EXPECT_FALSE(is_resident(vm));
}

WFX_TEST(reading, unmapped_address)
{
	struct wfx_vm *vm = create_untouched();

	run(vm, WFX_MASKED);
	expect_fallback(_metadata, vm);
}

WFX_TEST(reading, mmio)
{
	struct wfx_vm *vm = create_untouched();

	virt_map(vm->kvm, SPARE_GVA, SPARE_GPA, 1);
	run(vm, WFX_MASKED);
	expect_fallback(_metadata, vm);
}

WFX_TEST(reading, sets_no_access_flag)
{
	struct wfx_vm *vm = create_resident();
	u64 *pte, before;

	change_tcr(vm, 0, TCR_HA);
	pte = virt_get_pte_hva(vm->kvm, SPARE_GVA);
	before = *pte & ~PTE_AF;
	*pte = before;

	run(vm, WFX_MASKED);
	EXPECT_EQ(wfx_stat(vm, "wfe_exits"),
		  wfx_stat(vm, "wait_recognised") + wfx_stat(vm, "wait_fallback"));
	EXPECT_EQ(before, *pte);
}

/* Without FEAT_S2FWB, what the host would read through its cache may be stale. */
WFX_TEST(reading, only_cacheable_pages)
{
	for (u64 type = 0; type <= MT_NORMAL_WT; type++) {
		struct wfx_vm *vm = create_resident();
		u64 *pte = virt_get_pte_hva(vm->kvm, SPARE_GVA);

		*pte = (*pte & ~PTE_TYPE) | FIELD_PREP(PTE_TYPE, type);
		run(vm, WFX_MASKED);
		if (type >= MT_NORMAL)
			expect_recognised(_metadata, vm, addr_gva2gpa(vm->kvm, SPARE_GVA), 8, 0);
		else
			expect_fallback(_metadata, vm);
	}
}

WFX_TEST(reading, only_cacheable_tables)
{
	struct wfx_vm *vm = create_resident();

	change_tcr(vm, TCR_CACHE0, 0);
	run(vm, WFX_MASKED);
	expect_fallback(_metadata, vm);
}

/* One wait fills the host's translations. The rest touch no data, which would be stale. */
static void run_without_cache(struct wfx_guest *guest)
{
	wfx_sequence_t *sequence = guest->sequence;

	sequence((void *)SPARE_GVA, 0);
	write_sysreg(read_sysreg(sctlr_el1) & ~SCTLR_ELx_C, sctlr_el1);
	isb();
	for (;;)
		sequence((void *)SPARE_GVA, 0);
}

WFX_TEST(reading, not_with_the_cache_off)
{
	struct wfx_vm *vm = create_resident();

	wfx_vm_start(vm, WFX_GUEST_CPU, run_without_cache, WFX_MASKED);
	WFX_AWAIT(wfx_stat(vm, "wfe_exits") >= LOOPS);
	wfx_vm_stop(vm);
	EXPECT_GE(1, wfx_stat(vm, "wait_recognised"));
}

/* Under FEAT_LPA2, these bits are part of the address. */
static void clear_sharing(struct wfx_vm *vm, gpa_t table, int level)
{
	u64 *entry = addr_gpa2hva(vm->kvm, table);

	for (int i = 0; i < SZ_4K / sizeof(*entry); i++) {
		entry[i] &= ~PTE_SHARING;
		if (level < 3 && (entry[i] & PTE_VALID))
			clear_sharing(vm, entry[i] & GENMASK_ULL(47, 12), level + 1);
	}
}

/* Puts a fifth level on top of the guest's tables, which then appear at bit 48 too. */
static struct wfx_vm *create_lpa2(void)
{
	struct wfx_vm *vm = create_resident();
	struct kvm_vcpu *vcpu = vm->vcpu[0].kvm;
	u64 mmfr0 = vcpu_get_reg(vcpu, KVM_ARM64_SYS_REG(SYS_ID_AA64MMFR0_EL1));
	gpa_t base = vcpu_get_reg(vcpu, KVM_ARM64_SYS_REG(SYS_TTBR0_EL1));
	u64 *top = addr_gpa2hva(vm->kvm, SPARE_GPA);

	if (FIELD_GET(GENMASK_ULL(31, 28), mmfr0) != ID_AA64MMFR0_EL1_TGRAN4_52_BIT ||
	    vm->kvm->page_size != SZ_4K)
		wfx_skip("needs FEAT_LPA2");

	clear_sharing(vm, base, 0);
	top[0] = base | PGD_TYPE_TABLE | PTE_VALID;
	top[1] = top[0];
	vcpu_set_reg(vcpu, KVM_ARM64_SYS_REG(SYS_TTBR0_EL1), SPARE_GPA);
	change_tcr(vm, TCR_SIZE0, TCR_LPA2 | (64 - 52));
	vm->vcpu[0].guest->address += BIT_ULL(48);
	return vm;
}

WFX_TEST(reading, lpa2)
{
	struct wfx_vm *vm = create_lpa2();

	run(vm, WFX_MASKED);
	expect_recognised(_metadata, vm, SPARE_GPA + SZ_64K, 8, 0);
}

static bool toggle(u64 *pte, u64 bits)
{
	WRITE_ONCE(*pte, *pte ^ bits);
	return true;
}

WFX_TEST(reading, user_wait_ends_with_its_mapping)
{
	struct wfx_vm *vm = create_resident();
	u64 *pte = virt_get_pte_hva(vm->kvm, SPARE_GVA);

	wfx_set(vm, "spin_ns=1000000");
	wfx_vm_start(vm, WFX_GUEST_CPU, wfx_run_sequence, WFX_USER);

	/* The word itself never changes. */
	wfx_trace_start("kvm_wfx_decision");
	WFX_AWAIT(toggle(pte, WFX_PTE_USER) && wfx_trace_find("* facts=*over* rule=over"));
}

WFX_TEST(reading, dirties_nothing)
{
	struct wfx_vm *vm = create_untouched();
	u64 dirty = 0;

	add_spare_memory(vm, KVM_MEM_LOG_DIRTY_PAGES);
	make_resident(vm);
	run(vm, WFX_MASKED);
	expect_recognised(_metadata, vm, addr_gva2gpa(vm->kvm, SPARE_GVA), 8, 0);
	kvm_vm_get_dirty_log(vm->kvm, SPARE_SLOT, &dirty);
	EXPECT_EQ(0, dirty);
}

/* Gives the guest a page of guest_memfd at SPARE_GVA, which the test does not keep mapped. */
static int add_guest_memfd(struct wfx_vm *vm)
{
	u64 flags = GUEST_MEMFD_FLAG_MMAP | GUEST_MEMFD_FLAG_INIT_SHARED;
	void *nothing = kvm_mmap(SZ_64K, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	int fd;

	if ((vm_check_cap(vm->kvm, KVM_CAP_GUEST_MEMFD_FLAGS) & flags) != flags)
		wfx_skip("needs guest_memfd");

	fd = vm_create_guest_memfd(vm->kvm, SZ_64K, flags);
	vm_set_user_memory_region2(vm->kvm, SPARE_SLOT, KVM_MEM_GUEST_MEMFD, SPARE_GPA, SZ_64K,
				   nothing, fd, 0);
	virt_map(vm->kvm, SPARE_GVA, SPARE_GPA, 1);
	return fd;
}

WFX_TEST(reading, guest_memfd)
{
	struct wfx_vm *vm = create(wfx_cmpwait64);
	u64 *word = kvm_mmap(SZ_64K, PROT_READ | PROT_WRITE, MAP_SHARED, add_guest_memfd(vm));

	*word = WORD;
	kvm_munmap(word, SZ_64K);
	vm->vcpu[0].guest->address = (void *)SPARE_GVA;
	vm->vcpu[0].guest->value = WORD;
	run(vm, WFX_MASKED);
	expect_recognised(_metadata, vm, SPARE_GPA, 8, WORD);
}

/* Not before the guest could have it either: until then, it holds the host's old data. */
WFX_TEST(reading, no_guest_memfd_that_is_not_cleared)
{
	struct wfx_vm *vm = create_untouched();

	ASSERT_EQ(0, fallocate(add_guest_memfd(vm), FALLOC_FL_KEEP_SIZE, 0, SZ_64K));
	run(vm, WFX_MASKED);
	expect_fallback(_metadata, vm);
}
