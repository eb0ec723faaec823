// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>

#include "test_util.h"

#include "file.h"
#include "log.h"

#define TAINT_BAD_PAGE	BIT(5)
#define TAINT_DIE	BIT(7)
#define TAINT_WARN	BIT(9)
#define LEVEL_ERROR	3

int wfx_log_open(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	TEST_ASSERT(log >= 0 && !lseek(log, 0, SEEK_END), "Cannot read /dev/kmsg");
	return log;
}

unsigned int wfx_log_count(int log)
{
	unsigned int count = 0;
	char line[8192];
	ssize_t len;

	while ((len = read(log, line, sizeof(line) - 1)) > 0 || errno == EPIPE) {
		line[len > 0 ? len : 0] = '\0';

		/* A real host also logs its firewall. A line begins with its level. */
		if (atoi(line) > LEVEL_ERROR && !strcasestr(line, "kvm") &&
		    !strstr(line, "WARNING"))
			continue;
		if (count++ < 10)
			printf("# logged: %s", line);
	}
	return count;
}

unsigned long wfx_log_taints(void)
{
	return wfx_read_number("/proc/sys/kernel", "tainted") &
	       (TAINT_BAD_PAGE | TAINT_DIE | TAINT_WARN);
}
