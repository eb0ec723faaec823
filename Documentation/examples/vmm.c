// SPDX-License-Identifier: GPL-2.0
/*
 * A VMM that chooses its VM's policy through KVM_CAP_ARM_WFX_POLICY, and runs on
 * without it where it cannot. Its guest executes a WFE and stops. The VM then lives
 * until standard input ends.
 *
 *	cc -I <patched kernel>/usr/include vmm.c
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/kvm_wfx.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define RAM_SIZE	0x10000

static const uint32_t guest[] = {
	0xd2801e80,	/* mov x0, #0xf4 */
	0xd518e100,	/* msr cntkctl_el1, x0: events, to end a WFE that does not trap */
	0xd50320bf,	/* sevl */
	0xd503205f,	/* wfe: takes that event */
	0xd503205f,	/* wfe: waits */
	0xd2a00020,	/* mov x0, #RAM_SIZE */
	0xb9000000,	/* str w0, [x0]: no memory is there */
};

static int check(int ret, const char *what)
{
	if (ret < 0)
		err(1, "%s", what);

	return ret;
}

#define kvm_ioctl(fd, request, arg)	check(ioctl(fd, request, arg), #request)

/* Both calls can fail at any time: the module can go, and the operator can lock the VM */
static void set_policy(int vm, unsigned int setting, uint64_t value)
{
	struct kvm_enable_cap cap = {
		.cap = KVM_CAP_ARM_WFX_POLICY,
		.args = { setting, value },
	};

	if (!(kvm_ioctl(vm, KVM_CHECK_EXTENSION, cap.cap) & 1 << setting))
		warnx("setting %u is not supported", setting);
	else if (ioctl(vm, KVM_ENABLE_CAP, &cap))
		warn("setting %u", setting);
}

static void *map(size_t size, int flags, int fd)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");

	return memory;
}

int main(void)
{
	int kvm = check(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int vm = kvm_ioctl(kvm, KVM_CREATE_VM, 0);
	int vcpu = kvm_ioctl(vm, KVM_CREATE_VCPU, 0);
	struct kvm_run *run = map(kvm_ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), MAP_SHARED, vcpu);
	void *ram = map(RAM_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	struct kvm_userspace_memory_region region = {
		.memory_size = RAM_SIZE,
		.userspace_addr = (uintptr_t)ram,
	};
	struct kvm_vcpu_init init;

	set_policy(vm, KVM_WFX_SET_WFE_TRAP, KVM_WFX_TRAP_ALWAYS);
	set_policy(vm, KVM_WFX_SET_SPIN_NS, 20000);

	memcpy(ram, guest, sizeof(guest));
	kvm_ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region);
	kvm_ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init);
	kvm_ioctl(vcpu, KVM_ARM_VCPU_INIT, &init);
	kvm_ioctl(vcpu, KVM_RUN, 0);
	if (run->exit_reason != KVM_EXIT_MMIO)
		errx(1, "the guest stopped for reason %u", run->exit_reason);

	puts("the guest has run");
	fflush(stdout);
	while (getchar() != EOF)
		;

	return 0;
}
