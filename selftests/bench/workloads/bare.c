// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>

#include "bare.h"

#define GIC_DIST	0x8000000
#define GIC_CPUS	0x80a0000
#define RAM_SIZE	0x200000

#define PTE_TABLE	0x3
#define PTE_PAGE	0x703		/* accessed, inner shareable */

#define SCTLR_EL1	ARM64_SYS_REG(3, 0, 1, 0, 0)
#define TTBR0_EL1	ARM64_SYS_REG(3, 0, 2, 0, 0)
#define TCR_EL1		ARM64_SYS_REG(3, 0, 2, 0, 2)
#define MAIR_EL1	ARM64_SYS_REG(3, 0, 10, 2, 0)
#define SCTLR_MMU_ON	0x30d01805	/* with caches */
#define TCR_48_BITS	0x80803510	/* 4 KiB pages, cacheable walks, TTBR0 only */
#define MAIR_NORMAL	0xff

int create_vm(void)
{
	return kvm_ioctl(check(open("/dev/kvm", O_RDWR), "/dev/kvm"), KVM_CREATE_VM, 0);
}

char *add_memory(int vm)
{
	char *ram = mmap(NULL, RAM_SIZE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	struct kvm_userspace_memory_region region = {
		.memory_size = RAM_SIZE,
		.userspace_addr = (uintptr_t)ram,
	};

	if (ram == MAP_FAILED)
		err(1, "mmap");
	for (int page = PAGE_L0; page < PAGE_L3; page++)
		*(uint64_t *)(ram + ADDR(page)) = ADDR(page + 1) | PTE_TABLE;
	*(uint64_t *)(ram + ADDR(PAGE_L3)) = ADDR(PAGE_CODE) | PTE_PAGE;
	/* The second page is one that the VM lacks */
	*(uint64_t *)(ram + ADDR(PAGE_L3) + 8) = RAM_SIZE | PTE_PAGE;
	for (int page = PAGE_DATA; ADDR(page) < RAM_SIZE; page++)
		((uint64_t *)(ram + ADDR(PAGE_L3)))[page] = ADDR(page) | PTE_PAGE;
	kvm_ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region);
	return ram;
}

void set_reg(int vcpu, uint64_t id, uint64_t value)
{
	struct kvm_one_reg reg = { .id = id, .addr = (uintptr_t)&value };

	kvm_ioctl(vcpu, KVM_SET_ONE_REG, &reg);
}

int add_vcpu(int vm, int index, long entry)
{
	int vcpu = kvm_ioctl(vm, KVM_CREATE_VCPU, index);
	struct kvm_vcpu_init init;

	kvm_ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init);
	kvm_ioctl(vcpu, KVM_ARM_VCPU_INIT, &init);
	set_reg(vcpu, CORE_REG(regs.pc), ADDR(PAGE_CODE) + entry);
	set_reg(vcpu, MAIR_EL1, MAIR_NORMAL);
	set_reg(vcpu, TCR_EL1, TCR_48_BITS);
	set_reg(vcpu, TTBR0_EL1, ADDR(PAGE_L0));
	set_reg(vcpu, SCTLR_EL1, SCTLR_MMU_ON);
	return vcpu;
}

static void set_gic(int gic, uint32_t group, uint64_t attr, uint64_t value)
{
	struct kvm_device_attr a = { .group = group, .attr = attr, .addr = (uintptr_t)&value };

	kvm_ioctl(gic, KVM_SET_DEVICE_ATTR, &a);
}

void add_gic(int vm)
{
	struct kvm_create_device gic = { .type = KVM_DEV_TYPE_ARM_VGIC_V3 };
	int dist = KVM_VGIC_V3_ADDR_TYPE_DIST, cpus = KVM_VGIC_V3_ADDR_TYPE_REDIST;

	if (ioctl(vm, KVM_CREATE_DEVICE, &gic)) {
		gic.type = KVM_DEV_TYPE_ARM_VGIC_V2;
		dist = KVM_VGIC_V2_ADDR_TYPE_DIST;
		cpus = KVM_VGIC_V2_ADDR_TYPE_CPU;
		kvm_ioctl(vm, KVM_CREATE_DEVICE, &gic);
	}
	set_gic(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, dist, GIC_DIST);
	set_gic(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, cpus, GIC_CPUS);
	set_gic(gic.fd, KVM_DEV_ARM_VGIC_GRP_CTRL, KVM_DEV_ARM_VGIC_CTRL_INIT, 0);
}
