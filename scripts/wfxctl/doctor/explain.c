// SPDX-License-Identifier: GPL-2.0
/* doctor VM: what the policy is doing for a VM, or what keeps it from helping */
#include <inttypes.h>
#include <stdlib.h>

#include "../lib/clock.h"
#include "doctor.h"

static bool tell_deeds(const struct span *span)
{
	static const struct deed {
		const char *text, *sum_of[3];
	} deeds[] = {
		{ "Waits that ended within a short spin", { "spin_success" } },
		{ "Spells with WFE untrapped, as waits were short", { "auto_quick_waits" } },
		{ "Waits found in loops that do not trap", { "sample_wait" } },
		{ "CPUs found for a vCPU whose wait was over", { "boost_word" } },
		{ "CPUs found for the target of an IPI", { "boost_ipi" } },
		{ "CPUs handed back after an IPI", { "handback" } },
		{ "CPUs found for a likely lock holder, or a vCPU with work",
		  { "boost_heuristic", "boost_pending" } },
		{ "Sleeps in place of spins", { "park_woken", "park_timeout" } },
		{ "Turns ended to shorten a queue on a lock", { "step_aside" } },
		{ "Preemptions put off until a critical section had ended", { "defer_granted" } },
		{ "Turns ended early for a light neighbour", { "gave_way" } },
	};
	bool any = false;

	for (const struct deed *deed = deeds; deed < deeds + ARRAY_SIZE(deeds); deed++) {
		uint64_t sum = 0;

		for (const char *const *name = deed->sum_of; *name; name++)
			sum += span_count(span, *name);
		if (sum)
			printf("  %s: %" PRIu64 ".\n", deed->text, sum);
		any |= sum;
	}

	return any;
}

static void hindrance(bool holds, const char *text)
{
	if (holds)
		printf("  This holds it back: %s.\n", text);
}

static void tell_hindrances(const struct span *span)
{
	const struct policy *policy = &span->to->vm->policy;

	hindrance(policy_has(policy, WFX_WFE_TRAP, "notrap"), "wfe_trap=notrap hides its waits");
	hindrance(policy_has(policy, WFX_YIELD, "stock"), "yield=stock leaves waits to mainline");
	hindrance(policy_has(policy, WFX_YIELD, "none"), "yield=none helps no sibling");
	hindrance(policy_has(policy, WFX_YIELD, "pending") || policy_has(policy, WFX_YIELD, "ipi"),
		  "only yield=waiter reads what a vCPU waits for");
	hindrance(policy_has(policy, WFX_PARK_NS, "0"), "park_ns=0 lets no waiter sleep");
	hindrance(policy_has(policy, WFX_SAMPLE_NS, "0"), "sample_ns=0 leaves spins without WFE");
	hindrance(span_count(span, "wait_fallback") > span_count(span, "wait_recognised"),
		  "most of its waits cannot be read");
	hindrance(span_count(span, "defer_refused") > span_count(span, "defer_granted"),
		  "its critical sections outlast defer_ns");
	hindrance(span_cpus(span, "throttled_ns") >= FEW_CPUS,
		  "cpu.max throttles it, and no policy can run a throttled vCPU");
}

static void tell(const struct span *span)
{
	double used = span_cpus(span, "cpu_ns"), spun = span_cpus(span, "spun_ns");
	double lacked = span_cpus(span, "run_delay_ns") + span_cpus(span, "parked_ns");
	bool acted;

	if (spun)
		printf("  Of its CPU time, %.0f%% went to spinning.\n",
		       spun < used ? 100 * spun / used : 100);

	acted = tell_deeds(span);
	if (lacked < FEW_CPUS && span_cpus(span, "throttled_ns") < FEW_CPUS) {
		puts("  Its vCPUs seldom lack a CPU, so there is little for a policy to gain.");
		return;
	}

	if (!acted && spun < FEW_CPUS)
		puts("  Its vCPUs seldom wait for each other: only more CPUs would help.");
	tell_hindrances(span);
}

int explain(const char *which, uint64_t ns)
{
	struct sample sample, earlier = {};
	int status;

	if (sample_take(&sample, which, true))
		return EXIT_FAILURE;

	sleep_until(sample.at_ns + ns);
	status = sample_next(&sample, &earlier, true);
	for (size_t i = 0; !status && i < sample.count; i++) {
		struct span span;

		if (span_begin(&span, &earlier, &sample, i))
			tell(&span);
	}
	sample_free(&earlier);
	sample_free(&sample);

	return status;
}
