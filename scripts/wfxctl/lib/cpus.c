// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "cgroup.h"
#include "cpus.h"
#include "util.h"

/* Columns of /proc/stat */
enum { IDLE = 3, IOWAIT, GUEST = 8, NR_TIMES = 10 };

bool is_within(const cpu_set_t *inner, const cpu_set_t *outer)
{
	cpu_set_t both;

	CPU_AND(&both, inner, outer);

	return CPU_EQUAL(&both, inner);
}

char *format_cpus(const cpu_set_t *cpus)
{
	const char *separator = "";
	int left = CPU_COUNT(cpus);
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (int cpu = 0; left; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;

		if (!cpu || !CPU_ISSET(cpu - 1, cpus))
			fprintf(out, "%s%d", separator, cpu);
		else if (!CPU_ISSET(cpu + 1, cpus))
			fprintf(out, "-%d", cpu);
		separator = ",";
		left--;
	}

	return must(fclose(out) ? NULL : text);
}

cpu_set_t parse_cpus(const char *text)
{
	cpu_set_t cpus = {};

	for (char *end; isdigit((unsigned char)*text); text = end + (*end == ',')) {
		unsigned long cpu = strtoul(text, &end, 10), last = cpu;

		if (*end == '-')
			last = strtoul(end + 1, &end, 10);
		for (; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, &cpus);
	}

	return cpus;
}

bool read_cpus(const char *dir, const char *file, cpu_set_t *cpus)
{
	char *text = read_text_in(dir, file);
	bool found = text;

	*cpus = parse_cpus(text ?: "");
	free(text);

	return found;
}

cpu_set_t balanced_cpus(void)
{
	cpu_set_t isolated, partitions, online;

	read_cpus(CPU_DIR, "online", &online);
	read_cpus(CPU_DIR, "isolated", &isolated);
	read_cpus(CGROUP_ROOT, "cpuset.cpus.isolated", &partitions);
	CPU_OR(&isolated, &isolated, &partitions);
	CPU_AND(&isolated, &isolated, &online);
	CPU_XOR(&online, &online, &isolated);

	return online;
}

void read_cpu_times(struct cpu_times *times)
{
	char *text = read_text(AT_FDCWD, "/proc/stat"), *rest = text, *line;

	*times = (struct cpu_times){};
	while ((line = strsep(&rest, "\n"))) {
		unsigned long cpu;

		if (strncmp(line, "cpu", strlen("cpu")) || !isdigit(line[strlen("cpu")]))
			continue;

		cpu = strtoul(line + strlen("cpu"), &line, 10);
		for (int i = 0; i < NR_TIMES && cpu < CPU_SETSIZE; i++) {
			uint64_t ticks = strtoull(line, &line, 10);

			times->idle[cpu] += i == IDLE || i == IOWAIT ? ticks : 0;
			*(i < GUEST ? times->total + cpu : times->guest + cpu) += ticks;
		}
		CPU_SET(cpu, &times->online);
	}
	free(text);
}
