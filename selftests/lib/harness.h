/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every test program includes. Each case runs in a process of its own,
 * with the module loaded. However the case ends, its parent puts the module's
 * parameters back and removes its trace instance, control groups and swap.
 */
#ifndef WFX_HARNESS_H
#define WFX_HARNESS_H

#include "kselftest_harness.h"

#include "await.h"
#include "cgroup.h"
#include "file.h"
#include "irq.h"
#include "module.h"
#include "pv.h"
#include "skip.h"
#include "speed.h"
#include "swap.h"
#include "trace.h"
#include "vm.h"

#define WFX_CASE_TIMEOUT_S	150

static inline void wfx_case_setup(struct __test_metadata *_metadata)
{
	wfx_skip_reason = _metadata->results->reason;
	wfx_allow_numa_balancing(false);
	if (!wfx_cpus_init())
		SKIP(return, "needs two CPUs");
}

static inline void wfx_case_teardown(void)
{
	wfx_trace_cleanup();
	wfx_cgroup_cleanup();
	wfx_swap_cleanup();
	wfx_module_load();
	wfx_params_restore();
}

/* Takes the suite's name, and comes before its FIXTURE_VARIANT() if it has one. */
#define WFX_SUITE(...)				\
	FIXTURE(__VA_ARGS__) {};		\
	FIXTURE_SETUP(__VA_ARGS__)		\
	{					\
		wfx_case_setup(_metadata);	\
	}					\
	FIXTURE_TEARDOWN_PARENT(__VA_ARGS__)	\
	{					\
		wfx_case_teardown();		\
	}					\
	struct __test_metadata

#define WFX_TEST(suite, name)	TEST_F_TIMEOUT(suite, name, WFX_CASE_TIMEOUT_S)

static bool wfx_loaded_at_start;

static void wfx_leave_as_found(int status, void *main_pid)
{
	if (getpid() == (long)main_pid && !wfx_loaded_at_start)
		wfx_module_unload();
}

int main(int argc, char **argv)
{
	wfx_loaded_at_start = wfx_module_loaded();
	wfx_module_require();
	wfx_params_save();
	wfx_case_teardown();
	on_exit(wfx_leave_as_found, (void *)(long)getpid());
	return test_harness_run(argc, argv);
}

#endif
