// SPDX-License-Identifier: GPL-2.0
/* kmemleak finds nothing that was lost since boot. Run it after the other tests. */
#include "../lib/harness.h"

#define DEBUGFS		"/sys/kernel/debug"
/* kmemleak keeps quiet about younger objects. */
#define MIN_AGE_S	6

WFX_SUITE(kmemleak);

TEST_F_TIMEOUT(kmemleak, finds_nothing, 900)
{
	if (!wfx_exists(DEBUGFS, "kmemleak"))
		SKIP(return, "needs the options in debug/config");

	/* What the module still points to would not count as lost. */
	wfx_module_unload();
	sleep(MIN_AGE_S);

	/* An object is reported once it has stayed the same from one scan to the next. */
	for (int i = 0; i < 3; i++)
		wfx_write(DEBUGFS, "kmemleak", "scan");
	EXPECT_STREQ("", wfx_read(DEBUGFS, "kmemleak"));
}
