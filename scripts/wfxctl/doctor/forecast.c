// SPDX-License-Identifier: GPL-2.0
/* doctor, without the module: how much it would help each VM, and how much homes would */
#include <stdlib.h>
#include <sys/param.h>

#include "../lib/exits.h"
#include "../place/census.h"
#include "doctor.h"

/* The speeds, over today's, from which help is called much and a little */
#define MUCH		1.5
#define A_LITTLE	1.1

/* What a trapped WFE and its yield cost, where ticks cannot tell */
#define WFE_NS		4000
/* With so many exits in a second of CPU time, a VM's vCPUs depend on each other */
#define MANY_EXITS	200

static const char *grade(double speed)
{
	return speed >= MUCH ? "much" : speed >= A_LITTLE ? "a little" : "not at all";
}

static void judge_policy(const struct span *span)
{
	double used = span_cpus(span, "cpu_ns");
	double lacked = span_cpus(span, "run_delay_ns") + span_cpus(span, "throttled_ns");
	double spun = MAX(span_cpus(span, "spun_ns"), span_cpus(span, "wfe_exits") * WFE_NS);
	double wasted = used ? MIN(spun / used, 1) : 0;

	fputs("  kvm-wfx would help ", stdout);
	if (lacked < FEW_CPUS || lacked < (A_LITTLE - 1) * used)
		puts("not at all: its vCPUs seldom lack a CPU.");
	else if (span->to->nr_vcpus < 2)
		puts("not at all: it has no two vCPUs that could wait for each other.");
	else if (1 - wasted <= 1 / A_LITTLE)
		printf("%s: it spins for %.0f%% of its CPU time, while its vCPUs lack a CPU.\n",
		       grade(1 / (1 - wasted)), 100 * wasted);
	else if (span_cpus(span, "wfe_exits") * NSEC_PER_SEC >= MANY_EXITS * used)
		puts("a little: its vCPUs often wait for each other in WFE.");
	else if (span_cpus(span, "wfi_exits") * NSEC_PER_SEC >= MANY_EXITS * used)
		puts("a little: its vCPUs often halt, and have to queue when they are woken.");
	else if (exits_are_watched())
		puts("not at all: its vCPUs compute.");
	else
		puts("not at all, unless it spins without WFE: seeing that takes BPF and BTF.");
}

static void judge_homes(struct standing s)
{
	fputs("  Homes would help ", stdout);
	if (s.share - s.got >= FEW_CPUS && s.share >= A_LITTLE * s.got)
		printf("%s: it has work for its share of %.2f CPUs, but gets %.2f.\n",
		       grade(s.share / s.got), s.share, s.got);
	else if (s.got - s.share >= FEW_CPUS && s.got >= A_LITTLE * s.share)
		printf("not at all: it would give up the %.2f CPUs that it takes beyond its share.\n",
		       s.got - s.share);
	else
		puts("not at all: it gets its share.");
}

int forecast(const char *which, uint64_t ns)
{
	struct sample sample, earlier = {};
	static struct census census;
	int status;

	exits_watch();
	if (sample_take(&sample, which, true))
		return EXIT_FAILURE;
	if (!sample.count)
		puts("No VM is running.");

	status = sample.count && (census_look(&census, ns) || sample_next(&sample, &earlier, true));
	for (size_t i = 0; !status && i < sample.count; i++) {
		struct span span;

		if (!span_begin(&span, &earlier, &sample, i))
			continue;

		judge_policy(&span);
		judge_homes(census_standing(&census, span.to->vm));
	}
	census_free(&census);
	sample_free(&earlier);
	sample_free(&sample);

	return status;
}
