// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "escape.h"
#include "stock.h"
#include "util.h"
#include "vm.h"

#define INITIAL_PID_NS_INODE	0xeffffffc
#define NO_MODULE		"the kvm_wfx module is not loaded; see 'wfxctl doctor'"
#define OLD_MODULE		"the loaded module is older than wfxctl; reload kvm_wfx"

static bool on_stock;

bool vms_allow_stock(void)
{
	on_stock = !module_is_loaded();

	return on_stock;
}

static const char *vms_dir(void)
{
	return on_stock ? KVM_DEBUGFS : CLASS_DIR;
}

bool vm_has_gone(int error)
{
	return error == ENOENT || error == ENODEV;
}

int vm_complain(const struct vm *vm, const char *file, int error)
{
	if (vm_has_gone(error))
		return complain("VM %s has gone%s", vm->id,
				on_stock ? "" : ", or the module was unloaded");

	/* Even root cannot write what sysfs has as read-only */
	if (error == EACCES && !geteuid() && !strcmp(file, "writers"))
		return complain(OLD_MODULE);

	return complain("%s/%s/%s: %s%s", vms_dir(), vm->id, file, strerror(error),
			error == EACCES ? "; run this as root" : "");
}

void warn_of_missing_vcpus(const struct vm *vm, const struct policy *policy)
{
	for (int key = WFX_NR_KNOBS; key < WFX_NR_KEYS; key++) {
		unsigned int span = overrides_span(policy_get(policy, key));

		if (span > vm->vcpus)
			complain("warning: %s names vCPU %u, but VM %s has %u, which count from 0",
				 wfx_key_name(key), span - 1, vm->id, vm->vcpus);
	}
}

bool module_is_loaded(void)
{
	return !access(CLASS_DIR, F_OK);
}

bool sees_host_pids(void)
{
	struct stat ns;

	return stat("/proc/self/ns/pid", &ns) || ns.st_ino == INITIAL_PID_NS_INODE;
}

void print_vm_name(const struct vm *vm)
{
	char *text = escape(vm->names.name ?: vm->comm, FOR_TERMINAL);

	printf(vm->names.name ? "%s" : "[%s]", text);
	free(text);
}

static void read_names(struct vm *vm)
{
	char *path = format("/proc/%d/cmdline", vm->pid);
	size_t size = 0;
	char *cmdline = sees_host_pids() ? read_file(AT_FDCWD, path, &size) : NULL;

	vm->names = names_find(cmdline ?: "", size, vm->cgroup);
	free(cmdline);
	free(path);
}

static bool read_number(const struct vm *vm, const char *file, unsigned int *number)
{
	char *text = read_text(vm->dir, file);

	if (!text)
		return false;

	*number = strtoul(text, NULL, 10);
	free(text);

	return true;
}

/* A choice has its value in brackets, and a list has spaces between its items */
bool read_key(int dir, int key, struct policy *policy)
{
	char *text = read_text(dir, wfx_key_name(key)), *chosen;
	struct overrides overrides;

	if (!text)
		return false;

	if (key >= WFX_NR_KNOBS) {
		overrides_parse(&overrides, text);
		policy_put_overrides(policy, key, &overrides);
	} else {
		chosen = strchr(text, '[');
		chosen = chosen ? chosen + 1 : text;
		chosen[strcspn(chosen, "]")] = '\0';
		for (char *space = chosen; (space = strchr(space, ' '));)
			*space = ',';
		policy_put(policy, key, chosen);
	}
	free(text);

	return true;
}

/* These three return the file that could not be read, with errno set, or NULL */
static const char *vm_identify(struct vm *vm)
{
	if (vm->dir < 0)
		return "";

	vm->is_stock = on_stock;
	vm->cgroup = on_stock ? cgroup_name(vm->pid) ?: must(strdup("")) :
				read_text(vm->dir, "cgroup");
	/* One VM in a cgroup with an overlong path must not hide the others */
	if (!vm->cgroup && errno == E2BIG)
		vm->cgroup = must(strdup(""));
	if (!vm->cgroup)
		return "cgroup";

	read_names(vm);

	return NULL;
}

