// SPDX-License-Identifier: GPL-2.0-only
/* Each entry into the guest: the traps, the timer, and whether the policy is called at all */

#include <linux/jhash.h>
#include <linux/math.h>

#include "policy.h"

void wfx_configure(struct wfx_memory *m, const struct wfx_settings *set)
{
	m->set = *set;
	m->pressure = 0;
	m->lease_until = 0;
	m->doze = (struct wfx_doze){};
	m->turn.queued = 0;
	m->timer = (struct wfx_timer){ .worked_ns = WFX_SAMPLE_MAX_NS * WFX_BACK_OFF };
}

/* At the first entry of a tick, @ms after the last such. Pressure fades by one a millisecond. */
void wfx_tick(struct wfx_memory *m, unsigned int ms, u64 now)
{
	int most = min_t(unsigned int, ms, WFX_PRESSURE);

	m->pressure -= clamp_t(int, m->pressure, -most, most);
	if (wfx_parks(&m->set))
		m->doze.probed_at = now;
}

static void exit_by(struct wfx_entry *entry, u64 at)
{
	entry->exit_at = min_not_zero(entry->exit_at, at);
}

/* Returns true if @mode leaves the choice to the policy, which has this @reason */
static bool set_trap(struct wfx_entry *entry, int insn, enum wfx_trap_mode mode,
		     enum wfx_reason reason)
{
	if (mode != WFX_TRAP_AUTO)
		reason = mode == WFX_TRAP_STOCK ? WFX_STOCK : WFX_FORCED;

	if (reason == WFX_FORCED)
		entry->trap[insn] = mode == WFX_TRAP_ALWAYS;
	else if (reason != WFX_STOCK)
		entry->trap[insn] = reason != WFX_ALONE && reason != WFX_SHORT_IDLE;
	entry->reason[insn] = reason;
	entry->listed[insn] = entry->trap[insn];

	return mode == WFX_TRAP_AUTO;
}

/* Neither a lease nor a probe changes the state that sysfs lists */
static void plan_wfe(struct wfx_memory *m, const struct wfx_view *view, struct wfx_entry *entry,
		     bool wanted)
{
	bool shared = wanted || m->pressure > 0;
	enum wfx_reason calm = wfx_is_drowsy(&m->doze) ? WFX_LONG_IDLE : WFX_ALONE;

	if (view->now >= m->lease_until)
		m->lease_until = 0;
	if (!set_trap(entry, WFX_WFE, m->set.wfe, shared ? WFX_SHARED : calm))
		return;

	/* A vCPU that is to lose its CPU shows its word */
	if (m->doze.probed_at) {
		entry->trap[WFX_WFE] = true;
	} else if (m->lease_until && shared && !m->turn.ending) {
		entry->trap[WFX_WFE] = false;
		exit_by(entry, m->lease_until);
	}
}

static void plan_wfi(struct wfx_memory *m, const struct wfx_view *view, struct wfx_entry *entry)
{
	enum wfx_reason reason = m->idle.fixed;

	if (!reason && view->now < m->idle.shared_until)
		reason = WFX_SHARED;
	else if (!reason)
		reason = m->idle.streak == WFX_IDLE_STREAK && !wfx_is_drowsy(&m->doze) ?
			 WFX_SHORT_IDLE : WFX_LONG_IDLE;

	if (!set_trap(entry, WFX_WFI, m->set.wfi, reason) || reason != WFX_SHORT_IDLE)
		return;

	entry->trap[WFX_WFI] = wfx_has(view, CROWDED) || view->now >= m->idle.lease_until;
	if (!entry->trap[WFX_WFI])
		exit_by(entry, m->idle.lease_until);
}

static void plan_timer(struct wfx_memory *m, const struct wfx_view *view, struct wfx_entry *entry)
{
	bool samples = wfx_samples(m, view) && !m->lease_until &&
		       (m->timer.on || m->set.sample_ns > 0);
	u32 period = samples || wfx_has(view, OWED) ? wfx_period(m) : 0;
	u32 random = jhash_1word(view->now, 0);

	if (!period)
		m->timer.due = 0;
	else if (!m->timer.due)
		m->timer.due = view->now + period;

	/* A lock's cycle can be of any length up to a switch, so that is drawn too */
	if (!m->turn.ending)
		m->turn.deadline = m->turn.queued < WFX_CONVOY_WAITS ? 0 : view->now +
			reciprocal_scale(random, WFX_SWITCH_NS >> random % 4);
	if (m->pressure)
		wfx_plan_slice(&m->turn, view->now, WFX_SAMPLE_MAX_NS);

	exit_by(entry, m->timer.due);
	exit_by(entry, m->turn.deadline);
	if (wfx_has(view, CROWDED) && wfx_parks(&m->set))
		exit_by(entry, m->turn.slice_end);
}

/* In a rest KVM obeys no setting but its own */
static bool rests(const struct wfx_memory *m, const struct wfx_view *view, bool idled)
{
	const struct wfx_settings *set = &m->set;

	if (set->spin_ns > 0 || set->wfi > WFX_TRAP_AUTO)
		return false;
	if (set->wfe == WFX_TRAP_STOCK)
		return set->wfi == WFX_TRAP_STOCK && set->yield == WFX_BY_STOCK && !set->defer_ns;

	if (set->wfe != WFX_TRAP_AUTO || set->yield != WFX_BY_WAITER || wfx_may_doze(&m->doze))
		return false;

	/* Without siblings, a vCPU that has had a long idle has nothing to gain either */
	return !wfx_reads_loops(m) || (view->nr_vcpus == 1 && idled);
}

void wfx_plan_entry(struct wfx_memory *m, const struct wfx_view *view, struct wfx_entry *entry)
{
	bool wanted = wfx_has(view, CROWDED) || wfx_has(view, LACKING);
	bool idled = view->state == WFX_HALTED && !m->idle.streak && !wfx_may_doze(&m->doze);

	plan_wfe(m, view, entry, wanted);
	plan_wfi(m, view, entry);
	if (wanted)
		plan_timer(m, view, entry);
	else
		m->timer.due = 0;

	entry->stop_in_kernel = m->turn.ending ||
				((m->turn.queued || m->turn.owes) && wfx_parks(&m->set));
	entry->may_poll = !wfx_has(view, CROWDED) && m->pressure <= 0;
	entry->rest = rests(m, view, idled);
	entry->quiet_halts = idled && !wanted;

	/* An untrapped WFI, and a guest that polls, have to stop as soon as a task arrives */
	entry->quiet = !wfx_has(view, LACKING) && !m->pressure && !m->doze.probed_at &&
		       entry->reason[WFX_WFI] != WFX_SHORT_IDLE;
}
