// SPDX-License-Identifier: GPL-2.0
/*
 * VMs of other kinds than the library's. Their traps obey the knob, and the host
 * reads the waits of none but a little-endian AArch64 guest in EL1 whose MMU is on.
 */
#include <linux/sizes.h>

#include "../lib/harness.h"

#define ROUNDS		200
#define NOWHERE		SZ_64K
#define TABLE		0x2000
/* Maps the first gigabyte to itself. */
#define BLOCK		0x701

static const u32 turn_mmu_on[] = {
	0xd2801fe0,	/*    mov  x0, #0xff */
	0xd518a200,	/*    msr  mair_el1, x0 */
	0xd286a320,	/*    mov  x0, #0x3519: 39 bits, and cacheable tables */
	0xf2a01000,	/*    movk x0, #0x80, lsl #16 */
	0xd5182040,	/*    msr  tcr_el1, x0 */
	0xd2840000,	/*    mov  x0, #TABLE */
	0xd5182000,	/*    msr  ttbr0_el1, x0 */
	0xd5033fdf,	/*    isb */
	0xd5381000,	/*    mrs  x0, sctlr_el1 */
	0xb2400000,	/*    orr  x0, x0, #SCTLR_ELx_M */
	0xb27e0000,	/*    orr  x0, x0, #SCTLR_ELx_C */
	0xd5181000,	/*    msr  sctlr_el1, x0 */
	0xd5033fdf,	/*    isb */
};

/* Each starts the event stream and then, for ever, waits, reads SCTLR and stores to NOWHERE. */
static const u32 a64_guest[] = {
	0xd2801480,	/*    mov  x0, #0xa4 */
	0xd518e100,	/*    msr  cntkctl_el1, x0 */
	0xd2820000,	/*    mov  x0, #0x1000 */
	0xd2a00023,	/*    mov  x3, #NOWHERE */
	0xd2800001,	/*    mov  x1, #0 */
	0xd50320bf,	/* 1: sevl */
	0xd503205f,	/*    wfe */
	0x14000004,	/*    b    2f */
	0xc85f7c02,	/*    ldxr x2, [x0] */
	0xca010042,	/*    eor  x2, x2, x1 */
	0xb5000042,	/*    cbnz x2, 3f */
	0xd503205f,	/* 2: wfe */
	0xd5381004,	/* 3: mrs  x4, sctlr_el1 */
	0xb9000061,	/*    str  w1, [x3] */
	0x17fffff7,	/*    b    1b */
};

static const u32 a32_guest[] = {
	0xe3a000a4,	/*    mov  r0, #0xa4 */
	0xee0e0f11,	/*    mcr  p15, 0, r0, c14, c1, 0 */
	0xe3a03801,	/*    mov  r3, #NOWHERE */
	0xe320f005,	/* 1: sevl */
	0xe320f002,	/*    wfe */
	0xe320f002,	/*    wfe */
	0xee114f10,	/*    mrc  p15, 0, r4, c1, c0, 0 */
	0xe5830000,	/*    str  r0, [r3] */
	0xeafffff9,	/*    b    1b */
};

enum kind { NO_GIC, MMU_OFF, BIG_ENDIAN_EL1, AARCH32, NESTED, PROTECTED };

WFX_SUITE(kind);

FIXTURE_VARIANT(kind) {
	enum kind kind;
};

FIXTURE_VARIANT_ADD(kind, no_gic) { NO_GIC };
FIXTURE_VARIANT_ADD(kind, mmu_off) { MMU_OFF };
FIXTURE_VARIANT_ADD(kind, big_endian) { BIG_ENDIAN_EL1 };
FIXTURE_VARIANT_ADD(kind, aarch32) { AARCH32 };
FIXTURE_VARIANT_ADD(kind, nested) { NESTED };
FIXTURE_VARIANT_ADD(kind, protected) { PROTECTED };

/* The library's struct holds no more here than sysfs lookups need. */
struct bare_vm {
	struct wfx_vm vm;
	struct kvm_vm kvm;
	struct kvm_run *run;
	int vcpu;
};

static void set_reg(struct bare_vm *bare, u64 id, u64 value)
{
	kvm_ioctl(bare->vcpu, KVM_SET_ONE_REG, &((struct kvm_one_reg){ id, (u64)&value }));
}

/* A guest hypervisor cannot do without one. */
static void add_gic(int vm)
{
	struct kvm_create_device gic = { .type = KVM_DEV_TYPE_ARM_VGIC_V3 };
	u64 dist = GICD_BASE_GPA, redist = GICR_BASE_GPA;

	kvm_ioctl(vm, KVM_CREATE_DEVICE, &gic);
	kvm_device_attr_set(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V3_ADDR_TYPE_DIST, &dist);
	kvm_device_attr_set(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V3_ADDR_TYPE_REDIST,
			    &redist);
	kvm_device_attr_set(gic.fd, KVM_DEV_ARM_VGIC_GRP_CTRL, KVM_DEV_ARM_VGIC_CTRL_INIT, NULL);
}

