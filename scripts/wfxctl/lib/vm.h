/* SPDX-License-Identifier: GPL-2.0 */
/* Finding VMs in sysfs, and changing their policy */
#ifndef WFXCTL_VM_H
#define WFXCTL_VM_H

#include <stddef.h>
#include <sys/types.h>

#include "name.h"
#include "policy.h"

#define CLASS_DIR	"/sys/class/kvm_wfx"
#define PARAMETERS_DIR	"/sys/module/kvm_wfx/parameters"

struct vm {
	/* Stays with this VM, even if a later one gets the same @id */
	int dir;
	char *id;
	struct names names;
	char *comm;
	char *cgroup;
	char *debugfs_name;
	pid_t pid;
	uid_t uid;
	unsigned int vcpus;
	struct policy policy;
	char *writers;
	/* There is no module, and @dir is in debugfs */
	bool is_stock;
};

struct vms {
	struct vm *vm;
	size_t count;
	/* What chose them, if it is no error that one goes away, such as "all"; or NULL */
	const char *pattern;
	/* Some VM of the host, chosen or not, has a number for its id */
	bool numbered;
};

static inline struct vm *vms_at(const struct vms *vms, size_t index)
{
	return index < vms->count ? &vms->vm[index] : NULL;
}

#define for_each_vm(v, vms)	for (size_t i_ = 0; ((v) = vms_at(vms, i_)); i_++)

/*
 * For commands that change nothing. If the module is not loaded now, the functions below find
 * each process's VMs in debugfs, as one VM with mainline's settings. Returns whether that is so.
 */
bool vms_allow_stock(void);

/* Those that return an int complain, and return EXIT_FAILURE; or else 0 */

/*
 * @which is "all", a name in sysfs, a pid, one of a guest's names or a glob, and has to
 * outlive the result. That is in order of pids.
 */
int vms_find(struct vms *vms, const char *which);
/* The VM with that name in sysfs, or none if it has gone; never a guest that is called so */
int vms_find_id(struct vms *vms, const char *id);
/* What the pattern of @earlier fits now; or its one VM, and never a later one with that name */
int vms_find_again(struct vms *vms, const struct vms *earlier);
void vms_free(struct vms *vms);
/* Whether @which, as for vms_find(), names @vm, and perhaps others too */
bool vm_fits(const struct vm *vm, const char *which);

/* write.c: whole or not at all. The VMs' @policy is not updated. */
int vms_apply(const struct vms *vms, const struct policy *policy);
/* With one of @policies for each VM. A @preset yields to whatever else has been set. */
int vms_apply_each(const struct vms *vms, const struct policy *policies, bool preset);

/* Puts back the policy that @vm had when it was found, and who had set it. It may have gone. */
int vm_restore(const struct vm *vm);

/* Reads a knob's file in @dir, a VM's or the module's parameters; or returns false, with errno */
bool read_key(int dir, int key, struct policy *policy);

/* Complains if @policy has overrides for vCPUs that @vm lacks */
void warn_of_missing_vcpus(const struct vm *vm, const struct policy *policy);

bool module_is_loaded(void);

/* Whether @error, an errno from one of a VM's files, says that the VM has gone */
bool vm_has_gone(int error);
int vm_complain(const struct vm *vm, const char *file, int error);

/* Whether the pids in sysfs are the ones in /proc */
bool sees_host_pids(void);

/* Prints the guest's name for a terminal, or else the process's in brackets */
void print_vm_name(const struct vm *vm);

#endif
