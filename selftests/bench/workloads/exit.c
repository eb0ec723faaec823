// SPDX-License-Identifier: GPL-2.0
/*
 * The cost of one exit. Makes a bare VM with a GICv3 and four levels of page
 * tables, in which RUNNING of VCPUS vCPUs loop for ever on one of:
 *
 *   wait   Linux's wait sequence, for a word that never changes
 *   ended  its WFE, as if the word had changed just before the trap
 *   bare   a WFE outside any such sequence
 *   hvc    the cheapest hypercall
 *
 * Prints the process's CPU time for each exit that KVM counted. No other VM may
 * exist, as the count is the host's.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "util.h"

#define WARM_UP_NS	(10 * NSEC_PER_MSEC)
#define MEASURE_NS	(20 * NSEC_PER_MSEC)

#define GIC_DIST	0x8000000
#define GIC_REDIST	0x80a0000
#define RAM_SIZE	0x10000

/* The guest's 4 KiB pages, mapped one to one from address 0. */
enum { PAGE_CODE, PAGE_WORD, PAGE_L0, PAGE_L1, PAGE_L2, PAGE_L3 };
#define ADDR(page)	((page) * 4096UL)
#define PTE_TABLE	0x3
#define PTE_PAGE	0x703		/* accessed, inner shareable */

#define CORE_REG(name)	(KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | \
			 KVM_REG_ARM_CORE_REG(name))
#define SCTLR_EL1	ARM64_SYS_REG(3, 0, 1, 0, 0)
#define TTBR0_EL1	ARM64_SYS_REG(3, 0, 2, 0, 0)
#define TCR_EL1		ARM64_SYS_REG(3, 0, 2, 0, 2)
#define MAIR_EL1	ARM64_SYS_REG(3, 0, 10, 2, 0)
#define SCTLR_MMU_ON	0x30d01805	/* with caches */
#define TCR_48_BITS	0x80803510	/* 4 KiB pages, cacheable walks, TTBR0 only */
#define MAIR_NORMAL	0xff

#define kvm_ioctl(fd, request, arg)	check(ioctl(fd, request, arg), #request)

static pthread_barrier_t started;

static const struct loop {
	const char *name, *counter;
	int first_insn;
} loops[] = {
	{ "wait", "wfe", 0 },
	{ "hvc", "hvc", 7 },
	{ "ended", "wfe", 10 },
	{ "bare", "wfe", 17 },
	{}
};

static const uint32_t guest_code[] = {
	0xd50320bf,	/* 0: sevl */
	0xd503205f,	/*    wfe */
	0x885f7c23,	/*    ldxr w3, [x1] */
	0x4a020063,	/*    eor  w3, w3, w2 */
	0x35000043,	/*    cbnz w3, 1f */
	0xd503205f,	/*    wfe */
	0x17fffffa,	/* 1: b    0b */
	0x52b00000,	/* 2: mov  w0, #SMCCC_VERSION */
	0xd4000002,	/*    hvc  #0 */
	0x17fffffe,	/*    b    2b */
	0x52800022,	/* 3: mov  w2, #1 */
	0x14000004,	/*    b    4f */
	0x885f7c23,	/*    ldxr w3, [x1] */
	0x4a020063,	/*    eor  w3, w3, w2 */
	0x35000043,	/*    cbnz w3, 5f */
	0xd503205f,	/* 4: wfe */
	0x17fffffa,	/* 5: b    3b */
	0xd503205f,	/* 6: wfe */
	0x17ffffff,	/*    b    6b */
};

static void add_memory(int vm)
{
	char *ram = mmap(NULL, RAM_SIZE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	struct kvm_userspace_memory_region region = {
		.memory_size = RAM_SIZE,
		.userspace_addr = (uintptr_t)ram,
	};

	if (ram == MAP_FAILED)
		err(1, "mmap");
	memcpy(ram + ADDR(PAGE_CODE), guest_code, sizeof(guest_code));
	for (int page = PAGE_L0; page < PAGE_L3; page++)
		*(uint64_t *)(ram + ADDR(page)) = ADDR(page + 1) | PTE_TABLE;
	for (int page = PAGE_CODE; page <= PAGE_WORD; page++)
		((uint64_t *)(ram + ADDR(PAGE_L3)))[page] = ADDR(page) | PTE_PAGE;
	kvm_ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region);
}

