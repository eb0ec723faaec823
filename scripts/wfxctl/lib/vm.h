/* SPDX-License-Identifier: GPL-2.0 */
/* Finding VMs in sysfs, and changing their policy */
#ifndef WFXCTL_VM_H
#define WFXCTL_VM_H

#include <stddef.h>
#include <sys/types.h>

#include "policy.h"

#define CLASS_DIR	"/sys/class/kvm_wfx"
#define PARAMETERS_DIR	"/sys/module/kvm_wfx/parameters"

struct vm {
	/* Stays with this VM, even if a later one gets the same @id */
	int dir;
	char *id;
	char *name;		/* NULL without one */
	char *alias;		/* what its VMM calls it, where @name is its pod's */
	char *comm;
	char *cgroup;
	char *debugfs_name;
	pid_t pid;
	uid_t uid;
	unsigned int vcpus;
	/* A bit for each key that the module lacks. In @policy they are as under mainline. */
	unsigned int missing_keys;
	struct policy policy;
};

struct vms {
	struct vm *vm;
	size_t count;
	/* "all" or the glob that chose them, so that it is no error if one goes away; or NULL */
	const char *pattern;
};

static inline struct vm *vms_at(const struct vms *vms, size_t index)
{
	return index < vms->count ? &vms->vm[index] : NULL;
}

#define for_each_vm(v, vms)	for (size_t i_ = 0; ((v) = vms_at(vms, i_)); i_++)

/* Those that return an int complain, and return EXIT_FAILURE; or else 0 */

/*
 * @which is "all", a name in sysfs, a pid, a guest's name or a glob, and has to outlive
 * the result. That is in order of pids.
 */
int vms_find(struct vms *vms, const char *which);
/* What the pattern of @earlier fits now; or its one VM, and never a later one with that name */
int vms_find_again(struct vms *vms, const struct vms *earlier);
void vms_free(struct vms *vms);

/* write.c: whole or not at all. The VMs' @policy is not updated. */
int vms_apply(const struct vms *vms, const struct policy *policy);
/* With one of @policies for each VM. A @preset yields to whatever else has been set. */
int vms_apply_each(const struct vms *vms, const struct policy *policies, bool preset);

/* Reads a knob's file in @dir, a VM's or the module's parameters; or returns false, with errno */
bool read_key(int dir, int key, struct policy *policy);

bool vm_name_fits(const struct vm *vm, const char *glob);

/* Whether @error, an errno from one of a VM's files, says that the VM has gone */
bool vm_has_gone(int error);
int vm_complain(const struct vm *vm, const char *file, int error);

/* Whether the pids in sysfs are the ones in /proc */
bool sees_host_pids(void);

/* Prints the guest's name for a terminal, or else the process's in brackets */
void print_vm_name(const struct vm *vm);

#endif
