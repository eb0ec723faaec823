// SPDX-License-Identifier: GPL-2.0
/*
 * vm-agent COMMAND...
 *
 * Process 1 of a host or a guest, once /init has mounted the file systems: runs
 * COMMAND on pipes, relays them and its exit status to vm-run, and powers off.
 *
 * If /job/seed exists the machine is to be repeatable: the file seeds the
 * random pool, and until COMMAND ends nothing is taken from outside, where time
 * passes at another rate.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/random.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>

#include "link.h"

#define SEED_SIZE	32

static struct link_frame frame;
static int link_fd;

/*
 * The driver adds its ports from a work queue, and sends no event. A port's node
 * appears a moment before it can be opened.
 */
static int open_port(const char *pattern)
{
	for (int tries = 0; tries < 20000; tries++) {
		glob_t found;

		if (!glob(pattern, 0, NULL, &found)) {
			int fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);

			if (fd < 0 && errno != ENXIO)
				err(STATUS_BROKEN, "%s", found.gl_pathv[0]);
			globfree(&found);
			if (fd >= 0)
				return fd;
		}
		usleep(500);
	}
	errx(STATUS_BROKEN, "%s did not appear", pattern);
}

static void send_frame(enum link_type type, size_t size)
{
	frame.head.type = type;
	frame.head.size = size;
	if (!write_all(link_fd, &frame, sizeof(frame.head) + size))
		err(STATUS_BROKEN, "writing to the link");
}

static void await_answer(void)
{
	char answer;

	if (read(link_fd, &answer, 1) != 1)
		errx(STATUS_BROKEN, "no answer on the link");
}

static bool load_seed(void)
{
	int seed = open("/job/seed", O_RDONLY | O_CLOEXEC);
	struct rand_pool_info *info;
	int pool;

	if (seed < 0)
		return false;
	info = calloc(1, sizeof(*info) + SEED_SIZE);
	pool = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
	if (!info || read(seed, info->buf, SEED_SIZE) < 0)
		err(STATUS_BROKEN, "/job/seed");
	info->buf_size = SEED_SIZE;
	info->entropy_count = SEED_SIZE * 8;
	if (ioctl(pool, RNDADDENTROPY, info))
		err(STATUS_BROKEN, "seeding the random pool");
	free(info);
	close(pool);
	close(seed);
	return true;
}

static void make_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC))
		err(STATUS_BROKEN, "pipe");
}

static pid_t must_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(STATUS_BROKEN, "fork");
	return pid;
}

/* A port can be opened only once, so /dev/stdin has to be a pipe. */
static int open_input(bool repeatable)
{
	int ends[2];

	make_pipe(ends);
	if (!repeatable && !must_fork()) {
		close(ends[0]);
		copy_stream(open_port("/dev/vport*p" STDIN_PORT), ends[1]);
		_exit(0);
	}
	close(ends[1]);
	return ends[0];
}

static pid_t start(char **command, int input, int output, int errors)
{
	pid_t pid = must_fork();
	sigset_t none;

	if (pid) {
		close(input);
		return pid;
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(input, STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	execvp(command[0], command);
	err(errno == ENOENT ? 127 : 126, "%s", command[0]);
}

static bool relay(int fd, enum link_type type)
{
	ssize_t size = read(fd, frame.data, sizeof(frame.data));

	if (size > 0)
		send_frame(type, size);
	return size > 0;
}

/* Reaps orphans too.  Returns the status of @command, or -1 while it runs. */
static int reap(int signals, pid_t command)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(signals, &info, sizeof(info)) < 0)
		err(STATUS_BROKEN, "signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == command)
			return shell_status(status);
	}
	return -1;
}

static int run(char **command, int input)
{
	int output[2], errors[2], signals, status = -1;
	sigset_t child;
	pid_t pid;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	signals = signalfd(-1, &child, SFD_CLOEXEC);
	make_pipe(output);
	make_pipe(errors);
	fcntl(output[0], F_SETFL, O_NONBLOCK);
	fcntl(errors[0], F_SETFL, O_NONBLOCK);

	pid = start(command, input, output[1], errors[1]);
	while (status < 0) {
		struct pollfd fds[] = {
			{ .fd = output[0], .events = POLLIN },
			{ .fd = errors[0], .events = POLLIN },
			{ .fd = signals, .events = POLLIN },
		};

		poll(fds, 3, -1);
		if (fds[0].revents)
			relay(output[0], LINK_STDOUT);
		if (fds[1].revents)
			relay(errors[0], LINK_STDERR);
		if (fds[2].revents)
			status = reap(signals, pid);
	}

	/* What the command left running must not keep the pipes filled. */
	kill(-1, SIGKILL);
	while (relay(output[0], LINK_STDOUT) || relay(errors[0], LINK_STDERR))
		;
	return status;
}

int main(int argc, char **argv)
{
	bool repeatable;

	if (argc < 2 || getpid() != 1)
		errx(2, "usage, as process 1: vm-agent COMMAND...");

	repeatable = load_seed();
	link_fd = open_port("/dev/vport*p" LINK_PORT);
	if (!repeatable) {
		send_frame(LINK_START, 0);
		await_answer();
	}

	frame.data[0] = run(argv + 1, open_input(repeatable));
	send_frame(LINK_EXIT, 1);
	await_answer();
	reboot(RB_POWER_OFF);
	err(STATUS_BROKEN, "powering off");
}
