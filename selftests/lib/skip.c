// SPDX-License-Identifier: GPL-2.0
#include "test_util.h"

#include "skip.h"

char *wfx_skip_reason;

void wfx_skip(const char *reason)
{
	sprintf(wfx_skip_reason, "%.100s", reason);
	_exit(KSFT_SKIP);
}
