// SPDX-License-Identifier: GPL-2.0
/* A user who may make VMs can change their own, through the capability, and no more. */
#include <glob.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../lib/harness.h"

#define NOBODY	65534

WFX_SUITE(unprivileged);

/* Returns how many files there were. */
static size_t expect_denied(struct __test_metadata *_metadata, const char *pattern, int flags)
{
	glob_t files = {};

	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *file = files.gl_pathv[i];

		EXPECT_EQ(-1, open(file, flags)) {
			TH_LOG("%s can be opened", file);
		}
		EXPECT_EQ(-1, chmod(file, 0666));
	}
	return files.gl_pathc;
}

static void be_nobody(struct __test_metadata *_metadata, struct wfx_vm *other)
{
	int dev = open_kvm_dev_path_or_exit();
	struct kvm_vm kvm = {};
	struct wfx_vm own = { .kvm = &kvm };

	ASSERT_EQ(0, setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY));
	kvm.fd = ioctl(dev, KVM_CREATE_VM, 0);
	ASSERT_GE(kvm.fd, 0);
	wfx_vm_find_dir(&own);
	EXPECT_EQ(NOBODY, wfx_read_number(own.dir, "uid"));

	EXPECT_EQ(0, wfx_enable_cap(&own, KVM_WFX_SET_YIELD, KVM_WFX_YIELD_NONE));
	EXPECT_STREQ("none", wfx_get(&own, "yield"));

	/* Not even with the other VM's descriptor, which it has inherited. */
	EXPECT_EQ(EIO, wfx_enable_cap(other, KVM_WFX_SET_YIELD, KVM_WFX_YIELD_NONE));

	/* What costs the host more than the administrator allows, or binds the VMM. */
	EXPECT_EQ(EPERM, wfx_enable_cap(&own, KVM_WFX_SET_DEFER_NS,
					wfx_read_number(WFX_PARAMS, "defer_ns") + 1));
	for (u64 setting = KVM_WFX_SET_SAMPLE_NS + 1; setting < 32; setting++)
		wfx_enable_cap(&own, setting, 1);
	EXPECT_STREQ(wfx_read(WFX_PARAMS, "halt_poll_ns"), wfx_get(&own, "halt_poll_ns"));
	EXPECT_STREQ("0", wfx_get(&own, "locked"));

	EXPECT_LT(2 * WFX_NR_KNOBS, expect_denied(_metadata, WFX_CLASS "/*/*", O_WRONLY));
	EXPECT_EQ(WFX_NR_KNOBS, expect_denied(_metadata, WFX_PARAMS "/*", O_WRONLY));
	EXPECT_LT(0, expect_denied(_metadata, WFX_CLASS "/*/stats/*", O_RDONLY));
	EXPECT_LT(0, expect_denied(_metadata, WFX_CLASS "/*/vcpu_stats", O_RDONLY));
	EXPECT_EQ(-1, syscall(__NR_delete_module, "kvm_wfx", O_NONBLOCK));
}

WFX_TEST(unprivileged, changes_only_its_own_vm)
{
	struct wfx_vm *other = wfx_vm_create(0, "yield=ipi");
	int status;
	pid_t pid;

	wfx_write(WFX_PARAMS, "defer_ns", "50000");
	pid = fork();
	ASSERT_GE(pid, 0);
	if (!pid) {
		be_nobody(_metadata, other);
		_exit(_metadata->exit_code);
	}

	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	EXPECT_EQ(0, status);
	EXPECT_STREQ("ipi", wfx_get(other, "yield"));
	EXPECT_STRNE("none", wfx_read(WFX_PARAMS, "yield"));
}
