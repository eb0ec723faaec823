// SPDX-License-Identifier: GPL-2.0
/*
 * The cost of a switch between vCPUs. A bare VM reads a word of each cache line of its working
 * set, and exits to its thread, which yields. A round takes longer if a second VM does the same
 * on that CPU. With no working set the difference is the switch, and what a set adds to that
 * is the refill of the caches and TLBs.
 */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "bare.h"

#define BATCHES		64
#define ROUNDS		8

static const uint32_t guest_code[] = {
	0xd2900001,	/* 0: mov  x1, #ADDR(PAGE_DATA) */
	0x8b000022,	/*    add  x2, x1, x0 */
	0xeb02003f,	/* 1: cmp  x1, x2 */
	0x54000062,	/*    b.hs 2f */
	0xf8440423,	/*    ldr  x3, [x1], #64 */
	0x17fffffd,	/*    b    1b */
	0xd2820001,	/* 2: mov  x1, #0x1000 */
	0xb900003f,	/*    str  wzr, [x1] */
	0x17fffff8,	/*    b    0b */
};

static atomic_int is_over;
static pthread_barrier_t rival_has_run;

static int make_vcpu(long bytes)
{
	int vm = create_vm(), vcpu;

	memcpy(add_memory(vm) + ADDR(PAGE_CODE), guest_code, sizeof(guest_code));
	vcpu = add_vcpu(vm, 0, 0);
	set_reg(vcpu, CORE_REG(regs.regs[0]), bytes);
	add_gic(vm);
	return vcpu;
}

/* Under SCHED_FIFO, a yield is certain to let the other thread run. */
static void run_round(int vcpu)
{
	kvm_ioctl(vcpu, KVM_RUN, 0);
	sched_yield();
}

/* A vCPU's first run can wait for a kernel thread, which a real-time one would starve. */
static void *run_rival(void *vcpu)
{
	run_round(*(int *)vcpu);
	pthread_barrier_wait(&rival_has_run);
	while (!is_over)
		run_round(*(int *)vcpu);
	return NULL;
}

/* Of the quickest batch: one interruption can be longer than all the switches together. */
static long time_round(int vcpu)
{
	long least = LONG_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		long start = now_ns(), elapsed;

		for (int i = 0; i < ROUNDS; i++)
			run_round(vcpu);
		elapsed = now_ns() - start;
		least = MIN(least, elapsed);
	}
	return least / ROUNDS;
}

static long time_switch(long bytes)
{
	int vcpu = make_vcpu(bytes), rival = make_vcpu(bytes);
	long alone = time_round(vcpu), in_turn;
	pthread_t thread;

	is_over = 0;
	errno = pthread_create(&thread, NULL, run_rival, &rival);
	if (errno)
		err(1, "pthread_create");
	pthread_barrier_wait(&rival_has_run);
	in_turn = time_round(vcpu) / 2;
	is_over = 1;
	pthread_join(thread, NULL);
	return in_turn - alone;
}

int main(void)
{
	cpu_set_t here = {};
	long bare;

	CPU_SET(sched_getcpu(), &here);
	check(sched_setaffinity(0, sizeof(here), &here), "sched_setaffinity");
	become_realtime();
	pthread_barrier_init(&rival_has_run, NULL, 2);

	bare = time_switch(0);
	printf("switch_ns=%ld", bare);
	printf(" refill_of_64_kB_ns=%ld", time_switch(64 << 10) - bare);
	printf(" refill_of_1_MB_ns=%ld\n", time_switch(1 << 20) - bare);
	return 0;
}
