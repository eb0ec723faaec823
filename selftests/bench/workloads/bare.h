/* SPDX-License-Identifier: GPL-2.0 */
/* A VM without an operating system: a GIC, a page of code, four levels of page tables and data. */
#ifndef BENCH_BARE_H
#define BENCH_BARE_H

#include <linux/kvm.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "util.h"

/* The guest's 4 KiB pages, mapped one to one from address 0. */
enum { PAGE_CODE, PAGE_L0, PAGE_L1, PAGE_L2, PAGE_L3, PAGE_DATA = 8 };
#define ADDR(page)	((page) * 4096UL)

#define CORE_REG(name)	(KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | \
			 KVM_REG_ARM_CORE_REG(name))

#define kvm_ioctl(fd, request, arg)	check(ioctl(fd, request, arg), #request)

int create_vm(void);
char *add_memory(int vm);
/* It starts at @entry in PAGE_CODE. */
int add_vcpu(int vm, int index, long entry);
void set_reg(int vcpu, uint64_t id, uint64_t value);
/* After the last vCPU. */
void add_gic(int vm);

#endif
