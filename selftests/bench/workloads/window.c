// SPDX-License-Identifier: GPL-2.0
/*
 * Thaws the guest's load, whose first process is PID, and freezes it again:
 *
 *   bench-window PID COUNT             once it has counted so far in all
 *   bench-window PID LEAD_MS RUN_MS    after both times. Prints its rate over the second and,
 *                                      if it has latencies, their 99th percentile and the longest
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>

#include "meter.h"
#include "util.h"

#define FREEZER		"/sys/fs/cgroup/load/cgroup.freeze"
/* The other guests' windows end a little later, and still need this one's load. */
#define LINGER_MS	5
#define WARM_UP_STEP_MS	2

struct reading {
	long ns, count, latencies[METER_BUCKETS];
};

static struct pollfd load = { .events = POLLIN };

static void let_run(long ms)
{
	if (check(poll(&load, 1, ms), "poll"))
		errx(1, "the load has ended");
}

static void take(struct reading *r)
{
	r->ns = now_ns();
	r->count = 0;
	for (int i = 0; i < METER_SLOTS; i++)
		r->count += meter->slots[i].count;
	for (int i = 0; i < METER_BUCKETS; i++)
		r->latencies[i] = meter->latencies[i];
}

/* A window without a reply has kept its requests waiting from end to end. */
static void print_latency(const char *name, int percent, const struct reading *first,
			  const struct reading *last)
{
	long ever = 0, replies = 0, slower = 0;
	int bucket = METER_BUCKETS;

	for (int i = 0; i < METER_BUCKETS; i++) {
		ever += last->latencies[i];
		replies += last->latencies[i] - first->latencies[i];
	}
	while (replies && slower * 100 <= replies * percent) {
		bucket--;
		slower += last->latencies[bucket] - first->latencies[bucket];
	}
	if (ever)
		printf(" %s_ns=%ld", name,
		       replies ? meter_bucket_end(bucket) : last->ns - first->ns);
}

int main(int argc, char **argv)
{
	static struct reading first, last;
	int freezer;

	if (argc != 3 && argc != 4)
		errx(2, "usage: PID COUNT | PID LEAD_MS RUN_MS");
	load.fd = check(pidfd_open(parse_count(argv[1]), 0), "the load");
	freezer = check(open(FREEZER, O_WRONLY), FREEZER);
	become_realtime();

	meter->thawed_ns = now_ns();
	check(write(freezer, "0", 1), FREEZER);
	if (argc == 3) {
		for (; last.count < parse_count(argv[2]); take(&last))
			let_run(WARM_UP_STEP_MS);
	} else {
		let_run(parse_count(argv[2]));
		take(&first);
		let_run(parse_count(argv[3]));
		take(&last);
		let_run(LINGER_MS);
	}
	check(write(freezer, "1", 1), FREEZER);

	if (argc == 4) {
		printf("rate_per_s=%.1f",
		       (double)(last.count - first.count) * NSEC_PER_SEC / (last.ns - first.ns));
		print_latency("p99", 1, &first, &last);
		print_latency("longest", 0, &first, &last);
		putchar('\n');
	}
	return 0;
}
