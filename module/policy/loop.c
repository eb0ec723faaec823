// SPDX-License-Identifier: GPL-2.0-only
/*
 * A dry run executes a guest's next instructions on a copy of its state. The
 * guest waits if the run comes back to where it began, twice, and the second pass:
 *
 *  - touches no address that the first did not;
 *  - changes nothing but counters and the clock, which a pause or a bound comes with;
 *  - branches on a word that it does not write, and does not compare to a counter.
 *
 * Those words are what it waits on.
 */

#include "machine.h"

/* A start inside a delay loop, or a function, is passed by so often before a word is tested */
#define MAX_LAPS	4

/* What a pass has shown. The masks are of loads; @compared were only found unequal to @others. */
struct pass {
	u32 tested, tested_before, compared;
	u64 others[WFX_MAX_LOADS];
	bool bounded, pauses, traps;
};

/*
 * A branch that comes round with no other test and no load in between ends a
 * delay loop, which can only leave by it. The counter's last value is not known.
 */
static bool skip_delay(struct wfx_machine *m)
{
	if (m->set_regs & (m->set_regs - 1) || m->set_cell == m->cells + WFX_MAX_CELLS)
		return false;

	if (m->set_regs)
		m->x[__builtin_ctz(m->set_regs)].from |= WFX_UNKNOWN;
	if (m->set_cell)
		m->set_cell->from |= WFX_UNKNOWN;
	m->flags.from |= WFX_UNKNOWN;
	m->pc = m->test.else_pc;

	return true;
}

static void note_test(struct pass *pass, const struct wfx_test *test)
{
	u32 loads = test->from & WFX_FROM_LOADS;
	unsigned int i;

	pass->tested_before = pass->tested;
	pass->bounded |= test->from & (WFX_CHANGING | WFX_TIME);
	if (!loads || test->from & (WFX_CHANGING | WFX_TIME))
		return;

	i = __builtin_ctz(loads);
	if (test->unequal && test->from & WFX_WHOLE && !(pass->tested & loads)) {
		pass->compared |= loads;
		pass->others[i] = test->other;
	} else if (!test->unequal || !(test->from & WFX_WHOLE) || pass->others[i] != test->other) {
		pass->compared &= ~loads;
	}

	pass->tested |= loads;
}

static bool after_test(struct wfx_machine *m, struct pass *pass, u64 pc)
{
	if (pc == m->test_pc && !m->loaded) {
		/* The length of a delay is not what the guest waits for */
		pass->tested = pass->tested_before;
		m->test_pc = 0;
		return skip_delay(m);
	}

	note_test(pass, &m->test);
	if (m->test.from & WFX_FROM_LOADS)
		m->tested_at = m->steps;
	m->test_pc = pc;
	m->set_regs = 0;
	m->set_cell = NULL;
	m->loaded = false;

	return true;
}

/* A pass that touches more than @nr_cells has found work */
static bool run_pass(struct wfx_machine *m, struct pass *pass, u64 *code, unsigned int nr_cells)
{
	unsigned int laps = 0;

	*pass = (struct pass){};
	m->nr_unknown = 0;

	while (m->steps++ < m->guest->max_steps && !m->computed) {
		u64 pc = m->pc;
		unsigned int bit = wfx_code_bit(pc, m->guest->salt);
		enum wfx_step step = wfx_machine_step(m);

		code[bit / 64] |= BIT_ULL(bit % 64);
		if (step == WFX_STEP_FAILED ||
		    (step == WFX_STEP_TEST && !after_test(m, pass, pc)))
			return false;

		pass->pauses |= step >= WFX_STEP_PAUSE;
		pass->traps |= step == WFX_STEP_WFE;
		m->computed |= m->nr_cells > nr_cells || m->nr_unknown > WFX_MAX_UNKNOWN ||
			       m->steps - m->tested_at > WFX_MAX_STRETCH;
		if (m->pc != m->guest->pc || m->x[31].bits != m->guest->x[31])
			continue;
		if (pass->tested & ~m->own_loads)
			return !m->computed;
		m->computed |= ++laps > MAX_LAPS;
	}

	return false;
}

/* Returns whether anything differs from @before. The first pass finds what carries over. */
static bool mark_changes(struct wfx_machine *m, u64 *before)
{
	bool any = false;

	for (int i = 0; i < 31; i++) {
		if (m->x[i].bits != before[i] && !(m->x[i].from & WFX_WHOLE)) {
			m->x[i].from |= WFX_CHANGING;
			/* The guest may have been stopped between a comparison and its branch */
			if (m->flag_regs & BIT(i))
				m->flags.from |= WFX_CHANGING;
			any = true;
		}
		before[i] = m->x[i].bits;
	}

	for (struct wfx_cell *c = m->cells; c < m->cells + m->nr_cells; c++) {
		if (c->fetched && c->bits != c->first) {
			c->from |= WFX_CHANGING;
			c->first = c->bits;
			any = true;
		}
	}

	return any;
}

static void list_words(const struct wfx_machine *m, const struct pass *pass, struct wfx_loop *loop)
{
	bool too_many = false;

	for (unsigned int i = 0; i < m->nr_loads; i++) {
		struct wfx_word word = m->loads[i];

		if (!(pass->tested & ~m->own_loads & BIT(i)))
			continue;

		word.until = pass->compared & BIT(i) && pass->others[i] <= wfx_ones(8 * word.size);
		if (word.until)
			word.value = pass->others[i];
		loop->digest += word.value ^ word.value >> 32;
		too_many |= !word.size || loop->nr_words == WFX_MAX_WORDS;
		if (!too_many)
			loop->words[loop->nr_words++] = word;
	}

	if (too_many)
		loop->nr_words = 0;
}

/* It spoils @guest */
void wfx_read_loop(struct wfx_machine *m, struct wfx_guest *guest, struct wfx_loop *loop)
{
	struct pass pass;
	bool closed;

	if (!guest->max_steps || guest->max_steps > WFX_MAX_STEPS)
		guest->max_steps = WFX_MAX_STEPS;

	*loop = (struct wfx_loop){ WFX_WORKS };
	wfx_machine_start(m, guest);
	closed = run_pass(m, &pass, loop->code, WFX_MAX_CELLS);
	if (closed) {
		mark_changes(m, guest->x);
		closed = run_pass(m, &pass, loop->code, m->nr_cells);
	}

	loop->steps = m->steps;
	if (!closed) {
		loop->verdict = m->computed ? WFX_WORKS : WFX_UNSURE;
		return;
	}

	loop->counts = mark_changes(m, guest->x) || m->clock || m->nr_unknown;
	if (loop->counts && !pass.bounded && !pass.pauses)
		return;

	/* It may have been stopped with a lock that it takes while it polls */
	loop->counts |= m->nr_stores;
	loop->verdict = WFX_WAITS;
	loop->user = !guest->kernel;
	loop->traps = pass.traps;
	list_words(m, &pass, loop);
}
