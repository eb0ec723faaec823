// SPDX-License-Identifier: GPL-2.0
/* doctor: a VM between two samples */
#include "doctor.h"

uint64_t span_count(const struct span *span, const char *name)
{
	return growth(sample_counter(span->from, name), sample_counter(span->to, name));
}

double span_cpus(const struct span *span, const char *name)
{
	return span_count(span, name) / span->ns;
}

bool span_begin(struct span *span, const struct sample *earlier, const struct sample *sample,
		size_t index)
{
	const struct vm_sample *to = &sample->of[index];

	*span = (struct span){ sample_find(earlier, to), to, sample->at_ns - earlier->at_ns };
	if (!span->from)
		return false;

	printf("VM %s (", to->vm->id);
	print_vm_name(to->vm);
	printf("), over %.1f s:\n", span->ns / NSEC_PER_SEC);
	printf("  It used %.2f CPUs, and its vCPUs went without another %.2f.\n",
	       span_cpus(span, "cpu_ns"),
	       span_cpus(span, "run_delay_ns") + span_cpus(span, "parked_ns"));

	return true;
}