static void set_reg(int vcpu, uint64_t id, uint64_t value)
{
	struct kvm_one_reg reg = { .id = id, .addr = (uintptr_t)&value };

	kvm_ioctl(vcpu, KVM_SET_ONE_REG, &reg);
}

static int add_vcpu(int vm, int index, long entry)
{
	int vcpu = kvm_ioctl(vm, KVM_CREATE_VCPU, index);
	struct kvm_vcpu_init init;

	kvm_ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init);
	kvm_ioctl(vcpu, KVM_ARM_VCPU_INIT, &init);
	set_reg(vcpu, CORE_REG(regs.pc), ADDR(PAGE_CODE) + entry);
	set_reg(vcpu, CORE_REG(regs.regs[1]), ADDR(PAGE_WORD));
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

static void add_gic(int vm)
{
	struct kvm_create_device gic = { .type = KVM_DEV_TYPE_ARM_VGIC_V3 };

	kvm_ioctl(vm, KVM_CREATE_DEVICE, &gic);
	set_gic(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V3_ADDR_TYPE_DIST, GIC_DIST);
	set_gic(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V3_ADDR_TYPE_REDIST, GIC_REDIST);
	set_gic(gic.fd, KVM_DEV_ARM_VGIC_GRP_CTRL, KVM_DEV_ARM_VGIC_CTRL_INIT, 0);
}

static void *run_vcpu(void *vcpu)
{
	pthread_barrier_wait(&started);
	kvm_ioctl(*(int *)vcpu, KVM_RUN, 0);
	errx(1, "the guest left its loop");
}

static long count_exits(const char *kind)
{
	char path[64], text[32] = {};
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/debug/kvm/%s_exit_stat", kind);
	fd = check(open(path, O_RDONLY), path);
	check(read(fd, text, sizeof(text) - 1), path);
	close(fd);
	return atol(text);
}

static void measure(const char *kind)
{
	long exits, cpu;

	sleep_ns(WARM_UP_NS);
	exits = count_exits(kind);
	cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	sleep_ns(MEASURE_NS);
	cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu;
	exits = count_exits(kind) - exits;
	if (exits <= 0)
		errx(1, "KVM counted no %s exit: is the instruction trapped?", kind);
	printf("exit_ns=%ld\n", cpu / exits);
}

int main(int argc, char **argv)
{
	const struct loop *loop = loops;
	long nr, running;
	int vm, *vcpus;

	while (argc == 4 && loop->name && strcmp(argv[1], loop->name))
		loop++;
	if (argc != 4 || !loop->name)
		errx(2, "usage: wait|ended|bare|hvc VCPUS RUNNING");
	nr = parse_count(argv[2]);
	running = parse_count(argv[3]);
	if (running > nr)
		errx(2, "cannot run %ld of %ld vCPUs", running, nr);
	vcpus = calloc(nr, sizeof(*vcpus));
	if (!vcpus)
		err(1, "calloc");

	vm = kvm_ioctl(check(open("/dev/kvm", O_RDWR), "/dev/kvm"), KVM_CREATE_VM, 0);
	add_memory(vm);
	for (int i = 0; i < nr; i++)
		vcpus[i] = add_vcpu(vm, i, loop->first_insn * sizeof(*guest_code));
	add_gic(vm);

	pthread_barrier_init(&started, NULL, running + 1);
	for (int i = 0; i < running; i++) {
		pthread_t thread;

		errno = pthread_create(&thread, NULL, run_vcpu, &vcpus[i]);
		if (errno)
			err(1, "pthread_create");
	}
	become_realtime();
	pthread_barrier_wait(&started);
	measure(loop->counter);
	return 0;
}
