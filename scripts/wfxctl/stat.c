// SPDX-License-Identifier: GPL-2.0
/* stat: the counters, as totals or by interval */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/clock.h"
#include "wfxctl.h"

/* Counters that @earlier lacks, with the VM, have grown from 0 */
static uint64_t grown(const struct vm_sample *earlier, const struct counter *counter)
{
	return growth(earlier ? sample_counter(earlier, counter->name) : 0, counter->value);
}

static void print_json_counters(const char *key, const struct vm_sample *s,
				const struct vm_sample *earlier)
{
	printf(", \"%s\": {", key);
	for (size_t i = 0; i < s->nr_counters; i++)
		printf("%s\"%s\": %" PRIu64, i ? ", " : "", s->counter[i].name,
		       grown(earlier, &s->counter[i]));
	putchar('}');
}

static void print_json(const struct sample *sample, const struct sample *earlier)
{
	putchar('[');
	for (size_t i = 0; i < sample->count; i++) {
		const struct vm_sample *s = &sample->of[i];

		fputs(i ? ", " : "", stdout);
		print_json_identity(s->vm);
		print_json_counters("stats", s, NULL);
		if (earlier) {
			printf(", \"interval_ns\": %" PRIu64, sample->at_ns - earlier->at_ns);
			print_json_counters("growth", s, sample_find(earlier, s));
		}
		putchar('}');
	}
	puts("]");
}

static void print_totals(const struct sample *sample)
{
	for (size_t i = 0; i < sample->count; i++) {
		const struct vm_sample *s = &sample->of[i];

		printf("%s%s ", i ? "\n" : "", s->vm->id);
		print_vm_name(s->vm);
		putchar('\n');
		for (size_t j = 0; j < s->nr_counters; j++)
			printf("  %-20s %16" PRIu64 "\n", s->counter[j].name, s->counter[j].value);
	}
}

static const struct column {
	const char *heading;
	uint64_t unit;
	const char *sum_of[6];
} columns[] = {
	{ "WFE", 1, { "wfe_exits" } },
	{ "WFI", 1, { "wfi_exits" } },
	{ "FALLBACK", 1, { "wait_fallback" } },
	{ "BOOSTS", 1,
	  { "boost_word", "boost_ipi", "boost_pending", "boost_heuristic", "handback" } },
	{ "FAILED", 1, { "yield_fail" } },
	{ "PARKS", 1, { "park_woken", "park_timeout" } },
	{ "TIMEOUTS", 1, { "park_timeout" } },
	{ "DEFERRED", 1, { "defer_granted" } },
	{ "PARK_MS", NSEC_PER_MSEC, { "parked_ns" } },
	{ "DELAY_MS", NSEC_PER_MSEC, { "run_delay_ns" } },
	{ "SPIN_MS", NSEC_PER_MSEC, { "spun_ns" } },
	{ "CPU_MS", NSEC_PER_MSEC, { "cpu_ns" } },
	{ "THROT_MS", NSEC_PER_MSEC, { "throttled_ns" } },
};

static uint64_t column_of(const struct vm_sample *s, const struct column *column)
{
	uint64_t sum = 0;

	for (const char *const *name = column->sum_of; s && *name; name++)
		sum += sample_counter(s, *name);

	return sum / column->unit;
}

static void print_growth(const struct sample *sample, const struct sample *earlier, bool heading)
{
	const struct column *c, *end = columns + ARRAY_SIZE(columns);

	if (heading) {
		printf("%-10s", "VM");
		for (c = columns; c < end; c++)
			printf(" %8s", c->heading);
		puts(" NAME");
	}

	for (size_t i = 0; i < sample->count; i++) {
		const struct vm_sample *s = &sample->of[i], *old = sample_find(earlier, s);

		printf("%-10s", s->vm->id);
		for (c = columns; c < end; c++) {
			if (sample_has(s, *c->sum_of))
				printf(" %8" PRIu64, growth(column_of(old, c), column_of(s, c)));
			else
				printf(" %8s", "-");
		}
		putchar(' ');
		print_vm_name(s->vm);
		putchar('\n');
	}
}

static int follow(struct sample *sample, uint64_t interval_ns, uint64_t count, bool json)
{
	struct sample earlier = {};
	int status = 0;

	catch_stop(false);
	for (uint64_t n = 0; n < count && sleep_until(sample->at_ns + interval_ns); n++) {
		status = sample_next(sample, &earlier, true);
		if (status)
			break;

		if (json)
			print_json(sample, &earlier);
		else
			print_growth(sample, &earlier, !n || sample->count > 1);
		if (fflush(stdout))
			break;
	}
	sample_free(&earlier);

	return status;
}

int cmd_stat(const struct options *opts)
{
	uint64_t interval_ns = 0, count;
	struct sample sample;
	int status = 0;

	if (!parse_pace(opts, &interval_ns, &count))
		return EXIT_USAGE;
	if (opts->prometheus && (opts->json || interval_ns)) {
		complain("--prometheus writes one sample; it takes no interval and no --json");
		return EXIT_USAGE;
	}

	if (opts->output && !opts->prometheus) {
		complain("--output needs --prometheus");
		return EXIT_USAGE;
	}
	if (opts->prometheus)
		return export_metrics(opts->vm, opts->output);

	allow_stock(interval_ns);
	if (sample_take(&sample, opts->vm, true))
		return EXIT_FAILURE;

	if (interval_ns)
		status = follow(&sample, interval_ns, count, opts->json);
	else if (opts->json)
		print_json(&sample, NULL);
	else
		print_totals(&sample);
	sample_free(&sample);

	return status;
}
