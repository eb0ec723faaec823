/* SPDX-License-Identifier: GPL-2.0 */
/* Commands that run until they are told to stop */
#ifndef WFXCTL_CLOCK_H
#define WFXCTL_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* 0 for the clock of a process that has gone */
uint64_t clock_ns(clockid_t clock);
uint64_t now_ns(void);

/* From here on SIGINT, SIGTERM and SIGHUP only end sleep_until(). With @keys, so does 'q'. */
void catch_stop(bool keys);

/* Returns false if it is time to stop */
bool sleep_until(uint64_t ns);

#endif
