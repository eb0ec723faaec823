// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel remembers the affinity that was last asked for, and gives a thread those of its
 * CPUs that are in the thread's cpuset, or else the whole cpuset. Only the result can be read.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../lib/cgroup.h"
#include "../lib/util.h"
#include "affinity.h"

/* A line for each thread that has a home or is to have one: tid born given home next */
#define RECORD		PLACE_DIR "/homes"
#define LOCK		PLACE_DIR "/homes.lock"
/* In proc_pid_stat(5) */
#define START_TIME	22

cpu_set_t cpuset_of(pid_t tid)
{
	char *dir = cgroup_of(tid);
	cpu_set_t cpus;
	bool found = false;

	for (bool more = dir; more && !found; more = cgroup_up(dir))
		found = read_cpus(dir, "cpuset.cpus.effective", &cpus);
	/* The root's lacks the CPUs of its partitions */
	if (!found && !read_cpus(CGROUP_ROOT, "cpuset.cpus.effective", &cpus))
		read_cpus(CPU_DIR, "online", &cpus);
	free(dir);

	return cpus;
}

/* Unlike sched_getaffinity(), this has the CPUs that are off line or on their way there */
static cpu_set_t mask_of(pid_t tid)
{
	char *list = thread_status(tid, "Cpus_allowed_list");
	cpu_set_t mask = parse_cpus(list);

	free(list);

	return mask;
}

static bool explains(const cpu_set_t *home, const cpu_set_t *cpuset, const cpu_set_t *seen)
{
	cpu_set_t left;

	CPU_AND(&left, home, cpuset);

	if (CPU_COUNT(&left))
		return CPU_EQUAL(&left, seen) || CPU_EQUAL(home, seen);

	/* A thread that sleeps keeps a home that has gone off line */
	return CPU_COUNT(home) && (is_within(cpuset, seen) || CPU_EQUAL(home, seen));
}

bool affinity_check(struct affinity *a, const cpu_set_t *cpuset)
{
	cpu_set_t seen, fresh;

	if (sched_getaffinity(a->tid, sizeof(seen), &seen))
		return false;
	if (explains(&a->home, cpuset, &seen))
		return true;

	if (CPU_COUNT(&a->home) || !CPU_EQUAL(&seen, cpuset))
		seen = mask_of(a->tid);
	if (!CPU_COUNT(&seen))
		return false;

	/* The caller's cpuset may be out of date, and a mistake here would be for good */
	if (CPU_COUNT(&a->home) || CPU_COUNT(&a->next)) {
		fresh = cpuset_of(a->tid);
		cpuset = &fresh;
		if (explains(&a->home, cpuset, &seen))
			return true;
		if (explains(&a->next, cpuset, &seen)) {
			a->home = a->next;
			return true;
		}
	}

	/* A thread that has its whole cpuset is to grow with that */
	CPU_ZERO(&a->home);
	CPU_ZERO(&a->next);
	a->given = seen;
	if (is_within(cpuset, &seen))
		memset(&a->given, 0xff, sizeof(a->given));

	return true;
}

static int by_tid(const void *left, const void *right)
{
	return ((const struct affinity *)left)->tid - ((const struct affinity *)right)->tid;
}

void affinities_sort(struct affinities *all)
{
	if (all->count)
		qsort(all->of, all->count, sizeof(*all->of), by_tid);
}

struct affinity *affinity_find(const struct affinities *all, pid_t tid)
{
	struct affinity key = { .tid = tid };

	return all->count ? bsearch(&key, all->of, all->count, sizeof(key), by_tid) : NULL;
}

