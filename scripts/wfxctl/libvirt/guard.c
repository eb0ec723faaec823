// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../lib/util.h"
#include "guard.h"

#define TIMEOUT_S	10

static void give_up(int number)
{
	_exit(0);
}

int run_guarded(int (*work)(char **args), char **args)
{
	pid_t child = fork();
	int status;

	if (!child) {
		alarm(TIMEOUT_S);
		exit(work(args));
	}

	/* The child may be where no signal ends it, and the system log can hang too */
	signal(SIGALRM, give_up);
	alarm(TIMEOUT_S + 2);

	if (child < 0 || waitpid(child, &status, 0) < 0)
		complain("%s %s: %s", args[0], args[1], strerror(errno));
	else if (WIFSIGNALED(status))
		complain("%s %s: %s", args[0], args[1], strsignal(WTERMSIG(status)));
	else
		return WEXITSTATUS(status);

	return 0;
}
