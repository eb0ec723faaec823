// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "escape.h"
#include "name.h"
#include "util.h"
#include "vm.h"

#define INITIAL_PID_NS_INODE	0xeffffffc

bool vm_has_gone(int error)
{
	return error == ENOENT || error == ENODEV;
}

int vm_complain(const struct vm *vm, const char *file, int error)
{
	if (vm_has_gone(error))
		return complain("VM %s has gone, or the module was unloaded", vm->id);

	return complain("%s/%s/%s: %s%s", CLASS_DIR, vm->id, file, strerror(error),
			error == EACCES ? "; run this as root" : "");
}

bool sees_host_pids(void)
{
	struct stat ns;

	return stat("/proc/self/ns/pid", &ns) || ns.st_ino == INITIAL_PID_NS_INODE;
}

void print_vm_name(const struct vm *vm)
{
	char *text = escape(vm->name ? vm->name : vm->comm, FOR_TERMINAL);

	printf(vm->name ? "%s" : "[%s]", text);
	free(text);
}

static char *name_of(pid_t pid)
{
	char *path = format("/proc/%d/cmdline", pid), *name = NULL;
	size_t size;
	char *cmdline = sees_host_pids() ? read_file(AT_FDCWD, path, &size) : NULL;

	if (cmdline)
		name = guest_name(cmdline, size);
	free(cmdline);
	free(path);

	return name;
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
static bool read_knob(struct vm *vm, enum wfx_knob id)
{
	char *text = read_text(vm->dir, wfx_knobs[id].name), *chosen;
	char *value = vm->policy.value[id];

	/* After an upgrade, the old module runs on until the host is rebooted */
	if (!text && errno == ENOENT && id == WFX_SAMPLE_NS) {
		vm->cannot_sample = true;
		text = must(strdup(wfx_knobs[id].mainline));
	}
	if (!text)
		return false;

	chosen = strchr(text, '[');
	chosen = chosen ? chosen + 1 : text;
	snprintf(value, sizeof(vm->policy.value[id]), "%.*s", (int)strcspn(chosen, "]"), chosen);
	while ((value = strchr(value, ' ')))
		*value = ',';
	free(text);

	return true;
}

/* Returns the file that could not be read, with errno set, or NULL */
static const char *vm_read(struct vm *vm)
{
	const struct {
		const char *file;
		char **text;
	} texts[] = {
		{ "comm", &vm->comm },
		{ "cgroup", &vm->cgroup },
		{ "debugfs_name", &vm->debugfs_name },
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		*texts[i].text = read_text(vm->dir, texts[i].file);
		/* One VM in a cgroup with an overlong path must not hide the others */
		if (!*texts[i].text && errno == E2BIG)
			*texts[i].text = must(strdup(""));
		if (!*texts[i].text)
			return texts[i].file;
	}

	if (!read_number(vm, "uid", &vm->uid))
		return "uid";
	if (!read_number(vm, "vcpus", &vm->vcpus))
		return "vcpus";

	for (int id = 0; id < WFX_NR_KNOBS; id++) {
		if (!read_knob(vm, id))
			return wfx_knobs[id].name;
	}

	return NULL;
}

static void vm_free(struct vm *vm)
{
	if (vm->dir >= 0)
		close(vm->dir);
	free(vm->id);
	free(vm->name);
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

static bool answers_to(const struct vm *vm, const char *which)
{
	size_t len = strlen(which);

	return (!strncmp(vm->id, which, len) && vm->id[len] == '-') ||
	       (vm->name && !strcmp(vm->name, which));
}

/* With @which, only if it is the VM's pid or name */
static int vms_add(struct vms *vms, const char *id, const char *which)
{
	struct vm vm = { .dir = -1, .id = must(strdup(id)), .pid = atoi(id) };
	char *path = format("%s/%s", CLASS_DIR, id);
	const char *failed;
	int ret = 0;

	vm.name = name_of(vm.pid);
	if (!which || answers_to(&vm, which)) {
		vm.dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		failed = vm.dir < 0 ? "" : vm_read(&vm);
		if (!failed) {
			vms->vm = grow(vms->vm, &vms->count, sizeof(vm));
			vms->vm[vms->count - 1] = vm;
			vm = (struct vm){ .dir = -1 };
		} else if (!vm_has_gone(errno)) {
			ret = vm_complain(&vm, failed, errno);
		}
	}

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
	return entry->d_name[0] != '.';
}

static int scan(struct vms *vms, const char *which)
{
	struct dirent **entries;
	int count = scandir(CLASS_DIR, &entries, is_vm, versionsort), exact = -1, ret = 0;

	if (count < 0 && errno == ENOENT)
		return complain("the kvm_wfx module is not loaded; see 'wfxctl doctor'");
	if (count < 0)
		return complain("%s: %s", CLASS_DIR, strerror(errno));

	/* No guest's name can take a name in sysfs away from its VM */
	for (int i = 0; i < count; i++) {
		if (!strcmp(entries[i]->d_name, which))
			exact = i;
	}

	for (int i = 0; i < count; i++) {
		if (!ret && (vms->all || exact == i))
			ret = vms_add(vms, entries[i]->d_name, NULL);
		else if (!ret && exact < 0)
			ret = vms_add(vms, entries[i]->d_name, which);
		free(entries[i]);
	}
	free(entries);

	return ret;
}

int vms_find(struct vms *vms, const char *which)
{
	struct vm *vm;
	int ret;

	*vms = (struct vms){ .all = !strcmp(which, "all") };
	allow_many_files();

	ret = scan(vms, which);
	if (!ret && !vms->all && !vms->count)
		ret = complain("no VM has the name or pid '%s'; see 'wfxctl list'", which);

	if (!ret && !vms->all && vms->count > 1) {
		ret = complain("'%s' is ambiguous; name one of these:", which);
		for_each_vm(vm, vms)
			complain("  %s (%s)", vm->id, vm->name ? vm->name : vm->comm);
	}

	if (ret)
		vms_free(vms);

	return ret;
}

int vms_find_again(struct vms *vms, const struct vms *earlier)
{
	const struct vm *old = earlier->vm;
	const char *failed;
	struct vm *vm;
	int ret;

	if (earlier->all)
		return vms_find(vms, "all");

	*vms = (struct vms){};
	vms->vm = grow(NULL, &vms->count, sizeof(*vm));
	vm = vms->vm;
	*vm = (struct vm){ .id = must(strdup(old->id)), .pid = old->pid };
	vm->name = name_of(vm->pid);
	vm->dir = fcntl(old->dir, F_DUPFD_CLOEXEC, 0);
	failed = vm->dir < 0 ? "" : vm_read(vm);
	if (!failed)
		return 0;

	ret = vm_complain(vm, failed, errno);
	vms_free(vms);

	return ret;
}

/* Undoes the writes before number @end, where each VM has WFX_NR_KNOBS numbers */
static void roll_back(const struct vms *vms, const struct policy *policy, size_t end)
{
	while (end--) {
		const struct vm *vm = &vms->vm[end / WFX_NR_KNOBS];
		enum wfx_knob id = end % WFX_NR_KNOBS;
		int error;

		if (!policy->value[id][0] || (id == WFX_SAMPLE_NS && vm->cannot_sample))
			continue;

		error = -write_text(vm->dir, wfx_knobs[id].name, vm->policy.value[id]);
		if (error && !vm_has_gone(error))
			complain("could not put %s=%s back in VM %s: %s", wfx_knobs[id].name,
				 vm->policy.value[id], vm->id, strerror(error));
	}
}

int vms_apply(const struct vms *vms, const struct policy *policy)
{
	sigset_t all, before;
	int ret = 0;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);

	for (size_t i = 0; !ret && i < vms->count * WFX_NR_KNOBS; i++) {
		const struct vm *vm = &vms->vm[i / WFX_NR_KNOBS];
		enum wfx_knob id = i % WFX_NR_KNOBS;
		int error;

		if (!policy->value[id][0])
			continue;

		if (id == WFX_SAMPLE_NS && vm->cannot_sample) {
			if (policy_has(policy, id, "0") || policy_has(policy, id, "default"))
				continue;
			roll_back(vms, policy, i);
			complain("the loaded module has no sample_ns; it is older than wfxctl");
			ret = -1;
			break;
		}

		error = -write_text(vm->dir, wfx_knobs[id].name, policy->value[id]);
		if (error && !(vms->all && vm_has_gone(error))) {
			roll_back(vms, policy, i);
			ret = vm_complain(vm, wfx_knobs[id].name, error);
		}
	}

	sigprocmask(SIG_SETMASK, &before, NULL);

	return ret;
}
