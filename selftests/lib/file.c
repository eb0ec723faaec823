// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "test_util.h"

#include "file.h"

#define TEXT_SIZE	4096
#define RING_SIZE	16

static char *next_text(void)
{
	static __thread char ring[RING_SIZE][TEXT_SIZE];
	static __thread unsigned int next;

	return ring[next++ % RING_SIZE];
}

char *wfx_format(const char *fmt, ...)
{
	char *text = next_text();
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, TEXT_SIZE, fmt, args);
	va_end(args);
	return text;
}

static int open_in(const char *dir, const char *name, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	return open(path, flags | O_CLOEXEC);
}

/* The file's content without its last newline. */
char *wfx_read(const char *dir, const char *name)
{
	int fd = open_in(dir, name, O_RDONLY);
	char *text = next_text();
	ssize_t len;

	TEST_ASSERT(fd >= 0, "Cannot open %s/%s", dir, name);
	len = read(fd, text, TEXT_SIZE - 1);
	TEST_ASSERT(len >= 0, "Cannot read %s/%s", dir, name);
	close(fd);

	if (len && text[len - 1] == '\n')
		len--;
	text[len] = '\0';
	return text;
}

u64 wfx_read_number(const char *dir, const char *name)
{
	char *text = wfx_read(dir, name), *end;
	u64 number = strtoull(text, &end, 10);

	TEST_ASSERT(end != text && !*end, "%s/%s holds \"%s\", not a number", dir, name, text);
	return number;
}

bool wfx_exists(const char *dir, const char *name)
{
	int fd = open_in(dir, name, O_PATH);

	return fd >= 0 && !close(fd);
}

int wfx_try_write(const char *dir, const char *name, const char *text)
{
	int fd = open_in(dir, name, O_WRONLY);
	int err;

	TEST_ASSERT(fd >= 0, "Cannot open %s/%s for writing", dir, name);
	err = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return err;
}

void wfx_write(const char *dir, const char *name, const char *text)
{
	TEST_ASSERT(!wfx_try_write(dir, name, text), "%s/%s refuses \"%s\"", dir, name, text);
}
