// SPDX-License-Identifier: GPL-2.0
/*
 * The cost of one exit. Makes a bare VM, in which RUNNING of VCPUS vCPUs loop
 * for ever on one of:
 *
 *   bare   a WFE outside any sequence that the host knows
 *   hvc    the cheapest hypercall
 *   mmio   a store that goes to the VMM
 *
 * Prints the process's CPU time for each exit that KVM counted. No other VM may
 * run, as the count is the host's.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

#include "bare.h"

#define WARM_UP_NS	(10 * NSEC_PER_MSEC)
#define MEASURE_NS	(100 * NSEC_PER_MSEC)

static pthread_barrier_t started;
static int comes_back;

static const struct loop {
	const char *name, *counter;
	int first_insn;
} loops[] = {
	{ "hvc", "hvc_exit_stat", 0 },
	{ "bare", "wfe_exit_stat", 3 },
	{ "mmio", "mmio_exit_user", 5 },
	{}
};

static const uint32_t guest_code[] = {
	0x52b00000,	/* 0: mov  w0, #SMCCC_VERSION */
	0xd4000002,	/*    hvc  #0 */
	0x17fffffe,	/*    b    0b */
	0xd503205f,	/* 1: wfe */
	0x17ffffff,	/*    b    1b */
	0xd2820001,	/* 2: mov  x1, #0x1000 */
	0xb900003f,	/*    str  wzr, [x1] */
	0x17fffffe,	/*    b    2b */
};

static void *run_vcpu(void *vcpu)
{
	pthread_barrier_wait(&started);
	do
		kvm_ioctl(*(int *)vcpu, KVM_RUN, 0);
	while (comes_back);
	errx(1, "the guest left its loop");
}

static long count_exits(const char *kind)
{
	char path[64], text[32] = {};
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/debug/kvm/%s", kind);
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
		errx(1, "KVM's %s stands still: is the instruction trapped?", kind);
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
		errx(2, "usage: bare|hvc|mmio VCPUS RUNNING");
	comes_back = !strcmp(loop->name, "mmio");
	nr = parse_count(argv[2]);
	running = parse_count(argv[3]);
	if (running > nr)
		errx(2, "cannot run %ld of %ld vCPUs", running, nr);
	vcpus = calloc(nr, sizeof(*vcpus));
	if (!vcpus)
		err(1, "calloc");

	vm = create_vm();
	memcpy(add_memory(vm) + ADDR(PAGE_CODE), guest_code, sizeof(guest_code));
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
