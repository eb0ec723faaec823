// SPDX-License-Identifier: GPL-2.0
/* stat --prometheus: the text format, for node_exporter's textfile collector */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/profile.h"
#include "place/census.h"
#include "wfxctl.h"

#define LOOK_NS	(200 * NSEC_PER_MSEC)

static void declare(const char *metric, const char *type, const char *help)
{
	printf("# HELP %s %s\n# TYPE %s %s\n", metric, help, metric, type);
}

/* Leaves the braces open */
static void begin_series(const char *metric, const struct vm *vm)
{
	printf("%s{vm=\"%s\",name=", metric, vm->id);
	print_escaped(vm->names.name ?: "", FOR_PROMETHEUS);
}

static void print_info(const struct sample *sample, const struct config *config)
{
	declare("kvm_wfx_vm_info", "gauge", "A VM's process and policy.");
	for (size_t i = 0; i < sample->count; i++) {
		const struct vm *vm = sample->of[i].vm;

		begin_series("kvm_wfx_vm_info", vm);
		printf(",pid=\"%d\",vcpus=\"%u\",comm=", vm->pid, vm->vcpus);
		print_escaped(vm->comm, FOR_PROMETHEUS);
		fputs(",cgroup=", stdout);
		print_escaped(vm->cgroup, FOR_PROMETHEUS);
		for (int key = 0; key < WFX_NR_KEYS; key++)
			printf(",%s=\"%s\"", wfx_key_name(key), policy_get(&vm->policy, key));
		printf(",profile=\"%s\"} 1\n", profile_of(config, &vm->policy));
	}
}

static void print_standings(const struct sample *sample)
{
	static const char *const gauges[][2] = {
		{ "kvm_wfx_share_cpus", "The VM's fair share, by all VMs' work in a short look." },
		{ "kvm_wfx_used_cpus", "What the VM got in that look." },
		{ "kvm_wfx_home_cpus", "The size of its home from wfxctl place, or 0." },
	};
	static struct census census;

	if (census_look(&census, LOOK_NS))
		return;

	for (size_t g = 0; g < ARRAY_SIZE(gauges); g++) {
		declare(gauges[g][0], "gauge", gauges[g][1]);
		for (size_t i = 0; i < sample->count; i++) {
			struct standing s = census_standing(&census, sample->of[i].vm);
			double values[] = { s.share, s.got, CPU_COUNT(&s.home) };
			char *home = format_cpus(&s.home);

			begin_series(gauges[g][0], sample->of[i].vm);
			if (g == ARRAY_SIZE(gauges) - 1)
				printf(",home=\"%s\"", home);
			printf("} %.3g\n", values[g]);
			free(home);
		}
	}
	census_free(&census);
}

/* For the caller to free. The module can have counters that are newer than this program. */
static char *help_for(const char *name)
{
	static const char *const own[][2] = {
		{ "cpu_ns", "The CPU time of the VMM's process." },
		{ "run_delay_ns", "The time of the present vCPU threads on run queues." },
		{ "throttled_ns", "The time for which cpu.max has throttled the vCPUs' cgroups." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
		if (!strcmp(own[i][0], name))
			return must(strdup(own[i][1]));
	}

	return format("The VM's stats/%s; see sysfs-class-kvm_wfx, in the reference of kvm-wfx's manual.",
		      name);
}

/* Prometheus wants times in seconds */
static void print_counter(const struct sample *sample, const char *name)
{
	size_t len = strlen(name);
	bool is_time = len > 3 && !strcmp(name + len - 3, "_ns");
	char *metric = is_time ? format("kvm_wfx_%.*s_seconds_total", (int)len - 3, name) :
				 format("kvm_wfx_%s_total", name);
	char *help = help_for(name);

	declare(metric, "counter", help);
	for (size_t i = 0; i < sample->count; i++) {
		uint64_t value = sample_counter(&sample->of[i], name);

		begin_series(metric, sample->of[i].vm);
		if (is_time)
			printf("} %" PRIu64 ".%09" PRIu64 "\n", value / NSEC_PER_SEC,
			       value % NSEC_PER_SEC);
		else
			printf("} %" PRIu64 "\n", value);
	}
	free(help);
	free(metric);
}

static void print_sample(const struct sample *sample)
{
	struct config config;

	declare("kvm_wfx_config_valid", "gauge",
		"0 while " CONFIG_PATH " or one of its drop-ins has a mistake, or else 1.");
	printf("kvm_wfx_config_valid %d\n", !config_in_force(&config));
	declare("kvm_wfx_vms", "gauge", "The number of VMs in this sample.");
	printf("kvm_wfx_vms %zu\n", sample->count);

	if (sample->count) {
		print_info(sample, &config);
		print_standings(sample);
		for (size_t i = 0; i < sample->of[0].nr_counters; i++)
			print_counter(sample, sample->of[0].counter[i].name);
	}
	config_free(&config);
}

/* The collector reads the file at any time, as another user */
static int write_sample(const struct sample *sample, const char *path)
{
	char *next = format("%s.XXXXXX", path);
	int fd = mkstemp(next), status = 0;
	bool good = fd >= 0 && !fchmod(fd, 0644) && dup2(fd, STDOUT_FILENO) >= 0;

	if (good)
		print_sample(sample);
	if (!good || fflush(stdout) || ferror(stdout) || rename(next, path)) {
		status = complain("%s: %s", path, strerror(errno));
		if (fd >= 0)
			unlink(next);
	}
	free(next);

	return status;
}

int export_metrics(const char *which, const char *path)
{
	struct sample sample;
	struct stat file;
	int status;

	if (path && !lstat(path, &file) && !S_ISREG(file.st_mode))
		return complain("%s is not a regular file", path);

	status = sample_take(&sample, which, true);
	if (!status && path)
		status = write_sample(&sample, path);
	else if (!status)
		print_sample(&sample);
	sample_free(&sample);

	/* Stale counters would look like a quiet host */
	if (status && path)
		unlink(path);

	return status;
}
