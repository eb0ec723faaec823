// SPDX-License-Identifier: GPL-2.0
/* trace: printing what was recorded */
#include <stdlib.h>
#include <string.h>
#include <bpf/bpf.h>

#include "report.h"

#define DEFAULT_LINES	10
#define BAR		"########################################"

struct row {
	struct key key;
	struct tally tally;
};

static void print_duration(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; ns >= 1000 && unit < ARRAY_SIZE(units) - 1; unit++)
		ns /= 1000;
	printf("%6.1f %-2s", ns, units[unit]);
}

static void print_histogram(const char *title, const __u64 *slots)
{
	int first = NR_SLOTS, last = -1;
	__u64 sum = 0, most = 0;

	for (int i = 0; i < NR_SLOTS; i++) {
		if (!slots[i])
			continue;
		first = first < i ? first : i;
		last = i;
		sum += slots[i];
		most = slots[i] > most ? slots[i] : most;
	}

	printf("\n%s: %llu\n", title, sum);
	for (int i = first; i <= last; i++) {
		int bar = (slots[i] * (sizeof(BAR) - 1) + most - 1) / most;

		fputs("  from ", stdout);
		print_duration(i ? 1ULL << i : 0);
		printf(" %10llu%s%.*s\n", slots[i], bar ? " " : "", bar, BAR);
	}
}

static int descending(__u64 a, __u64 b)
{
	return (a < b) - (a > b);
}

static int by_count(const void *a, const void *b)
{
	return descending(((const struct row *)a)->tally.count,
			  ((const struct row *)b)->tally.count);
}

static int by_weight(const void *a, const void *b)
{
	return descending(((const struct row *)a)->tally.weight,
			  ((const struct row *)b)->tally.weight);
}

/* A VM that both came and went during the trace has only its pid */
static void print_vm(const struct report *report, const struct vm_key *key)
{
	const struct vm *vm;

	for (size_t i = 0; i < ARRAY_SIZE(report->vms); i++) {
		for_each_vm(vm, report->vms[i]) {
			if ((__u32)vm->pid == key->pid &&
			    !strcmp(vm->debugfs_name, key->debugfs_name)) {
				printf("  %-10s", vm->id);
				return;
			}
		}
	}

	printf("  %-10u", key->pid);
}

static void print_pair(const struct report *report, const struct row *row)
{
	int from = row->key.what >> 32, to = (__u32)row->key.what;

	if (to < 0)
		printf(" %4d %6s", from, "nobody");
	else
		printf(" %4d %6d", from, to);
	printf(" %10llu %10llu\n", row->tally.count, row->tally.count - row->tally.weight);
}

static void print_place(const struct report *report, const struct row *row)
{
	uint64_t linked = row->key.what - report->opts->kaslr;
	const struct symbol *symbol = symbols_find(report->symbols, linked);

	putchar(' ');
	print_duration(row->tally.weight);
	printf(" %10llu %016llx", row->tally.count, row->key.what);
	if (symbol) {
		putchar(' ');
		print_escaped(symbol->name, FOR_TERMINAL);
		printf("+0x%llx", (__u64)(linked - symbol->address));
	}
	putchar('\n');
}

static void print_map(const struct report *report, int map,
		      int (*compare)(const void *a, const void *b),
		      void (*print)(const struct report *report, const struct row *row))
{
	size_t count = 0, lines = report->opts->lines ? report->opts->lines : DEFAULT_LINES;
	struct row *rows = NULL, row;

	while (!bpf_map_get_next_key(map, count ? &rows[count - 1].key : NULL, &row.key) &&
	       !bpf_map_lookup_elem(map, &row.key, &row.tally)) {
		rows = grow(rows, &count, sizeof(row));
		rows[count - 1] = row;
	}

	if (count)
		qsort(rows, count, sizeof(row), compare);
	for (size_t i = 0; i < count && i < lines; i++) {
		print_vm(report, &rows[i].key.vm);
		print(report, &rows[i]);
	}
	if (count > lines)
		printf("  and %zu more; see --lines\n", count - lines);
	free(rows);
}

static void print_loss(const struct totals *totals)
{
	static const char *const names[NR_EVENTS] = { "WFE exits", "parks", "yields" };

	printf("\nAgainst the kernel's counters:\n  %-10s %10s %10s %10s\n", "", "TRACED", "COUNTED",
	       "LOST");
	for (int i = 0; i < NR_EVENTS; i++)
		printf("  %-10s %10llu %10llu %10llu\n", names[i], totals->seen[i],
		       totals->counted[i], totals->counted[i] - totals->seen[i]);

	if (totals->dropped)
		printf("  %llu events were lost to the tables, which were full; trace one VM\n",
		       totals->dropped);
}

void print_report(const struct report *report)
{
	const struct totals *totals = report->totals;

	print_histogram("Waits, from the exit to the guest's return", totals->slots[HIST_WAIT]);
	print_histogram("Parks, without the run-queue delay after them", totals->slots[HIST_PARK]);
	print_histogram("Yield-to-run, from a yield until its target has a CPU",
			totals->slots[HIST_YIELD]);

	printf("\nWho yields to whom:\n  %-10s %4s %6s %10s %10s\n", "VM", "FROM", "TO", "YIELDS",
	       "FAILED");
	print_map(report, report->pairs, by_count, print_pair);

	printf("\nWhere guests wait:\n  %-10s %9s %10s %s\n", "VM", "TIME", "WAITS", "PC");
	print_map(report, report->places, by_weight, print_place);

	print_loss(totals);
}