void affinities_load(struct affinities *all)
{
	char *text = read_text(AT_FDCWD, RECORD), *rest = text, *line;

	*all = (struct affinities){};
	while ((line = strsep(&rest, "\n"))) {
		struct affinity a = { .tid = atoi(strsep(&line, " ")) };

		a.born = strtoull(strsep(&line, " ") ?: "", NULL, 10);
		a.given = parse_cpus(strsep(&line, " ") ?: "");
		a.home = parse_cpus(strsep(&line, " ") ?: "");
		a.next = parse_cpus(line ?: "");
		if (!CPU_COUNT(&a.given) || !a.born || a.born != thread_stat(a.tid, START_TIME))
			continue;

		all->of = grow(all->of, &all->count, sizeof(a));
		all->of[all->count - 1] = a;
	}
	free(text);
	affinities_sort(all);
}

static int save(struct affinities *all)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	bool saved;

	for (struct affinity *a = all->of; a < all->of + all->count; a++) {
		const cpu_set_t *sets[] = { &a->given, &a->home, &a->next };

		if (!CPU_COUNT(&a->home) && !CPU_COUNT(&a->next))
			continue;

		a->born = a->born ?: thread_stat(a->tid, START_TIME);
		fprintf(out, "%d %" PRIu64, a->tid, a->born);
		for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
			char *list = format_cpus(sets[i]);

			fprintf(out, " %s", list);
			free(list);
		}
		fputc('\n', out);
	}

	must(fclose(out) ? NULL : text);
	saved = size ? replace_file(RECORD, 0644, text, size) : !unlink(RECORD) || errno == ENOENT;
	free(text);

	return saved ? 0 : complain(RECORD ": %s", strerror(errno));
}

/* The kernel refuses an affinity that has none of the cpuset's CPUs. The record then stays. */
static int move(struct affinity *a)
{
	cpu_set_t next = a->next, cpuset = cpuset_of(a->tid);

	a->next = a->home;
	if (!affinity_check(a, &cpuset) ||
	    (a->born && a->born != thread_stat(a->tid, START_TIME))) {
		CPU_ZERO(&a->home);
		CPU_ZERO(&a->next);
		return 0;
	}

	if (CPU_EQUAL(&next, &a->home) || !is_within(&next, &a->given))
		return 0;

	if (!sched_setaffinity(a->tid, sizeof(next), CPU_COUNT(&next) ? &next : &a->given)) {
		a->home = next;
		a->next = next;
		return 0;
	}

	return errno == ESRCH || errno == EINVAL ? 0 :
	       complain("cannot set the affinity of thread %d: %s", a->tid, strerror(errno));
}

int affinities_apply(struct affinities *all)
{
	struct affinity *a = all->of, *end = a + all->count;
	int status = 0;

	while (a < end && CPU_EQUAL(&a->home, &a->next))
		a++;
	if (a == end)
		return 0;
	if (save(all))
		return EXIT_FAILURE;

	for (; a < end; a++)
		status |= CPU_EQUAL(&a->home, &a->next) ? 0 : move(a);

	/* Or an owner who then gave a thread its former home would lose that */
	return save(all) ?: status;
}

int affinities_undo(void)
{
	struct affinities all;
	int status = 0;

	affinities_load(&all);
	for (struct affinity *a = all.of; a < all.of + all.count; a++) {
		cpu_set_t cpuset = cpuset_of(a->tid);

		affinity_check(a, &cpuset);
		CPU_ZERO(&a->next);
		status |= move(a);
		if (!status && CPU_COUNT(&a->home))
			complain("warning: the cpuset of thread %d has left its affinity; run 'wfxctl place --undo' once it is back",
				 a->tid);
	}
	status |= save(&all);
	free(all.of);

	return status;
}

/* The descriptor stays open, and the lock ends with the process */
int affinities_claim(void)
{
	int fd;

	mkdir(PLACE_DIR, 0755);
	fd = open(LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	return fd < 0 || lockf(fd, F_TLOCK, 0) ? errno : 0;
}

bool affinities_are_claimed(void)
{
	int fd = open(LOCK, O_RDWR | O_CLOEXEC);
	bool claimed = fd >= 0 && lockf(fd, F_TEST, 0);

	if (fd >= 0)
		close(fd);

	return claimed;
}
