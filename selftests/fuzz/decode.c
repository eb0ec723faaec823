// SPDX-License-Identifier: GPL-2.0
/* The module's decoder: whatever it accepts must be a wait when it is executed. */
#include "fuzz.h"

#include "../../module/policy/decode.c"
#include "../../module/tests/decode_model.h"

int fuzz(const uint8_t *data, size_t size)
{
	struct {
		u32 insn[WFX_SEQ_LEN];
		u64 noise;
		u8 flip;
	} input = {};
	struct wfx_seq seq;

	memcpy(&input, data, size < sizeof(input) ? size : sizeof(input));
	if (wfx_decode(input.insn, &seq))
		assert(model_agrees(input.insn, &seq, input.noise, input.flip));
	return 0;
}
