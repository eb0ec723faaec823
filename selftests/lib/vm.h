/* SPDX-License-Identifier: GPL-2.0 */
/* A VM with its sysfs directory, and its vCPU threads. A case need not clean them up. */
#ifndef WFX_VM_H
#define WFX_VM_H

#include "kvm_util.h"

#include "guest.h"
#include "stats.h"
#include "thread.h"

#define WFX_PTE_USER	BIT(6)

struct wfx_vcpu {
	struct kvm_vcpu *kvm;
	struct wfx_guest *guest;
	struct wfx_stats stats;
	pthread_t thread;
	pid_t tid;
	u64 interrupted;	/* returns from KVM_RUN with EINTR */
	bool stop;
};

struct wfx_vm {
	struct kvm_vm *kvm;
	char *dir;		/* NULL until the module has shown the VM */
	int gic;		/* its file descriptor, or -1 */
	int nr_vcpus;
	struct wfx_vcpu vcpu[WFX_MAX_VCPUS];
};

/* A VM as the module's parameters make it. Without vCPUs it has no memory either. */
struct wfx_vm *wfx_vm_new(int nr_vcpus);

/* The same without a look at sysfs, for when the module may go at any time. */
struct wfx_vm *wfx_vm_unlisted(int nr_vcpus);

/* A VM with mainline's settings, except for @settings. */
struct wfx_vm *wfx_vm_create(int nr_vcpus, const char *settings);

void wfx_vm_find_dir(struct wfx_vm *vm);
void wfx_vm_free(struct wfx_vm *vm);

/* @settings reads like "yield=waiter park_ns=0". */
void wfx_set(struct wfx_vm *vm, const char *settings);

/* A knob's value; for a choice, the one in brackets. */
const char *wfx_get(struct wfx_vm *vm, const char *knob);

/* Whether wfe_state reads @state. */
bool wfx_wfe_is(struct wfx_vm *vm, const char *state);

/* KVM_ENABLE_CAP; returns 0 or the errno. */
int wfx_enable_cap(struct wfx_vm *vm, u64 setting, u64 value);

/* A counter from stats/; one from the binary statistics, summed or for one vCPU. */
u64 wfx_stat(struct wfx_vm *vm, const char *name);
u64 wfx_binary_stat(struct wfx_vm *vm, const char *name);
u64 wfx_vcpu_stat(struct wfx_vcpu *vcpu, const char *name);

/* How much the binary statistic @name grows while the guest makes @loops or more rounds. */
u64 wfx_vcpu_stat_over(struct wfx_vcpu *vcpu, const char *name, u64 loops);

/* The handler runs in EL1, with interrupts masked. */
static inline void wfx_vm_on_syscall(struct wfx_vm *vm, void (*handler)(struct ex_regs *))
{
	vm_install_sync_handler(vm->kvm, VECTOR_SYNC_LOWER_64, ESR_ELx_EC_SVC64, handler);
}

/* Returns when the guest has booted. */
struct wfx_vcpu *wfx_vcpu_start(struct wfx_vm *vm, int index, enum wfx_cpu where,
				wfx_program_t *program, enum wfx_mode mode);

/* Starts every vCPU, with the next one as its peer. */
void wfx_vm_start(struct wfx_vm *vm, enum wfx_cpu where, wfx_program_t *program,
		  enum wfx_mode mode);

/* Ends the vCPU threads. */
void wfx_vm_stop(struct wfx_vm *vm);

/* Returns when every vCPU has made @loops more rounds. */
void wfx_vm_await_loops(struct wfx_vm *vm, u64 loops);

/* Signals the thread, and returns when it has left KVM_RUN. It goes back at once. */
void wfx_vcpu_interrupt(struct wfx_vcpu *vcpu);

bool wfx_vcpu_has_wfxt(struct wfx_vcpu *vcpu);

#endif
