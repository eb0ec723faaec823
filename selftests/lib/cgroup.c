// SPDX-License-Identifier: GPL-2.0
#include <ftw.h>
#include <limits.h>

#include "test_util.h"
#include "cgroup_util.h"

#include "cgroup.h"
#include "file.h"

static char root[PATH_MAX];

/* NULL where cgroup2 is not mounted. */
static const char *test_group(void)
{
	static char *group;

	if (!group && !cg_find_unified_root(root, sizeof(root), NULL))
		group = cg_name(root, WFX_CGROUP_NAME);
	return group;
}

const char *wfx_cgroup_enter(void)
{
	const char *group = test_group();

	TEST_ASSERT(group, "cgroup2 is not mounted");
	wfx_write(root, "cgroup.subtree_control", "+cpu");
	TEST_ASSERT(!cg_create(group), "Cannot create %s", group);
	wfx_write(group, "cgroup.procs", "0");
	return group;
}

const char *wfx_cgroup_isolate(pid_t tid)
{
	const char *group = cg_name_indexed(test_group(), "thread", tid);

	TEST_ASSERT(!cg_create(group), "Cannot create %s", group);
	wfx_write(group, "cgroup.type", "threaded");
	wfx_write(test_group(), "cgroup.subtree_control", "+cpu");
	wfx_write(group, "cgroup.threads", wfx_format("%d", tid));
	return group;
}

static int remove_group(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	return type == FTW_DP ? cg_destroy(path) : 0;
}

void wfx_cgroup_cleanup(void)
{
	if (test_group())
		nftw(test_group(), remove_group, 4, FTW_DEPTH);
}
