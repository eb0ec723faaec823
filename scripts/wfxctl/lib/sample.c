// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cgroup.h"
#include "clock.h"
#include "sample.h"
#include "util.h"

void parse_vcpu_stats(struct vm_sample *s, char *text)
{
	char *rest = text, *line;

	while ((line = strsep(&rest, "\n")) && *line) {
		struct vcpu_sample *vcpu;

		s->vcpu = grow(s->vcpu, &s->nr_vcpus, sizeof(*vcpu));
		vcpu = &s->vcpu[s->nr_vcpus - 1];

		line += strcspn(line, " ");
		vcpu->tid = strtol(line, &line, 10);
		for (int i = 0; i < NR_VCPU_COLUMNS; i++)
			vcpu->value[i] = strtoull(line, &line, 10);
	}
}

int read_vcpus(struct vm_sample *s)
{
	char *text = read_text(s->vm->dir, "vcpu_stats");

	if (!text)
		return errno;

	parse_vcpu_stats(s, text);
	free(text);

	return 0;
}

static void read_cpu_times(struct vm_sample *s)
{
	clockid_t clock;

	if (!clock_getcpuclockid(s->vm->pid, &clock))
		s->cpu_ns = clock_ns(clock);

	for (size_t i = 0; i < s->nr_vcpus; i++) {
		char *path = format("/proc/%d/schedstat", s->vcpu[i].tid);
		char *text = read_text(AT_FDCWD, path);

		s->vcpu[i].value[CPU_NS] = text ? strtoull(text, NULL, 10) : 0;
		free(text);
		free(path);
	}
}

static void read_throttled_times(struct vm_sample *s)
{
	char **dirs = must(calloc(s->nr_vcpus + 1, sizeof(*dirs)));

	for (size_t i = 0; i < s->nr_vcpus; i++)
		dirs[i] = cpu_cgroup_of(s->vcpu[i].tid, &s->vcpu[i].value[THROTTLED_NS]);

	for (size_t i = 0; i < s->nr_vcpus; i++) {
		size_t sharers = 1;

		for (size_t j = 0; dirs[i] && j < s->nr_vcpus; j++)
			sharers += j != i && dirs[j] && !strcmp(dirs[i], dirs[j]);
		s->vcpu[i].value[THROTTLED_NS] /= sharers;
	}

	for (size_t i = 0; i < s->nr_vcpus; i++)
		free(dirs[i]);
	free(dirs);
}

static uint64_t sum_of(const struct vm_sample *s, enum vcpu_counter counter)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < s->nr_vcpus; i++)
		sum += s->vcpu[i].value[counter];

	return sum;
}

static void add_counter(struct vm_sample *s, const char *name, uint64_t value)
{
	s->counter = grow(s->counter, &s->nr_counters, sizeof(*s->counter));
	s->counter[s->nr_counters - 1] = (struct counter){ must(strdup(name)), value };
}

/* Returns 0 or an errno */
static int read_counters(struct vm_sample *s)
{
	struct dirent **entries;
	int count = scandirat(s->vm->dir, "stats", &entries, NULL, alphasort), error = 0;

	if (count < 0)
		return errno;

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (!error && name[0] != '.') {
			char *path = format("stats/%s", name), *text = read_text(s->vm->dir, path);

			if (text)
				add_counter(s, name, strtoull(text, NULL, 10));
			else
				error = errno;
			free(text);
			free(path);
		}
		free(entries[i]);
	}
	free(entries);

	add_counter(s, "run_delay_ns", sum_of(s, RUN_DELAY_NS));
	add_counter(s, "cpu_ns", s->cpu_ns);
	add_counter(s, "throttled_ns", sum_of(s, THROTTLED_NS));

	/* A directory that is being removed lists only some of its files */
	return error ? error : faccessat(s->vm->dir, "stats/wfe_exits", F_OK, 0) ? errno : 0;
}

static void vm_sample_free(struct vm_sample *s)
{
	for (size_t i = 0; i < s->nr_counters; i++)
		free(s->counter[i].name);
	free(s->counter);
	free(s->vcpu);
}

static int sample_add(struct sample *sample, const struct vm *vm, bool counters)
{
	struct vm_sample s = { .vm = vm };
	const char *file = "vcpu_stats";
	struct stat dir;
	int error;

	error = fstat(vm->dir, &dir) ? errno : read_vcpus(&s);
	if (!error && sees_host_pids()) {
		read_cpu_times(&s);
		read_throttled_times(&s);
	}
	if (!error && counters) {
		file = "stats";
		error = read_counters(&s);
	}

	if (!error) {
		s.inode = dir.st_ino;
		sample->of = grow(sample->of, &sample->count, sizeof(s));
		sample->of[sample->count - 1] = s;
		return 0;
	}

	vm_sample_free(&s);

	return sample->vms.pattern && vm_has_gone(error) ? 0 : vm_complain(vm, file, error);
}

static int sample_read(struct sample *sample, bool counters)
{
	struct vm *vm;

	sample->at_ns = now_ns();
	for_each_vm(vm, &sample->vms) {
		if (sample_add(sample, vm, counters)) {
			sample_free(sample);
			return EXIT_FAILURE;
		}
	}

	return 0;
}

int sample_take(struct sample *sample, const char *which, bool counters)
{
	*sample = (struct sample){};
	if (vms_find(&sample->vms, which))
		return EXIT_FAILURE;

	return sample_read(sample, counters);
}

void sample_free(struct sample *sample)
{
	for (size_t i = 0; i < sample->count; i++)
		vm_sample_free(&sample->of[i]);
	free(sample->of);
	vms_free(&sample->vms);
	*sample = (struct sample){};
}

int sample_again(struct sample *sample, const struct vms *vms, bool counters)
{
	*sample = (struct sample){};
	if (vms_find_again(&sample->vms, vms))
		return EXIT_FAILURE;

	return sample_read(sample, counters);
}

int sample_next(struct sample *sample, struct sample *earlier, bool counters)
{
	sample_free(earlier);
	*earlier = *sample;

	return sample_again(sample, &earlier->vms, counters);
}

const struct vm_sample *sample_find(const struct sample *sample, const struct vm_sample *vm)
{
	for (size_t i = 0; i < sample->count; i++) {
		if (sample->of[i].inode == vm->inode)
			return &sample->of[i];
	}

	return NULL;
}

uint64_t sample_counter(const struct vm_sample *vm, const char *name)
{
	for (size_t i = 0; i < vm->nr_counters; i++) {
		if (!strcmp(vm->counter[i].name, name))
			return vm->counter[i].value;
	}

	return 0;
}
