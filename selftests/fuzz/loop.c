// SPDX-License-Identifier: GPL-2.0
/* Dry runs of any code: each is bounded, and a word that it names is one that it has read. */
#include "fuzz.h"

#include "../../module/policy/loop.c"
#include "../../module/policy/machine.c"
#include "../../module/policy/memory.c"

#define LINE_SIZE	128

/* The input is at address 0, and repeats from there on. */
static struct {
	u8 bytes[4 * LINE_SIZE];
	unsigned int nr_reads;
	u64 reads[WFX_MAX_LINES];
} memory;

static bool read_memory(void *context, u64 va, void *buf, unsigned int len)
{
	assert(memory.nr_reads < WFX_MAX_LINES && va % LINE_SIZE + len <= LINE_SIZE);
	memory.reads[memory.nr_reads++] = va;
	memcpy(buf, memory.bytes + va % sizeof(memory.bytes), len);
	return va >> 40 != 1;
}

static u64 read_any_reg(void *context, enum wfx_system_reg reg)
{
	return reg * LINE_SIZE;
}

static void check_word(const struct wfx_word *word)
{
	unsigned int i = 0;
	u64 value = 0;

	assert(word->size && word->size <= sizeof(value) && !(word->va % word->size));
	while (memory.reads[i] != (word->va & ~(LINE_SIZE - 1ULL)))
		assert(++i < memory.nr_reads);

	/* The wait is not over yet. */
	memcpy(&value, memory.bytes + word->va % sizeof(memory.bytes), word->size);
	assert((value == word->value) != word->until);
}

int fuzz(const uint8_t *data, size_t size)
{
	struct wfx_guest guest = { .read = read_memory, .system_reg = read_any_reg };
	static struct wfx_machine machine;
	struct wfx_loop loop;

	memset(&memory, 0, sizeof(memory));
	memcpy(memory.bytes, data, size < sizeof(memory.bytes) ? size : sizeof(memory.bytes));
	memcpy(guest.x, memory.bytes + sizeof(memory.bytes) - sizeof(guest.x), sizeof(guest.x));
	guest.nzcv = size % 16;
	guest.kernel = size & 16;
	guest.max_steps = size & 32 ? memory.bytes[0] : 0;

	wfx_read_loop(&machine, &guest, &loop);
	if (loop.verdict != WFX_WAITS)
		return 0;

	assert(loop.steps <= WFX_MAX_STEPS);
	assert(loop.nr_words <= WFX_MAX_WORDS);
	for (unsigned int i = 0; i < loop.nr_words; i++)
		check_word(&loop.words[i]);
	return 0;
}
