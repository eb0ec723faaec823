// SPDX-License-Identifier: GPL-2.0
/* top: VMs and vCPUs, ranked by the CPU time that they waste in waits */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/exits.h"
#include "place/census.h"
#include "wfxctl.h"

/* Time on a run queue plus time parked. It follows the vCPUs' own counters. */
#define LOST_NS		NR_VCPU_COUNTERS

#define CLEAR_SCREEN	"\033[H\033[J"
#define OTHER_LINES	6

static const struct column {
	const char *key;
	const char *heading;
	int counter;
	double scale;
} columns[] = {
	{ "spin", "SPIN%", SPUN_NS, 100.0 / NSEC_PER_SEC },
	{ "cpu", "CPU%", CPU_NS, 100.0 / NSEC_PER_SEC },
	{ "lost", "LOST%", LOST_NS, 100.0 / NSEC_PER_SEC },
	{ "delay", "DELAY%", RUN_DELAY_NS, 100.0 / NSEC_PER_SEC },
	{ "parked", "PARKED%", PARKED_NS, 100.0 / NSEC_PER_SEC },
	{ "throttled", "THROT%", THROTTLED_NS, 100.0 / NSEC_PER_SEC },
	{ "wfe", "WFE/s", WFE_EXITS, 1 },
	{ "wfi", "WFI/s", WFI_EXITS, 1 },
	{ "parks", "PARKS/s", PARKS, 1 },
	{ "failed", "FAILED/s", YIELD_FAIL, 1 },
};

struct row {
	const struct vm *vm;
	/* A VM's number of vCPUs, or a vCPU's index or, without the module, its thread */
	size_t number;
	double per_second[NR_VCPU_COUNTERS + 1];
};

struct table {
	struct row *row;
	size_t count;
};

static struct row *add_row(struct table *table, const struct vm *vm, size_t number)
{
	table->row = grow(table->row, &table->count, sizeof(*table->row));
	table->row[table->count - 1] = (struct row){ .vm = vm, .number = number };

	return &table->row[table->count - 1];
}

/* Without the module or BPF, KVM counts exits for a whole VM, and nobody sees it spin */
static void mark_unknown(double *rate, const struct vm_sample *s, const struct vm_sample *earlier,
			 double seconds)
{
	static const char *const names[] = { [WFE_EXITS] = "wfe_exits", [WFI_EXITS] = "wfi_exits" };

	rate[SPUN_NS] = NAN;
	for (int c = WFE_EXITS; c <= WFI_EXITS; c++) {
		uint64_t now = sample_counter(s, names[c]);

		rate[c] = !earlier || !sample_has(s, names[c]) ? NAN :
			  growth(sample_counter(earlier, names[c]), now) / seconds;
	}
}

static void add_vm(struct table *vms, struct table *vcpus, const struct vm_sample *s,
		   const struct vm_sample *earlier, double seconds)
{
	bool is_stock = s->vm->is_stock, is_blind = is_stock && !exits_are_watched();
	struct row *total = add_row(vms, s->vm, is_stock ? s->vm->vcpus : s->nr_vcpus);

	for (size_t i = 0; i < s->nr_vcpus; i++) {
		size_t number = is_stock ? (size_t)s->vcpu[i].tid : i;
		double *rate = add_row(vcpus, s->vm, number)->per_second;
		/* A VM that the module has just found may have a long past */
		bool is_new = !earlier || i >= earlier->nr_vcpus ||
			      (is_stock && earlier->vcpu[i].tid != s->vcpu[i].tid);

		for (int c = 0; !is_new && c < NR_VCPU_COUNTERS; c++)
			rate[c] = growth(earlier->vcpu[i].value[c], s->vcpu[i].value[c]) / seconds;
		rate[LOST_NS] = rate[RUN_DELAY_NS] + rate[PARKED_NS];

		for (int c = 0; c <= LOST_NS; c++)
			total->per_second[c] += rate[c];
		if (is_blind)
			mark_unknown(rate, s, NULL, seconds);
	}

	if (is_blind)
		mark_unknown(total->per_second, s, earlier, seconds);
	if (earlier)
		total->per_second[CPU_NS] = growth(earlier->cpu_ns, s->cpu_ns) / seconds;
}

