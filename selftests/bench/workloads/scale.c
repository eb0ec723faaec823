// SPDX-License-Identifier: GPL-2.0
/*
 * usage: VMS VCPUS [COMMAND...]
 *
 * Makes VMS bare VMs of VCPUS vCPUs each, and prints what the last few VMs and
 * vCPUs took to make, and the kernel memory for each VM with its vCPUs. With a
 * COMMAND, it runs that beside the VMs instead.
 */
#include <fcntl.h>
#include <sys/resource.h>

#include "bare.h"

/* The median of so many leaves out the one that had to fetch a new slab. */
#define LAST	9

/* MemFree would leave out the pages on each CPU's own list. */
static long free_bytes(void)
{
	FILE *zones = fopen("/proc/zoneinfo", "r");
	long pages, sum = 0;
	char line[128];

	if (!zones)
		err(1, "/proc/zoneinfo");
	while (fgets(line, sizeof(line), zones)) {
		if (sscanf(line, " pages free %ld", &pages) == 1 ||
		    sscanf(line, " count: %ld", &pages) == 1)
			sum += pages;
	}
	fclose(zones);
	return sum * getpagesize();
}

static int compare(const void *a, const void *b)
{
	return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b);
}

static long median(long *ns, long count)
{
	count = count < LAST ? count : LAST;
	qsort(ns, count, sizeof(*ns), compare);
	return ns[count / 2];
}

static int timed_ioctl(int fd, unsigned long request, long arg, long *ns)
{
	long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int ret = check(ioctl(fd, request, arg), "creating a VM or a vCPU");

	*ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
	return ret;
}

int main(int argc, char **argv)
{
	long vms, vcpus, bytes, vm_ns[LAST], vcpu_ns[LAST];
	struct rlimit files;
	int kvm;

	if (argc < 3)
		errx(2, "usage: VMS VCPUS [COMMAND...]");
	vms = parse_count(argv[1]);
	vcpus = parse_count(argv[2]);
	files.rlim_max = vms * (vcpus + 1) + 1024;
	files.rlim_cur = files.rlim_max;
	check(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
	kvm = check(open("/dev/kvm", O_RDWR), "/dev/kvm");

	/* What an earlier run has freed comes back after a grace period. */
	sleep_ns(200 * NSEC_PER_MSEC);
	bytes = free_bytes();
	for (long i = 0; i < vms; i++) {
		int vm = timed_ioctl(kvm, KVM_CREATE_VM, 0, &vm_ns[i % LAST]);

		for (long j = 0; j < vcpus; j++)
			timed_ioctl(vm, KVM_CREATE_VCPU, j, &vcpu_ns[(i * vcpus + j) % LAST]);
	}
	bytes -= free_bytes();

	if (argc > 3) {
		execvp(argv[3], argv + 3);
		err(1, "%s", argv[3]);
	}

	printf("vm_ns=%ld vcpu_ns=%ld bytes=%ld\n", median(vm_ns, vms),
	       median(vcpu_ns, vms * vcpus), bytes / vms);
	return 0;
}
