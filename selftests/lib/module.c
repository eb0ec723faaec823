// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>

#include "test_util.h"

#include "file.h"
#include "module.h"

const struct wfx_knob wfx_knobs[WFX_NR_KNOBS + 1] = {
	{ "wfe_trap",		"stock",	"trap" },
	{ "wfi_trap",		"stock",	"notrap" },
	{ "yield",		"stock",	"ipi" },
	{ "spin_ns",		"0",		"12345" },
	{ "park_ns",		"0",		"234567" },
	{ "defer_ns",		"0",		"34567" },
	{ "pv",			"none",		"defer idle" },
	{ "halt_poll_ns",	"stock",	"45678" },
	{ "locked",		"0",		"1" },
};

static char *saved_params[WFX_NR_KNOBS];

bool wfx_module_loaded(void)
{
	return !access(WFX_PARAMS, F_OK);
}

void wfx_module_load(void)
{
	if (!wfx_module_loaded())
		TEST_ASSERT(!system("modprobe kvm_wfx"), "Cannot load kvm_wfx");
}

void wfx_module_unload(void)
{
	TEST_ASSERT(!syscall(__NR_delete_module, "kvm_wfx", O_NONBLOCK), "Cannot unload kvm_wfx");
}

void wfx_params_save(void)
{
	for (int i = 0; i < WFX_NR_KNOBS; i++)
		saved_params[i] = strdup(wfx_read(WFX_PARAMS, wfx_knobs[i].name));
}

void wfx_params_restore(void)
{
	for (int i = 0; i < WFX_NR_KNOBS; i++)
		wfx_write(WFX_PARAMS, wfx_knobs[i].name, saved_params[i]);
}

const char *wfx_boot_policy(const char *knob)
{
	const char *cmdline = wfx_read("/proc", "cmdline");

	if (strstr(cmdline, wfx_format("arm.%s_policy=trap", knob)))
		return "trap";
	if (strstr(cmdline, wfx_format("arm.%s_policy=notrap", knob)))
		return "notrap";
	return NULL;
}