static const char *read_stock(struct vm *vm)
{
	char *process = format("/proc/%d", vm->pid);
	struct stat owner = {};

	for (int key = 0; key < WFX_NR_KEYS; key++)
		policy_put(&vm->policy, key, mainline_value(key));
	vm->writers = must(strdup(""));
	vm->vcpus = stock_count_vcpus(vm->pid);
	vm->comm = stat(process, &owner) ? NULL : read_text_in(process, "comm");
	vm->uid = owner.st_uid;
	free(process);

	return vm->comm && !faccessat(vm->dir, "exits", F_OK, 0) ? NULL : "exits";
}

static const char *vm_read(struct vm *vm)
{
	if (on_stock)
		return read_stock(vm);

	for (int key = 0; key < WFX_NR_KEYS; key++) {
		if (!read_key(vm->dir, key, &vm->policy))
			return wfx_key_name(key);
	}

	vm->writers = read_text(vm->dir, "writers");
	if (!vm->writers)
		return "writers";
	vm->comm = read_text(vm->dir, "comm");
	if (!vm->comm)
		return "comm";
	vm->debugfs_name = read_text(vm->dir, "debugfs_name");
	if (!vm->debugfs_name)
		return "debugfs_name";
	if (!read_number(vm, "uid", &vm->uid))
		return "uid";
	if (!read_number(vm, "vcpus", &vm->vcpus))
		return "vcpus";

	return NULL;
}

static void vm_free(struct vm *vm)
{
	if (vm->dir >= 0)
		close(vm->dir);
	free(vm->id);
	names_free(&vm->names);
	free(vm->writers);
	free(vm->comm);
	free(vm->cgroup);
	free(vm->debugfs_name);
}

void vms_free(struct vms *vms)
{
	struct vm *vm;

	for_each_vm(vm, vms)
		vm_free(vm);
	free(vms->vm);
	*vms = (struct vms){};
}

/* A glob is for names in sysfs only if it begins with a whole pid, or "*-0" would fit them all */
static bool answers_to(const struct vm *vm, const char *which, bool is_pattern)
{
	size_t len = strcspn(vm->id, "-");
	bool has_pid = !strncmp(which, vm->id, len) && (!which[len] || which[len] == '-');

	if (is_pattern)
		return !strcmp(which, "all") || !strcmp(which, "*") ||
		       (has_pid && !fnmatch(which, vm->id, 0)) || names_fit(&vm->names, which);

	return (has_pid && !which[len]) || !strcmp(vm->id, which) ||
	       names_include(&vm->names, which);
}

bool vm_fits(const struct vm *vm, const char *which)
{
	return answers_to(vm, which, !strcmp(which, "all") || strpbrk(which, "*?["));
}

/* A VM's files come and go in order, from wfe_trap to vcpu_stats */
static bool module_lacks(const struct vm *vm, const char *file)
{
	return !faccessat(vm->dir, "vcpu_stats", F_OK, 0) && faccessat(vm->dir, file, F_OK, 0) &&
	       !faccessat(vm->dir, wfx_key_name(WFX_WFE_TRAP), F_OK, 0);
}

static bool is_number(const char *text)
{
	return text && !text[strspn(text, "0123456789")];
}

static bool has_process(const struct vms *vms, pid_t pid)
{
	const struct vm *vm;

	for_each_vm(vm, vms) {
		if (vm->pid == pid)
			return true;
	}

	return false;
}

/* Only if it answers to @which */
static int vms_add(struct vms *vms, const char *id, const char *which)
{
	pid_t pid = on_stock ? stock_process(id) : atoi(id);
	struct vm vm = { .id = on_stock ? format("%d-0", pid) : must(strdup(id)), .pid = pid };
	char *path = format("%s/%s", vms_dir(), id);
	const char *failed;
	int ret = 0;

	vm.dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	failed = vm_identify(&vm);
	vms->numbered |= is_number(vm.names.id);
	if (!failed && answers_to(&vm, which, vms->pattern) &&
	    !(on_stock && has_process(vms, pid))) {
		failed = vm_read(&vm);
		if (!failed) {
			vms->vm = grow(vms->vm, &vms->count, sizeof(vm));
			vms->vm[vms->count - 1] = vm;
			vm = (struct vm){ .dir = -1 };
		}
	}
	if (failed && !vm_has_gone(errno))
		ret = vm_complain(&vm, failed, errno);
	else if (failed && errno == ENOENT && module_lacks(&vm, failed))
		ret = complain(OLD_MODULE);

	vm_free(&vm);
	free(path);

	return ret;
}

