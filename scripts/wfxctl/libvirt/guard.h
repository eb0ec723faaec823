/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WFXCTL_GUARD_H
#define WFXCTL_GUARD_H

/*
 * Runs @work in a child, and returns its result. If it crashes or cannot start, that is 0.
 * If it hangs, this process ends with 0 after some seconds.
 */
int run_guarded(int (*work)(char **args), char **args);

#endif
