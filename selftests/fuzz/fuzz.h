/* SPDX-License-Identifier: GPL-2.0 */
/* What the libFuzzer targets share. */
#ifndef WFX_FUZZ_H
#define WFX_FUZZ_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* libFuzzer's name for it. */
int fuzz(const uint8_t *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

#endif