/* Each VM takes a descriptor */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int is_vm(const struct dirent *entry)
{
	return isdigit((unsigned char)*entry->d_name);
}

static int by_pid(const void *left, const void *right)
{
	return ((const struct vm *)left)->pid - ((const struct vm *)right)->pid;
}

static int scan(struct vms *vms, const char *which)
{
	struct dirent **entries;
	int count = scandir(vms_dir(), &entries, is_vm, versionsort), exact = -1, ret = 0;

	if (count < 0 && on_stock)
		return complain("%s: %s; without the kvm_wfx module, this takes root and debugfs",
				KVM_DEBUGFS, strerror(errno));
	if (on_stock && !sees_host_pids())
		return complain("without the kvm_wfx module, this has to run outside any container");
	if (count < 0 && errno == ENOENT)
		return complain(NO_MODULE);
	if (count < 0)
		return complain("%s: %s", CLASS_DIR, strerror(errno));

	/* No guest's name can take a name in sysfs away from its VM */
	for (int i = 0; i < count; i++) {
		if (!on_stock && !strcmp(entries[i]->d_name, which))
			exact = i;
	}

	for (int i = 0; i < count; i++) {
		if (!ret && (exact < 0 || exact == i))
			ret = vms_add(vms, entries[i]->d_name, which);
		free(entries[i]);
	}
	free(entries);
	if (on_stock && vms->count)
		qsort(vms->vm, vms->count, sizeof(*vms->vm), by_pid);

	return ret;
}

static int scan_for_pattern(struct vms *vms, const char *pattern)
{
	int ret;

	*vms = (struct vms){ .pattern = pattern };
	ret = scan(vms, pattern);
	if (ret)
		vms_free(vms);

	return ret;
}

int vms_find(struct vms *vms, const char *which)
{
	struct vm *vm;
	int ret;

	allow_many_files();
	if (!strcmp(which, "all"))
		return scan_for_pattern(vms, which);

	*vms = (struct vms){};
	ret = scan(vms, which);
	if (!ret && !vms->count && strpbrk(which, "*?["))
		ret = scan_for_pattern(vms, which);
	if (!ret && !vms->count)
		ret = complain("no VM has the name or pid '%s'; see 'wfxctl list'", which);

	if (!ret && !vms->pattern && vms->count > 1) {
		ret = complain("'%s' is ambiguous; name one of these:", which);
		for_each_vm(vm, vms)
			complain("  %s (%s)", vm->id, vm->names.name ?: vm->comm);
	}

	/* The VM that has this number may be stopped, or on another host */
	if (!ret && vms->numbered && is_number(which) && !names_include(&vms->vm->names, which))
		ret = complain("'%s' is ambiguous, as VMs here have numbers; for the pid, write %s",
			       which, vms->vm->id);

	if (ret)
		vms_free(vms);

	return ret;
}

int vms_find_id(struct vms *vms, const char *id)
{
	*vms = (struct vms){ .pattern = id };

	return module_is_loaded() ? vms_add(vms, id, "all") : complain(NO_MODULE);
}

int vms_find_again(struct vms *vms, const struct vms *earlier)
{
	const struct vm *old = earlier->vm;
	const char *failed;
	struct vm *vm;
	int ret;

	if (earlier->pattern)
		return scan_for_pattern(vms, earlier->pattern);

	*vms = (struct vms){};
	vms->vm = grow(NULL, &vms->count, sizeof(*vm));
	vm = vms->vm;
	*vm = (struct vm){ .id = must(strdup(old->id)), .pid = old->pid };
	vm->dir = fcntl(old->dir, F_DUPFD_CLOEXEC, 0);
	failed = vm_identify(vm) ?: vm_read(vm);
	if (!failed)
		return 0;

	ret = vm_complain(vm, failed, errno);
	vms_free(vms);

	return ret;
}
