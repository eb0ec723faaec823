/* SPDX-License-Identifier: GPL-2.0 */
/* Finding VMs in sysfs, and changing their policy */
#ifndef WFXCTL_VM_H
#define WFXCTL_VM_H

#include <stddef.h>
#include <sys/types.h>

#include "policy.h"

#define CLASS_DIR	"/sys/class/kvm_wfx"

struct vm {
	/* Stays with this VM, even if a later one gets the same @id */
	int dir;
	char *id;
	char *name;		/* NULL without one */
	char *comm;
	char *cgroup;
	char *debugfs_name;
	pid_t pid;
	uid_t uid;
	unsigned int vcpus;
	bool cannot_sample;	/* the module lacks sample_ns */
	struct policy policy;
};

struct vms {
	struct vm *vm;
	size_t count;
	/* Chosen as "all", so that it is no error if one goes away */
	bool all;
};

static inline struct vm *vms_at(const struct vms *vms, size_t index)
{
	return index < vms->count ? &vms->vm[index] : NULL;
}

#define for_each_vm(v, vms)	for (size_t i_ = 0; ((v) = vms_at(vms, i_)); i_++)

/* Those that return an int complain, and return EXIT_FAILURE; or else 0 */

/* @which is "all", a name in sysfs, a pid or a guest's name. The result is in order of pids. */
int vms_find(struct vms *vms, const char *which);
/* All VMs, if @earlier was that. Otherwise its one VM, and never a later one with that name. */
int vms_find_again(struct vms *vms, const struct vms *earlier);
void vms_free(struct vms *vms);

/* Whole or not at all. The VMs' @policy is not updated. */
int vms_apply(const struct vms *vms, const struct policy *policy);

/* Whether @error, an errno from one of a VM's files, says that the VM has gone */
bool vm_has_gone(int error);
int vm_complain(const struct vm *vm, const char *file, int error);

/* Whether the pids in sysfs are the ones in /proc */
bool sees_host_pids(void);

/* Prints the guest's name for a terminal, or else the process's in brackets */
void print_vm_name(const struct vm *vm);

#endif
