// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "clock.h"
#include "util.h"

static struct pollfd stop[] = { { -1, POLLIN, 0 }, { -1, POLLIN, 0 } };
static struct termios terminal;

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);

	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void restore_terminal(void)
{
	tcsetattr(STDIN_FILENO, TCSANOW, &terminal);
}

void catch_stop(bool keys)
{
	struct termios raw;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	stop[0].fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (stop[0].fd >= 0)
		sigprocmask(SIG_BLOCK, &signals, NULL);

	if (!keys || tcgetattr(STDIN_FILENO, &terminal))
		return;

	raw = terminal;
	raw.c_lflag &= ~(ICANON | ECHO);
	atexit(restore_terminal);
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	stop[1].fd = STDIN_FILENO;
}

bool sleep_until(uint64_t ns)
{
	do {
		uint64_t now = now_ns(), left = ns > now ? ns - now : 0;
		struct timespec timeout = { left / NSEC_PER_SEC, left % NSEC_PER_SEC };
		char key;

		if (ppoll(stop, ARRAY_SIZE(stop), &timeout, NULL) <= 0)
			continue;
		if (stop[0].revents || read(STDIN_FILENO, &key, 1) != 1 || key == 'q')
			return false;
	} while (now_ns() < ns);

	return true;
}
