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
#include "exits.h"
#include "sample.h"
#include "stock.h"
#include "util.h"

/* From /proc/<tid>/schedstat */
static void read_schedstat(pid_t tid, uint64_t *cpu_ns, uint64_t *run_delay_ns)
{
	char *path = format("/proc/%d/schedstat", tid), *text = read_text(AT_FDCWD, path), *rest;

	*cpu_ns = strtoull(text ?: "", &rest, 10);
	*run_delay_ns = strtoull(rest, NULL, 10);
	free(text);
	free(path);
}

static void read_stock_vcpus(struct vm_sample *s)
{
	pid_t *tids = stock_vcpu_threads(s->vm->pid, &s->nr_vcpus);

	s->vcpu = must(calloc(s->nr_vcpus + 1, sizeof(*s->vcpu)));
	for (size_t i = 0; i < s->nr_vcpus; i++) {
		struct exits exits = exits_of(tids[i]);
		uint64_t *value = s->vcpu[i].value;

		s->vcpu[i].tid = tids[i];
		read_schedstat(tids[i], &value[CPU_NS], &value[RUN_DELAY_NS]);
		value[WFE_EXITS] = exits.wfe;
		value[WFI_EXITS] = exits.wfi;
		value[SPUN_NS] = exits.spun_ns;
	}
	free(tids);
}

static void parse_vcpu_stats(struct vm_sample *s, char *text)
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
	char *text;

	if (s->vm->is_stock) {
		read_stock_vcpus(s);
		return 0;
	}

	text = read_text(s->vm->dir, "vcpu_stats");
	if (!text)
		return errno;

	parse_vcpu_stats(s, text);
	free(text);

	return 0;
}

static void read_cpu_times(struct vm_sample *s)
{
	uint64_t run_delay_ns;
	clockid_t clock;

	if (!clock_getcpuclockid(s->vm->pid, &clock))
		s->cpu_ns = clock_ns(clock);

	for (size_t i = 0; i < s->nr_vcpus; i++)
		read_schedstat(s->vcpu[i].tid, &s->vcpu[i].value[CPU_NS], &run_delay_ns);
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

/* Lockdown closes KVM's own counter, and leaves what BPF has seen */
static void add_exits(struct vm_sample *s, const char *name, const char *file,
		      enum vcpu_counter counter)
{
	char *text = read_text(s->vm->dir, file);

	if (text || exits_are_watched())
		add_counter(s, name, text ? strtoull(text, NULL, 10) : sum_of(s, counter));
	free(text);
}

static int read_stock_counters(struct vm_sample *s)
{
	if (exits_are_watched())
		add_counter(s, "spun_ns", sum_of(s, SPUN_NS));
	add_exits(s, "wfe_exits", "wfe_exit_stat", WFE_EXITS);
	add_exits(s, "wfi_exits", "wfi_exit_stat", WFI_EXITS);

	return 0;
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
		error = vm->is_stock ? read_stock_counters(&s) : read_counters(&s);
		add_counter(&s, "run_delay_ns", sum_of(&s, RUN_DELAY_NS));
		add_counter(&s, "cpu_ns", s.cpu_ns);
		add_counter(&s, "throttled_ns", sum_of(&s, THROTTLED_NS));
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

static const struct counter *find_counter(const struct vm_sample *vm, const char *name)
{
	for (size_t i = 0; i < vm->nr_counters; i++) {
		if (!strcmp(vm->counter[i].name, name))
			return &vm->counter[i];
	}

	return NULL;
}

bool sample_has(const struct vm_sample *vm, const char *name)
{
	return find_counter(vm, name);
}

uint64_t sample_counter(const struct vm_sample *vm, const char *name)
{
	const struct counter *counter = find_counter(vm, name);

	return counter ? counter->value : 0;
}
