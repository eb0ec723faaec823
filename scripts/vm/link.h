/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The link between vm-run, outside a machine, and vm-agent, inside it.
 *
 * The agent sends frames over one virtio serial port, so that output arrives
 * in order and before the exit status.  vm-run answers LINK_START and
 * LINK_EXIT with one byte.  A second port carries standard input.
 */
#ifndef VM_LINK_H
#define VM_LINK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

/* The link comes last: once it is connected, so is the other port. */
#define STDIN_PORT	"1"
#define LINK_PORT	"2"

#define LINK_MAX_DATA	16384

/* The exit status when the machine failed, rather than the command. */
#define STATUS_BROKEN	125

enum link_type {
	LINK_START,
	LINK_STDOUT = STDOUT_FILENO,
	LINK_STDERR = STDERR_FILENO,
	LINK_EXIT,	/* the data is the status, one byte */
};

struct link_frame {
	struct {
		uint16_t type;
		uint16_t size;
	} head;
	unsigned char data[LINK_MAX_DATA];
};

static inline bool write_all(int fd, const void *buf, size_t size)
{
	while (size) {
		ssize_t done = write(fd, buf, size);

		if (done < 0)
			return false;
		buf += done;
		size -= done;
	}
	return true;
}

static inline void copy_stream(int from, int to)
{
	char buf[LINK_MAX_DATA];
	ssize_t size;

	do {
		size = read(from, buf, sizeof(buf));
	} while (size > 0 && write_all(to, buf, size));
}

/* A wait status, as a shell reports it. */
static inline int shell_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

#endif /* VM_LINK_H */
