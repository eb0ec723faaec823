// SPDX-License-Identifier: GPL-2.0
/*
 * Fails each allocation in turn, of a VM's creation and of the module's loading.
 * leak_test, run afterwards, finds memory that either has left behind.
 */
#include <glob.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "../lib/harness.h"
#include "../lib/log.h"

#define DEBUGFS		"/sys/kernel/debug"
#define TIMEOUT_S	3000
#define ERRORS_ONLY	"4"

static const char *const injectors[] = { DEBUGFS "/failslab", DEBUGFS "/fail_page_alloc" };

WFX_SUITE(fault);

static int open_fail_nth(void)
{
	if (!wfx_exists(injectors[0], "verbose") || !wfx_exists(injectors[1], "verbose"))
		wfx_skip("needs the options in debug/config");

	/* With a probability of 0, these matter to nobody else. */
	for (int i = 0; i < ARRAY_SIZE(injectors); i++) {
		wfx_write(injectors[i], "ignore-gfp-wait", "N");
		wfx_write(injectors[i], "verbose", "0");
	}
	wfx_write(injectors[1], "min-order", "0");
	return open("/proc/thread-self/fail-nth", O_RDWR);
}

static void arm(int fail_nth, unsigned int n)
{
	const char *text = wfx_format("%u", n);

	TEST_ASSERT(pwrite(fail_nth, text, strlen(text), 0) > 0, "Cannot write fail-nth");
}

/* Returns whether the call got as far as the allocation that was to fail. */
static bool disarm(int fail_nth)
{
	char left[16] = {};

	TEST_ASSERT(pread(fail_nth, left, sizeof(left) - 1, 0) > 0, "Cannot read fail-nth");
	arm(fail_nth, 0);
	return !atoi(left);
}

static size_t count_files(const char *pattern)
{
	glob_t files = {};
	size_t count = glob(pattern, 0, NULL, &files) ? 0 : files.gl_pathc;

	globfree(&files);
	return count;
}

static size_t own_files(void)
{
	return count_files(wfx_format(WFX_CLASS "/%d-*/*", getpid())) +
	       count_files(wfx_format(WFX_CLASS "/%d-*/stats/*", getpid()));
}

static void expect_no_trace(struct __test_metadata *_metadata)
{
	ASSERT_EQ(0, count_files(wfx_format(WFX_CLASS "/%d-*", getpid())));
	ASSERT_EQ(0, count_files(wfx_format("/sys/devices/virtual/kvm_wfx/%d-*", getpid())));
}

TEST_F_TIMEOUT(fault, vm_creation, TIMEOUT_S)
{
	int fail_nth = open_fail_nth(), kvm = open_kvm_dev_path_or_exit();
	int vm = ioctl(kvm, KVM_CREATE_VM, 0);
	unsigned long taints = wfx_log_taints();
	unsigned int n = 0, failures = 0;
	size_t complete = own_files();

	close(vm);
	do {
		expect_no_trace(_metadata);
		arm(fail_nth, ++n);
		vm = ioctl(kvm, KVM_CREATE_VM, 0);
		if (!disarm(fail_nth))
			break;

		/* A VM that is made all the same is whole, and has the first name. */
		failures += vm < 0;
		if (vm >= 0) {
			ASSERT_EQ(complete, own_files());
			ASSERT_TRUE(wfx_exists(WFX_CLASS, wfx_format("%d-0", getpid())));
			close(vm);
		}
	} while (true);

	TH_LOG("%u allocations, of which %u failed the call", n - 1, failures);
	EXPECT_GE(vm, 0);
	/* Each file takes one, so these have reached the module. */
	EXPECT_GT(failures, complete);
	EXPECT_EQ(taints, wfx_log_taints());
}

static int open_module(void)
{
	struct utsname uts;
	glob_t files = {};

	uname(&uts);
	glob(wfx_format("/lib/modules/%s/kvm_wfx.ko", uts.release), 0, NULL, &files);
	glob(wfx_format("/lib/modules/%s/*/kvm_wfx.ko", uts.release), GLOB_APPEND, NULL, &files);
	if (!files.gl_pathc)
		wfx_skip("needs an uncompressed kvm_wfx.ko in /lib/modules");
	return open(files.gl_pathv[0], O_RDONLY);
}

/*
 * The loader's own vmalloc() dumps its stack when it fails, which looks like a warning.
 * Real ones taint the kernel, and sanitizers and lockdep still reach the console.
 */
static bool load_failing(int module, int fail_nth, unsigned int n, bool *reached)
{
	int level = atoi(wfx_read("/proc/sys/kernel", "printk"));
	bool loaded;

	wfx_write("/proc/sys/kernel", "printk", ERRORS_ONLY);
	arm(fail_nth, n);
	loaded = !syscall(__NR_finit_module, module, "", 0);
	*reached = disarm(fail_nth);
	wfx_write("/proc/sys/kernel", "printk", wfx_format("%d", level));
	return loaded;
}

/* With two VMs, so that a failure at the second has the first to undo. */
TEST_F_TIMEOUT(fault, module_load, TIMEOUT_S)
{
	int fail_nth = open_fail_nth(), module = open_module();
	struct wfx_vm *running = wfx_vm_new(1), *empty = wfx_vm_new(0);
	unsigned long taints = wfx_log_taints();
	unsigned int n = 0, failures = 0;
	size_t complete = own_files();
	bool loaded, reached;

	running->vcpu[0].guest->period_us = 10000;
	wfx_vm_start(running, WFX_GUEST_CPU, wfx_run_idle, WFX_MASKED);
	wfx_module_unload();
	do {
		loaded = load_failing(module, fail_nth, ++n, &reached);
		failures += !loaded;
		if (loaded) {
			ASSERT_EQ(complete, own_files());
			wfx_module_unload();
		}

		expect_no_trace(_metadata);
		ASSERT_FALSE(wfx_exists("/sys/class", "kvm_wfx"));
		ASSERT_FALSE(wfx_exists("/sys/module", "kvm_wfx"));
		ASSERT_EQ(0, vm_check_cap(empty->kvm, KVM_CAP_ARM_WFX_POLICY));
	} while (reached);

	TH_LOG("%u allocations, of which %u failed the call", n - 1, failures);
	EXPECT_TRUE(loaded);
	EXPECT_GT(failures, complete);
	wfx_vm_await_loops(running, 1);
	EXPECT_EQ(taints, wfx_log_taints());
}