static void add_memory(int vm, enum kind kind)
{
	void *ram = kvm_mmap(NOWHERE, PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1);
	struct kvm_userspace_memory_region region = {
		.memory_size = NOWHERE,
		.userspace_addr = (u64)ram,
	};

	if (kind == AARCH32)
		memcpy(ram, a32_guest, sizeof(a32_guest));
	else
		memcpy(mempcpy(ram, turn_mmu_on, kind == MMU_OFF ? 0 : sizeof(turn_mmu_on)),
		       a64_guest, sizeof(a64_guest));
	*(u64 *)(ram + TABLE) = kind == BIG_ENDIAN_EL1 ? __builtin_bswap64(BLOCK) : BLOCK;
	__builtin___clear_cache(ram, ram + NOWHERE);
	kvm_ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region);
}

static void create(struct bare_vm *bare, enum kind kind)
{
	int kvm = open_kvm_dev_path_or_exit(), vm;
	struct kvm_vcpu_init init;

	if (kind == AARCH32 && !kvm_has_cap(KVM_CAP_ARM_EL1_32BIT))
		wfx_skip("needs a CPU with AArch32 in EL1");
	if (kind == NESTED && !kvm_has_cap(KVM_CAP_ARM_EL2))
		wfx_skip("needs kvm-arm.mode=nested, and a CPU with FEAT_NV2");

	vm = ioctl(kvm, KVM_CREATE_VM, kind == PROTECTED ? KVM_VM_TYPE_ARM_PROTECTED : 0);
	if (vm < 0 && kind == PROTECTED)
		wfx_skip("needs kvm-arm.mode=protected");
	TEST_ASSERT(vm >= 0, "KVM_CREATE_VM failed");

	*bare = (struct bare_vm){ .vm.kvm = &bare->kvm, .kvm.fd = vm };
	wfx_vm_find_dir(&bare->vm);
	add_memory(vm, kind);

	bare->vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	bare->run = kvm_mmap(getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, bare->vcpu);
	kvm_ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init);
	init.features[0] = kind == AARCH32 ? BIT(KVM_ARM_VCPU_EL1_32BIT) :
			   kind == NESTED ? BIT(KVM_ARM_VCPU_HAS_EL2) : 0;
	kvm_ioctl(bare->vcpu, KVM_ARM_VCPU_INIT, &init);

	if (kind == NESTED)
		add_gic(vm);
	if (kind == BIG_ENDIAN_EL1)
		set_reg(bare, KVM_ARM64_SYS_REG(SYS_SCTLR_EL1), 0x30d00800 | SCTLR_ELx_EE);
}

static void run(struct bare_vm *bare)
{
	for (int i = 0; i < ROUNDS; i++) {
		kvm_ioctl(bare->vcpu, KVM_RUN, NULL);
		TEST_ASSERT_EQ(bare->run->exit_reason, KVM_EXIT_MMIO);
		TEST_ASSERT_EQ(bare->run->mmio.phys_addr, NOWHERE);
	}
}

/* Returns the number of WFE exits meanwhile. */
static u64 run_rounds(struct bare_vm *bare)
{
	u64 before = wfx_stat(&bare->vm, "wfe_exits");

	run(bare);
	return wfx_stat(&bare->vm, "wfe_exits") - before;
}

WFX_TEST(kind, traps_follow_the_knob)
{
	struct bare_vm bare;

	create(&bare, variant->kind);
	for (int i = 0; i < 2; i++) {
		wfx_set(&bare.vm, "wfe_trap=trap");
		EXPECT_GT(run_rounds(&bare), 0);
		ASSERT_EQ(0, wfx_enable_cap(&bare.vm, KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_NEVER));
		EXPECT_EQ(0, run_rounds(&bare));
	}
}

WFX_TEST(kind, only_plain_waits_are_read)
{
	struct bare_vm bare;
	struct wfx_vm *vm = &bare.vm;
	u64 exits, parks;

	create(&bare, variant->kind);
	wfx_set(vm, "wfe_trap=trap yield=waiter park_ns=default pv=" WFX_PV_ALL);
	wfx_hog_start();
	wfx_thread_confine(pthread_self(), WFX_GUEST_CPU);
	exits = run_rounds(&bare);
	parks = wfx_stat(vm, "park_woken") + wfx_stat(vm, "park_timeout");

	ASSERT_GT(exits, 0);
	EXPECT_EQ(exits,
		  wfx_stat(vm, variant->kind == NO_GIC ? "wait_recognised" : "wait_fallback"));
	EXPECT_EQ(variant->kind == NO_GIC, parks > 0);
}

WFX_TEST(kind, only_plain_reads_are_trapped)
{
	bool plain = variant->kind <= BIG_ENDIAN_EL1 && !wfx_in_protected_mode();
	struct wfx_stats stats;
	struct bare_vm bare;

	wfx_need_part("stops");
	create(&bare, variant->kind);
	ASSERT_TRUE(wfx_load_wrong_policy("fault=trap"));
	run(&bare);

	wfx_stats_open(&stats, bare.vcpu);
	EXPECT_EQ(plain, wfx_stats_read(&stats, "wfx_entry_trapped") > 0);
}
