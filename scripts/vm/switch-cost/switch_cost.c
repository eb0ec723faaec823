// SPDX-License-Identifier: GPL-2.0
/*
 * For the rig only: a CPU wastes some time whenever it enters a vCPU other than
 * the one that it ran last.  That stands for the cold caches and TLBs that the
 * emulator lacks.
 *
 * In counted mode the clock also runs during the other CPUs' turns, and jumps by
 * more than a switch costs.  So each CPU counts instructions, at its mean rate.
 */
#include <linux/atomic.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/string.h>
#include <linux/timekeeping.h>
#include <linux/tracepoint.h>

/* A hundred of the emulator's turns, or more */
#define CALIBRATION_LOOPS	200000UL

static unsigned long ns;
module_param(ns, ulong, 0);
MODULE_PARM_DESC(ns, "The cost of a switch");

static struct tracepoint *kvm_entry;
static DEFINE_PER_CPU(unsigned long, switch_loops);
/* The rig's VMMs give each vCPU a thread */
static DEFINE_PER_CPU(pid_t, last_thread);

static void waste(unsigned long loops)
{
	asm volatile("1: subs %0, %0, #1\n b.gt 1b" : "+r" (loops) : : "cc");
}

static void on_entry(void *data, unsigned long guest_pc)
{
	if (__this_cpu_read(last_thread) == current->pid)
		return;

	__this_cpu_write(last_thread, current->pid);
	waste(__this_cpu_read(switch_loops));
}

/* All CPUs stay busy until the last is done, as they are while a guest works */
static void calibrate(void *unfinished)
{
	u64 start = ktime_get_ns();

	waste(CALIBRATION_LOOPS);
	__this_cpu_write(switch_loops, CALIBRATION_LOOPS * ns / (ktime_get_ns() - start));

	atomic_dec(unfinished);
	while (atomic_read(unfinished))
		cpu_relax();
}

static void find_kvm_entry(struct tracepoint *tp, void *data)
{
	if (!strcmp(tp->name, "kvm_entry"))
		kvm_entry = tp;
}

static int __init switch_cost_init(void)
{
	atomic_t unfinished = ATOMIC_INIT(num_online_cpus());

	on_each_cpu(calibrate, &unfinished, true);
	for_each_kernel_tracepoint(find_kvm_entry, NULL);

	return kvm_entry ? tracepoint_probe_register(kvm_entry, on_entry, NULL) : -ENOENT;
}
module_init(switch_cost_init);

MODULE_DESCRIPTION("Makes a switch between vCPUs dear");
MODULE_LICENSE("GPL");
