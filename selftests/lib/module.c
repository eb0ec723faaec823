// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>

#include "kvm_util.h"
#include "test_util.h"

#include "file.h"
#include "module.h"
#include "skip.h"
#include "stats.h"

const struct wfx_knob wfx_knobs[WFX_NR_KNOBS + 1] = {
	{ "wfe_trap",		"stock",	"trap" },
	{ "wfi_trap",		"stock",	"notrap" },
	{ "yield",		"stock",	"ipi" },
	{ "spin_ns",		"0",		"12345" },
	{ "park_ns",		"0",		"234567" },
	{ "defer_ns",		"0",		"34567" },
	{ "pv",			"none",		"defer idle" },
	{ "sample_ns",		"0",		"56789" },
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
	if (wfx_module_loaded())
		return;

	syscall(__NR_delete_module, WFX_WRONG_POLICY, O_NONBLOCK);
	TEST_ASSERT(!system("modprobe kvm_wfx"), "Cannot load kvm_wfx");
}

void wfx_module_unload(void)
{
	TEST_ASSERT(!syscall(__NR_delete_module, "kvm_wfx", O_NONBLOCK), "Cannot unload kvm_wfx");
}

static void require(bool condition, const char *otherwise)
{
	if (condition)
		return;

	ksft_print_header();
	if (getenv("WFX_NO_SKIP"))
		ksft_exit_fail_msg("%s\n", otherwise);
	ksft_exit_skip("%s\n", otherwise);
}

/* Runs before the constructor of KVM's library, which opens /dev/kvm and may exit. */
static void __attribute__((constructor(101))) require_kvm(void)
{
	require(!geteuid(), "these tests must run as root");
	require(!access(KVM_DEV_PATH, F_OK), "KVM is not available: there is no " KVM_DEV_PATH);
}

/* The series gives every vCPU its statistics, with or without the module. */
static bool kernel_has_series(void)
{
	struct kvm_vm *vm = vm_create_barebones();
	struct wfx_stats stats;
	bool found;

	wfx_stats_open(&stats, __vm_vcpu_add(vm, 0)->fd);
	found = wfx_stats_find(&stats, "wfx_parked_ns");
	wfx_stats_close(&stats);
	kvm_vm_free(vm);
	return found;
}

void wfx_module_require(void)
{
	if (wfx_module_loaded())
		return;

	require(kernel_has_series(),
		"this kernel lacks the kvm-wfx series, or has CONFIG_KVM_ARM_WFX_POLICY off");
	require(!system("modprobe -D kvm_wfx 2>/dev/null | grep -q '^insmod .*kvm_wfx'"),
		"the module is not installed: modprobe does not find kvm_wfx");
	wfx_module_load();
}

void wfx_need_part(const char *part)
{
	if (!strstr(wfx_read("/sys/module/kvm_wfx/host", "parts"), part))
		wfx_skip(wfx_format("the kernel lacks the part '%s'", part));
}

void wfx_need_deferral(void)
{
	wfx_need_part("deferral");
	if (strcmp(wfx_read("/sys/module/kvm_wfx/host", "preemption"), "lazy"))
		wfx_skip("needs lazy preemption");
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

bool wfx_in_protected_mode(void)
{
	return !strcmp(wfx_read("/sys/module/kvm_wfx/host", "kvm_mode"), "protected");
}

void wfx_need_unprotected(const char *what)
{
	if (wfx_in_protected_mode())
		wfx_skip(wfx_format("in protected mode, the host cannot %s", what));
}

bool wfx_load_wrong_policy(const char *parameters)
{
	if (system("modprobe -D " WFX_WRONG_POLICY " 2>/dev/null | grep -q ^insmod"))
		wfx_skip(WFX_WRONG_POLICY ", which is built with KUnit, is not installed");

	wfx_module_unload();
	return !system(wfx_format("modprobe " WFX_WRONG_POLICY " %s 2>/dev/null", parameters));
}
