// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a dry run. It reads the guest's once, and keeps its own stores to itself. */

#include "machine.h"

#define CELL_SIZE	sizeof(u64)

/* So far from the stack pointer is taken to be on the stack */
#define STACK_REACH	1024

static bool read_guest(struct wfx_machine *m, u64 va, void *buf, unsigned int len)
{
	return m->nr_reads++ < WFX_MAX_READS && m->guest->read(m->guest->context, va, buf, len);
}

bool wfx_fetch(struct wfx_machine *m, u32 *insn)
{
	u64 offset = m->pc % sizeof(m->line), va = m->pc - offset;

	if (offset % sizeof(u32) ||
	    (va != m->line_va && !read_guest(m, va, m->line, sizeof(m->line))))
		return false;

	m->line_va = va;
	*insn = m->line[offset / sizeof(u32)];

	return true;
}

static struct wfx_cell *find_cell(struct wfx_machine *m, u64 va, unsigned int size)
{
	struct wfx_cell *cell = m->cells;

	if (va % size)
		return NULL;

	va -= va % CELL_SIZE;
	for (; cell < m->cells + m->nr_cells; cell++) {
		if (cell->va == va)
			return cell;
	}

	if (m->nr_cells == WFX_MAX_CELLS)
		return NULL;

	m->nr_cells++;
	*cell = (struct wfx_cell){ va };

	return cell;
}

static u8 bytes_of(u64 va, unsigned int size)
{
	return wfx_ones(size) << va % CELL_SIZE;
}

static bool fill(struct wfx_machine *m, struct wfx_cell *cell)
{
	u64 kept = 0;

	if (!read_guest(m, cell->va, &cell->first, CELL_SIZE))
		return false;

	for (u8 known = cell->known, i = 0; known; known >>= 1, i++)
		kept |= known & 1 ? 0xffULL << 8 * i : 0;

	cell->bits = (cell->bits & kept) | (cell->first & ~kept);
	cell->known = 0xff;
	cell->fetched = true;

	return true;
}

bool wfx_load(struct wfx_machine *m, u64 va, unsigned int size, struct wfx_value *value)
{
	struct wfx_cell *cell = find_cell(m, va, size);
	u8 bytes = bytes_of(va, size);
	unsigned int i = 0;

	if (!cell || (bytes & ~cell->known && !fill(m, cell)))
		return false;

	value->bits = cell->bits >> 8 * (va % CELL_SIZE) & wfx_ones(8 * size);
	if (cell->written & bytes) {
		value->from = cell->from;
		return true;
	}

	while (i < m->nr_loads && (m->loads[i].va != va || m->loads[i].size != size))
		i++;
	if (i == WFX_MAX_LOADS)
		return false;
	if (i == m->nr_loads)
		m->loads[m->nr_loads++] = (struct wfx_word){ va, value->bits, size };

	value->from = BIT(i) | (size == CELL_SIZE ? WFX_WHOLE_X : WFX_WHOLE_W);
	m->loaded = true;

	return true;
}

bool wfx_store(struct wfx_machine *m, u64 va, unsigned int size, struct wfx_value value)
{
	struct wfx_cell *cell = find_cell(m, va, size);
	unsigned int shift = 8 * (va % CELL_SIZE);
	u64 mask = wfx_ones(8 * size) << shift, bits = value.bits << shift & mask;
	u8 bytes = bytes_of(va, size);

	if (!cell)
		return false;

	/* As when a lock that is taken is swapped with "taken" */
	if (cell->fetched && !(cell->written & bytes) && (cell->bits & mask) == bits)
		return true;

	if (!cell->written && va - m->x[31].bits + STACK_REACH > 2 * STACK_REACH)
		m->computed |= ++m->nr_stores > WFX_MAX_STORES;

	for (unsigned int i = 0; i < m->nr_loads; i++) {
		if (va < m->loads[i].va + m->loads[i].size && m->loads[i].va < va + size)
			m->own_loads |= BIT(i);
	}

	cell->bits = (cell->bits & ~mask) | bits;
	cell->from = (cell->written & ~bytes ? cell->from : 0) |
			   (value.from & ~WFX_WHOLE);
	cell->known |= bytes;
	cell->written |= bytes;
	m->set_cells |= BIT_ULL(cell - m->cells);

	return true;
}
