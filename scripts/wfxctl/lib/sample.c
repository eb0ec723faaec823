// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock.h"
#include "sample.h"
#include "util.h"

/* These two return 0 or an errno */
static int read_vcpus(struct vm_sample *s)
{
	char *text = read_text(s->vm->dir, "vcpu_stats"), *rest = text, *line;

	if (!text)
		return errno;

	while ((line = strsep(&rest, "\n")) && *line) {
		struct vcpu_sample *vcpu;

		s->vcpu = grow(s->vcpu, &s->nr_vcpus, sizeof(*vcpu));
		vcpu = &s->vcpu[s->nr_vcpus - 1];

		line += strcspn(line, " ");
		vcpu->tid = strtol(line, &line, 10);
		for (int i = 0; i < NR_VCPU_COUNTERS; i++)
			vcpu->value[i] = strtoull(line, &line, 10);
	}
	free(text);

	return 0;
}

static void add_counter(struct vm_sample *s, const char *name, uint64_t value)
{
	s->counter = grow(s->counter, &s->nr_counters, sizeof(*s->counter));
	s->counter[s->nr_counters - 1] = (struct counter){ must(strdup(name)), value };
}

static int read_counters(struct vm_sample *s)
{
	struct dirent **entries;
	int count = scandirat(s->vm->dir, "stats", &entries, NULL, alphasort), error = 0;
	uint64_t delay = 0;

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

	for (size_t i = 0; i < s->nr_vcpus; i++)
		delay += s->vcpu[i].value[RUN_DELAY_NS];
	add_counter(s, "run_delay_ns", delay);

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

	return sample->vms.all && vm_has_gone(error) ? 0 : vm_complain(vm, file, error);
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

int sample_next(struct sample *sample, struct sample *earlier, bool counters)
{
	sample_free(earlier);
	*earlier = *sample;
	*sample = (struct sample){};

	if (vms_find_again(&sample->vms, &earlier->vms))
		return EXIT_FAILURE;

	return sample_read(sample, counters);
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
