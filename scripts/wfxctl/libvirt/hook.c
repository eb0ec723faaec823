// SPDX-License-Identifier: GPL-2.0
/*
 * libvirt's qemu.d hook, which gives a domain the policy in its <metadata>:
 *
 *	libvirt-hook DOMAIN OPERATION ... <XML
 *
 * libvirt knows nothing of a reload of the module. So the hook keeps each running
 * domain's policy in STATE_DIR, and udev calls it for every VM that appears:
 *
 *	libvirt-hook --added VM
 *
 * It never calls libvirt, which is waiting for it, and writes nothing to standard
 * output, which libvirt would take for new XML.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "../lib/util.h"
#include "../lib/vm.h"
#include "metadata.h"

#define STATE_DIR	"/run/kvm-wfx"
#define STATE_SUFFIX	".policy"
#define PID_DIR		"/run/libvirt/qemu"
#define TIMEOUT_S	30

/* Only root can write this file, whereas anyone can give a QEMU a domain's name */
static char *pid_of(const char *domain)
{
	char *path = format(PID_DIR "/%s.pid", domain), *pid = read_text(AT_FDCWD, path);

	free(path);

	return pid;
}

static char *state_of(const char *domain)
{
	return format(STATE_DIR "/%s" STATE_SUFFIX, domain);
}

static void save(const char *domain, const struct policy *policy)
{
	char *path = state_of(domain);
	char *next = format(STATE_DIR "/%d.new", getpid());
	FILE *file;

	if (policy_is_empty(policy)) {
		unlink(path);
	} else {
		mkdir(STATE_DIR, 0755);
		file = fopen(next, "we");
		for (int id = 0; file && id < NR_KNOBS; id++) {
			if (policy->value[id][0])
				fprintf(file, "%s=%s\n", knobs[id].name, policy->value[id]);
		}
		if (!file || fclose(file) || rename(next, path))
			complain("%s: %s", path, strerror(errno));
	}

	free(next);
	free(path);
}

static bool load(const char *domain, struct policy *policy)
{
	char *path = state_of(domain), *text = read_text(AT_FDCWD, path);
	bool good = text && !policy_parse(policy, text);

	free(text);
	free(path);

	return good;
}

/* Returns whether it did. @before, if given, receives all the settings that the VM had. */
static bool apply(const char *which, const struct policy *policy, struct policy *before)
{
	struct vms vms;
	bool done;

	if (vms_find(&vms, which))
		return false;

	done = !vms_apply(&vms, policy);
	if (done && before)
		*before = vms.vm->policy;
	vms_free(&vms);

	return done;
}

/*
 * After a reload a VM has mainline's settings, not the defaults that it started
 * with, so those that the metadata leaves out are kept as well. While the module
 * is away, they are the ones that were kept last.
 */
static void started(const char *domain, const struct policy *policy)
{
	struct policy whole = {};
	char *pid = pid_of(domain);
	char *vm = pid ? format("%d-0", atoi(pid)) : NULL;

	if (!policy_is_empty(policy) && !(vm && apply(vm, policy, &whole))) {
		complain("domain %s runs without its policy%s", domain,
			 vm ? "" : ": it has no pid file in " PID_DIR);
		load(domain, &whole);
	}

	for (int id = 0; id < NR_KNOBS; id++) {
		if (policy->value[id][0])
			memcpy(whole.value[id], policy->value[id], sizeof(whole.value[id]));
	}

	save(domain, &whole);
	free(vm);
	free(pid);
}

static void added(const char *vm)
{
	DIR *dir = opendir(STATE_DIR);
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		char *suffix = strrchr(entry->d_name, '.'), *domain, *pid;
		struct policy policy = {};

		if (!suffix || strcmp(suffix, STATE_SUFFIX))
			continue;

		domain = must(strndup(entry->d_name, suffix - entry->d_name));
		pid = pid_of(domain);
		if (pid && atoi(pid) == atoi(vm) && load(domain, &policy))
			apply(vm, &policy, NULL);
		free(pid);
		free(domain);
	}

	if (dir)
		closedir(dir);
}

static void handle(const char *domain, const char *operation)
{
	bool is_start = !strcmp(operation, "start");
	struct policy policy = {};

	if (strchr(domain, '/'))
		return;

	if (!strcmp(operation, "release"))
		save(domain, &policy);
	if (!is_start && strcmp(operation, "started") && strcmp(operation, "reconnect"))
		return;

	if (read_metadata(stdin, &policy))
		complain("domain %s keeps the settings that it has", domain);
	else if (is_start)
		save(domain, &policy);
	else
		started(domain, &policy);
}

int main(int argc, char **argv)
{
	struct policy policy = {};
	pid_t child;

	if (argc < 3) {
		complain("usage: libvirt-hook DOMAIN OPERATION ... <XML; see wfxctl(8)");
		return EXIT_USAGE;
	}

	/* libvirt shows standard error to whoever starts the domain */
	if (!strcmp(argv[2], "prepare"))
		return read_metadata(stdin, &policy);

	use_syslog = true;
	openlog("kvm-wfx", 0, LOG_DAEMON);

	/* A failure would kill the VM, so not even a crash or a hang may count as one */
	child = fork();
	if (!child) {
		alarm(TIMEOUT_S);
		if (argc == 3 && !strcmp(argv[1], "--added"))
			added(argv[2]);
		else
			handle(argv[1], argv[2]);
	} else if (child > 0) {
		waitpid(child, NULL, 0);
	}

	return 0;
}
