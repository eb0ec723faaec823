// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a dry run. It reads the guest's once, and keeps its own stores to itself. */

#include "machine.h"

#define CELL_SIZE	sizeof(u64)

/* So far from the stack pointer is taken to be on the stack */
#define STACK_REACH	1024

/* Where the guest's bytes at @va are, or NULL. A read costs as much as dozens of steps. */
static const void *read_guest(struct wfx_machine *m, u64 va)
{
	u64 base = va - va % WFX_LINE_SIZE;
	struct wfx_line *line = m->lines + m->nr_lines;

	while (line-- > m->lines) {
		if (line->va == base)
			return (void *)line->data + (va - base);
	}

	line = m->lines + m->nr_lines;
	if (m->nr_lines == WFX_MAX_LINES ||
	    !m->guest->read(m->guest->context, base, line->data, WFX_LINE_SIZE))
		return NULL;

	m->nr_lines++;
	line->va = base;

	return (void *)line->data + (va - base);
}

bool wfx_fetch(struct wfx_machine *m, u32 *insn)
{
	bool follows = m->code && m->pc == m->code_va + sizeof(u32) && m->pc % WFX_LINE_SIZE;

	m->code = follows ? m->code + 1 : m->pc % sizeof(u32) ? NULL : read_guest(m, m->pc);
	m->code_va = m->pc;
	*insn = m->code ? *m->code : 0;

	return m->code;
}

static struct wfx_cell *find_cell(struct wfx_machine *m, u64 va, unsigned int size)
{
	struct wfx_cell *cell = m->cells;
	const u64 *bits;

	if (va % size)
		return NULL;

	va -= va % CELL_SIZE;
	for (; cell < m->cells + m->nr_cells; cell++) {
		if (cell->va == va)
			return cell;
	}

	bits = m->nr_cells < WFX_MAX_CELLS ? read_guest(m, va) : NULL;
	if (!bits)
		return NULL;

	m->nr_cells++;
	*cell = (struct wfx_cell){ va, *bits, *bits };

	return cell;
}

static u8 bytes_of(u64 va, unsigned int size)
{
	return wfx_ones(size) << va % CELL_SIZE;
}

bool wfx_load(struct wfx_machine *m, u64 va, unsigned int size, struct wfx_value *value)
{
	struct wfx_cell *cell = find_cell(m, va, size);
	u8 bytes = bytes_of(va, size);
	unsigned int i = 0;

	if (!cell)
		return false;

	cell->fetched |= bytes & ~cell->written;
	value->bits = cell->bits >> 8 * (va % CELL_SIZE) & wfx_ones(8 * size);
	if (cell->written & bytes) {
		value->from = cell->from;
		return true;
	}

	while (i < m->nr_loads && (m->loads[i].va != va || m->loads[i].size != size))
		i++;
	/* The last stands for all that there is no room for, and names no word */
	if (i == WFX_MAX_LOADS)
		m->loads[--i].size = 0;
	else if (i == m->nr_loads)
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
	cell->from = (cell->written & ~bytes ? cell->from : 0) | (value.from & ~WFX_WHOLE);
	cell->written |= bytes;
	m->set_cell = !m->set_cell || m->set_cell == cell ? cell : m->cells + WFX_MAX_CELLS;

	return true;
}
