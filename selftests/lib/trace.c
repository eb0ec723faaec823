// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "test_util.h"

#include "file.h"
#include "trace.h"

#define INSTANCE	"/sys/kernel/tracing/instances/kvm_wfx_selftest"

/* A vCPU can write events faster than the test reads them. */
#define EVENTS_PER_LOOK	256

static struct wfx_event *first, **last = &first;
static FILE *trace_pipe;

static void follow_own_threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	struct dirent *task;

	TEST_ASSERT(tasks, "Cannot list the threads");
	wfx_write(INSTANCE, "options/event-fork", "1");
	while ((task = readdir(tasks))) {
		if (task->d_name[0] != '.')
			wfx_write(INSTANCE, "set_event_pid", task->d_name);
	}
	closedir(tasks);
}

static void forget_events(void)
{
	while (first) {
		struct wfx_event *event = first;

		first = event->next;
		free(event);
	}
	last = &first;
}

void wfx_trace_start(const char *events)
{
	char *list = strdupa(events), *name;

	if (trace_pipe)
		fclose(trace_pipe);
	forget_events();
	wfx_trace_cleanup();

	TEST_ASSERT(!mkdir(INSTANCE, 0700), "Cannot create " INSTANCE);
	wfx_write(INSTANCE, "tracing_on", "0");
	wfx_write(INSTANCE, "options/overwrite", "0");
	follow_own_threads();
	while ((name = strsep(&list, " "))) {
		const char *system = strchr(name, '/') ? "" : "kvm/";

		wfx_write(INSTANCE, wfx_format("events/%s%s/enable", system, name), "1");
	}

	trace_pipe = fdopen(open(INSTANCE "/trace_pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC), "r");
	TEST_ASSERT(trace_pipe, "Cannot open the trace");
	wfx_write(INSTANCE, "tracing_on", "1");
}

void wfx_trace_add_stacks(void)
{
	wfx_write(INSTANCE, "options/sym-offset", "1");
	wfx_write(INSTANCE, "options/stacktrace", "1");
}

/* A line reads "<comm>-<tid> [<cpu>] <flags> <time>: <event>: <fields>", or " => <frame>". */
static bool take_event(void)
{
	char line[256], *text = line + 1;
	struct wfx_event *event;
	static pid_t tid;

	clearerr(trace_pipe);
	if (!fgets(line, sizeof(line), trace_pipe))
		return false;

	line[strcspn(line, "\n")] = '\0';
	if (strncmp(line, " => ", 4)) {
		text = strstr(line, ": ");
		TEST_ASSERT(text, "Unexpected line in the trace: %s", line);
		*text = '\0';
		text += 2;
		tid = atoi(strrchr(line, '-') + 1);
	}

	event = calloc(1, sizeof(*event) + strlen(text) + 1);
	TEST_ASSERT(event, "Out of memory");
	event->tid = tid;
	memcpy(event->text, text, strlen(text));
	*last = event;
	last = &event->next;
	return true;
}

static const struct wfx_event *take_events(void)
{
	for (int i = 0; i < EVENTS_PER_LOOK && take_event(); i++)
		;
	return first;
}

const struct wfx_event *wfx_trace_stop(void)
{
	wfx_write(INSTANCE, "tracing_on", "0");
	while (take_event())
		;
	return first;
}

bool wfx_event_is(const struct wfx_event *event, const char *pattern)
{
	return !fnmatch(pattern, event->text, 0);
}

u64 wfx_event_field(const struct wfx_event *event, const char *name)
{
	const char *field = strstr(event->text, wfx_format(" %s=", name));

	TEST_ASSERT(field, "No %s in \"%s\"", name, event->text);
	return strtoull(strchr(field, '=') + 1, NULL, 0);
}

const struct wfx_event *wfx_trace_find(const char *pattern)
{
	const struct wfx_event *event = take_events();

	while (event && !wfx_event_is(event, pattern))
		event = event->next;
	return event;
}

unsigned int wfx_trace_count(const char *pattern)
{
	unsigned int count = 0;

	for (const struct wfx_event *event = take_events(); event; event = event->next)
		count += wfx_event_is(event, pattern);
	return count;
}

void wfx_trace_cleanup(void)
{
	rmdir(INSTANCE);
}
