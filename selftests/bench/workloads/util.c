// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "util.h"

struct worker {
	pthread_t thread;
	void (*fn)(int index);
	int index;
	long start, end;
};

static atomic_int absent;
static char last_words[64];

/* Passes on the result of a system call, and exits if it failed. */
long check(long ret, const char *what)
{
	if (ret < 0)
		err(1, "%s", what);
	return ret;
}

long parse_count(const char *arg)
{
	char *end;
	long n = strtol(arg, &end, 10);

	if (*end || n < 1 || n > INT_MAX)
		errx(2, "'%s' is not a number from 1 to %d", arg, INT_MAX);
	return n;
}

long clock_ns(clockid_t clock)
{
	struct timespec ts;

	check(clock_gettime(clock, &ts), "clock_gettime");
	return ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
}

long now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void sleep_ns(long ns)
{
	struct timespec ts = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };

	check(nanosleep(&ts, NULL), "nanosleep");
}

void spin_ns(clockid_t clock, long ns)
{
	long end = clock_ns(clock) + ns;

	while (clock_ns(clock) < end)
		;
}

void make_realtime(pid_t thread)
{
	struct sched_param param = { .sched_priority = 1 };

	check(sched_setscheduler(thread, SCHED_FIFO, &param), "SCHED_FIFO");
}

/* Threads that the caller creates afterwards inherit this. */
void become_realtime(void)
{
	make_realtime(0);
}

static cpu_set_t allowed_cpus(void)
{
	cpu_set_t set;

	check(sched_getaffinity(getpid(), sizeof(set), &set), "sched_getaffinity");
	return set;
}

int nr_cpus(void)
{
	cpu_set_t set = allowed_cpus();

	return CPU_COUNT(&set);
}

static void give_up(int)
{
	_exit(write(STDOUT_FILENO, last_words, strlen(last_words)) < 0);
}

/* With BENCH_PATIENCE_MS set, the program ends that long after its last call of this. */
void start_patience(void)
{
	const char *text = getenv("BENCH_PATIENCE_MS");
	struct itimerval timer = {};
	long ms;

	if (!text)
		return;

	ms = parse_count(text);
	timer.it_value = (struct timeval){ ms / 1000, ms % 1000 * 1000 };
	snprintf(last_words, sizeof(last_words), "time_ns=%ld unfinished=1\n", ms * NSEC_PER_MSEC);
	signal(SIGALRM, give_up);
	check(setitimer(ITIMER_REAL, &timer, NULL), "setitimer");
}

static void *work(void *arg)
{
	struct worker *w = arg;

	if (!--absent)
		start_patience();
	/* Yielding lets the creator, which shares a CPU with one worker, go on. */
	while (absent)
		sched_yield();
	w->start = now_ns();
	w->fn(w->index);
	w->end = now_ns();
	return NULL;
}

static void start_on(int cpu, struct worker *w)
{
	pthread_attr_t attr;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, sizeof(set), &set);
	errno = pthread_create(&w->thread, &attr, work, w);
	if (errno)
		err(1, "starting a thread on CPU %d", cpu);
	pthread_attr_destroy(&attr);
}

/*
 * Runs @fn in one pinned thread for each allowed CPU, once all of them exist.
 * Returns the time from the first one's start to the last one's end.
 */
long on_each_cpu(void (*fn)(int index))
{
	static struct worker workers[CPU_SETSIZE];
	long start = LONG_MAX, end = 0;
	cpu_set_t set = allowed_cpus();
	int n = 0;

	absent = CPU_COUNT(&set);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &set))
			continue;
		workers[n] = (struct worker){ .fn = fn, .index = n };
		start_on(cpu, &workers[n++]);
	}
	for (struct worker *w = workers; w < workers + n; w++) {
		pthread_join(w->thread, NULL);
		start = w->start < start ? w->start : start;
		end = w->end > end ? w->end : end;
	}
	alarm(0);
	return end - start;
}