static int compare_rows(const void *left, const void *right, void *counter)
{
	const struct row *a = left, *b = right;
	double x = a->per_second[*(int *)counter], y = b->per_second[*(int *)counter];

	if (x == y || isunordered(x, y)) {
		x = a->per_second[LOST_NS];
		y = b->per_second[LOST_NS];
	}
	if (x != y)
		return x < y ? 1 : -1;

	return a->vm != b->vm ? a->vm - b->vm : (int)a->number - (int)b->number;
}

static void print_standing(const struct census *census, const struct vm *vm)
{
	struct standing s = census_standing(census, vm);
	char *home = format_cpus(&s.home);

	printf(" %7.1f %-7s", 100 * s.share, *home ? home : "-");
	free(home);
}

/* Only a table of VMs has a @census */
static void print_table(struct table *table, const struct census *census, int counter, size_t lines)
{
	const struct column *c, *end = columns + ARRAY_SIZE(columns);

	if (table->count)
		qsort_r(table->row, table->count, sizeof(*table->row), compare_rows, &counter);

	printf("\n%-10s %5s", "VM", census ? "VCPUS" : module_is_loaded() ? "VCPU" : "TID");
	for (c = columns; c < end; c++)
		printf(" %*s", c->scale < 1 ? 7 : 8, c->heading);
	puts(census ? "  SHARE% HOME    NAME" : " NAME");

	for (size_t i = 0; i < table->count && i < lines; i++) {
		const struct row *row = &table->row[i];

		printf("%-10s %5zu", row->vm->id, row->number);
		for (c = columns; c < end; c++) {
			double value = row->per_second[c->counter] * c->scale;

			if (isnan(value))
				printf(" %*s", c->scale < 1 ? 7 : 8, "-");
			else
				printf(c->scale < 1 ? " %7.1f" : " %8.0f", value);
		}
		if (census)
			print_standing(census, row->vm);
		putchar(' ');
		print_vm_name(row->vm);
		putchar('\n');
	}
	free(table->row);
}

static void show(const struct sample *sample, const struct sample *earlier,
		 const struct census *census, const struct column *order, size_t lines)
{
	double seconds = (double)(sample->at_ns - earlier->at_ns) / NSEC_PER_SEC;
	size_t vm_lines = lines ? lines : SIZE_MAX, vcpu_lines = vm_lines;
	struct table vms = {}, vcpus = {};
	struct winsize screen;

	for (size_t i = 0; i < sample->count; i++)
		add_vm(&vms, &vcpus, &sample->of[i], sample_find(earlier, &sample->of[i]), seconds);

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen)) {
		fputs(CLEAR_SCREEN, stdout);
		if (!lines && screen.ws_row > OTHER_LINES + 1) {
			size_t room = screen.ws_row - OTHER_LINES;

			vm_lines = vms.count < room / 2 ? vms.count : room / 2;
			vcpu_lines = room - vm_lines;
		}
	}

	printf("%zu VMs and %zu vCPUs over %.1f s, by %s; 100%% is one CPU\n", vms.count,
	       vcpus.count, seconds, order->heading);
	print_table(&vms, census, order->counter, vm_lines);
	print_table(&vcpus, NULL, order->counter, vcpu_lines);
}

static const struct column *find_column(const char *key)
{
	for (const struct column *c = columns; c < columns + ARRAY_SIZE(columns); c++) {
		if (!key || !strcasecmp(key, c->key))
			return c;
	}

	complain("--sort takes spin, cpu, lost, delay, parked, throttled, wfe, wfi, parks or failed; not '%s'",
		 key);

	return NULL;
}

int cmd_top(const struct options *opts)
{
	const struct column *order = find_column(opts->sort);
	uint64_t interval_ns = NSEC_PER_SEC, count;
	struct sample sample, earlier = {};
	static struct census census;
	bool is_stock;
	int status = 0;

	if (!order || !parse_pace(opts, &interval_ns, &count))
		return EXIT_USAGE;

	is_stock = allow_stock(true);
	if (sample_take(&sample, opts->vm, is_stock) || census_take(&census))
		return EXIT_FAILURE;

	catch_stop(isatty(STDOUT_FILENO));
	for (uint64_t n = 0; n < count && sleep_until(sample.at_ns + interval_ns); n++) {
		census_measure(&census);
		status = sample_next(&sample, &earlier, is_stock) ?: census_take(&census);
		if (status)
			break;

		if (n)
			putchar('\n');
		assign_shares(&census.host);
		show(&sample, &earlier, &census, order, opts->lines);
		if (fflush(stdout))
			break;
	}
	census_free(&census);
	sample_free(&earlier);
	sample_free(&sample);

	return status;
}
