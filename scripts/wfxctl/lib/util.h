/* SPDX-License-Identifier: GPL-2.0 */
/* Messages, memory and small files */
#ifndef WFXCTL_UTIL_H
#define WFXCTL_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define __printf(f, a)	__attribute__((__format__(__printf__, f, a)))

#define NSEC_PER_USEC	UINT64_C(1000)
#define NSEC_PER_MSEC	UINT64_C(1000000)
#define NSEC_PER_SEC	UINT64_C(1000000000)

#define EXIT_USAGE	2

/* With this set, messages go to the system log instead of standard error */
extern bool use_syslog;

/* Unless this is NULL, messages begin with it. It names a file and a line. */
extern const char *complaint_place;

/* Control characters in the message are escaped. Returns EXIT_FAILURE. */
int __printf(1, 2) complain(const char *fmt, ...);

/* These exit when memory runs out. grow() appends a zeroed element, and returns the array. */
void *must(void *allocated);
char *__printf(1, 2) format(const char *fmt, ...);
void *grow(void *array, size_t *count, size_t size);

/* The whole file, with a NUL behind it; or NULL, and errno */
char *read_file(int dir, const char *name, size_t *size);

/* The same without the last newline */
char *read_text(int dir, const char *name);

/* The same, by the path of its directory */
char *read_text_in(const char *dir, const char *name);

/* As read_file(), but gives up with EFBIG once it has seen more than @limit bytes */
char *read_at_most(int dir, const char *name, size_t limit, size_t *size);

/* In one step, and with its directory if that is missing. Returns false, with errno. */
bool replace_file(const char *path, mode_t mode, const char *data, size_t size);

/* The number behind @name at the start of a line of @text; or false */
bool find_number(const char *text, const char *name, uint64_t *number);

/* A number in /proc/<tid>/stat, by its place in proc_pid_stat(5); 0 if the thread has gone */
uint64_t thread_stat(pid_t tid, int place);

/* What the line @name of /proc/<tid>/status says, for the caller to free; "" if it has gone */
char *thread_status(pid_t tid, const char *name);

/* Returns 0 or a negative errno */
int write_text(int dir, const char *name, const char *text);

/* The length of a file's name without @extension, such as ".xml"; or 0 if it has another */
size_t stem_length(const char *name, const char *extension);

#endif
