// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "escape.h"
#include "util.h"

bool use_syslog;
const char *complaint_place;

void *must(void *allocated)
{
	if (allocated)
		return allocated;

	if (!use_syslog)
		fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	exit(EXIT_FAILURE);
}

static char *vformat(const char *fmt, va_list args)
{
	char *text;

	return must(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);

	return text;
}

int complain(const char *fmt, ...)
{
	char *raw, *text;
	va_list args;

	va_start(args, fmt);
	raw = vformat(fmt, args);
	va_end(args);

	if (complaint_place) {
		text = format("%s: %s", complaint_place, raw);
		free(raw);
		raw = text;
	}

	text = escape(raw, FOR_TERMINAL);
	if (use_syslog)
		syslog(LOG_DAEMON | LOG_WARNING, "%s", text);
	else
		fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
	free(text);
	free(raw);

	return EXIT_FAILURE;
}

void *grow(void *array, size_t *count, size_t size)
{
	/* The capacity is the next power of two */
	if (!(*count & (*count - 1)))
		array = must(reallocarray(array, *count ? 2 * *count : 1, size));
	memset((char *)array + (*count)++ * size, 0, size);

	return array;
}

char *read_at_most(int dir, const char *name, size_t limit, size_t *size)
{
	int error, fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
	size_t len = 0, room = 0;
	char *data = NULL;
	ssize_t n;

	if (fd < 0)
		return NULL;

	do {
		if (len == room) {
			room = room ? 2 * room : 4096;
			data = must(realloc(data, room + 1));
		}
		n = TEMP_FAILURE_RETRY(read(fd, data + len, room - len));
		len += n;
	} while (n > 0 && len <= limit);

	error = n < 0 ? errno : EFBIG;
	close(fd);
	if (n) {
		free(data);
		errno = error;
		return NULL;
	}

	data[len] = '\0';
	*size = len;

	return data;
}

char *read_file(int dir, const char *name, size_t *size)
{
	return read_at_most(dir, name, SIZE_MAX, size);
}

char *read_text(int dir, const char *name)
{
	size_t len;
	char *text = read_file(dir, name, &len);

	if (text && len && text[len - 1] == '\n')
		text[len - 1] = '\0';

	return text;
}

char *read_text_in(const char *dir, const char *name)
{
	char *path = format("%s/%s", dir, name), *text = read_text(AT_FDCWD, path);

	free(path);

	return text;
}

bool find_number(const char *text, const char *name, uint64_t *number)
{
	size_t len = strlen(name);

	for (const char *line = text; line && *line; line += strspn(line, "\n")) {
		if (!strncmp(line, name, len) && line[len] == ' ') {
			*number = strtoull(line + len, NULL, 10);
			return true;
		}
		line += strcspn(line, "\n");
	}

	return false;
}

uint64_t thread_stat(pid_t tid, int place)
{
	char *path = format("/proc/%d/task/%d/stat", tid, tid), *text = read_text(AT_FDCWD, path);
	/* The name is the second field, and can have spaces */
	char *field = text ? strrchr(text, ')') : NULL;
	uint64_t number;

	for (int i = 2; field && i < place; i++)
		field = strchr(field + 1, ' ');
	number = field ? strtoull(field, NULL, 10) : 0;
	free(text);
	free(path);

	return number;
}

char *thread_status(pid_t tid, const char *name)
{
	char *path = format("/proc/%d/status", tid), *text = read_text(AT_FDCWD, path);
	char *start = format("\n%s:\t", name), *value;
	const char *line = text ? strstr(text, start) : NULL;

	line = line ? line + strlen(start) : "";
	value = must(strndup(line, strcspn(line, "\n")));
	free(start);
	free(text);
	free(path);

	return value;
}

int write_text(int dir, const char *name, const char *text)
{
	int ret, fd = openat(dir, name, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return -errno;

	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);

	return ret;
}

bool replace_file(const char *path, mode_t mode, const char *data, size_t size)
{
	char *copy = must(strdup(path)), *dir = dirname(copy), *next = format("%s/.XXXXXX", dir);
	int error, fd;
	bool done;

	mkdir(dir, 0755);
	fd = mkostemp(next, O_CLOEXEC);
	/* A short write sets none */
	errno = fd < 0 ? errno : ENOSPC;
	done = fd >= 0 && !fchmod(fd, mode) && write(fd, data, size) == (ssize_t)size &&
	       !fsync(fd) && !rename(next, path);

	error = errno;
	if (fd >= 0 && !done)
		unlink(next);
	if (fd >= 0)
		close(fd);
	free(next);
	free(copy);
	errno = error;

	return done;
}

size_t stem_length(const char *name, const char *extension)
{
	const char *dot = strrchr(name, '.');

	return dot && !strcmp(dot, extension) ? dot - name : 0;
}
