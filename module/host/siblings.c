// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looking at siblings. Nothing here writes or locks, and nobody is left out. All of it
 * races with them, and a wrong answer costs time only.
 */

#include "vcpu.h"

static struct wfx_vcpu *next_lacking(struct wfx_vcpu *v, unsigned int *i)
{
	unsigned int nr = wfx_nr_vcpus(v->vm);

	for (; (*i = find_next_bit(v->vm->lacking, nr, *i)) < nr; ++*i) {
		if (*i != vcpu_of(v)->vcpu_idx)
			return kvm_wfx_priv(kvm_get_vcpu(v->vm->kvm, *i));
	}

	return NULL;
}

#define for_each_lacking(sibling, v) \
	for (unsigned int i = 0; (sibling = next_lacking(v, &i)); i++)

static enum wfx_rank rank_of(struct wfx_vcpu *v, struct wfx_vcpu *sibling,
			     const struct wfx_view *view)
{
	struct wfx_vcpu *sender = READ_ONCE(sibling->sender);
	struct kvm_vcpu *vcpu = vcpu_of(sibling);
	struct wfx_sibling it = {
		.waits = READ_ONCE(sibling->state) == WFX_PARKED,
		.safe = READ_ONCE(sibling->left_facts) & FACT(SAFE),
		.unlocked = READ_ONCE(sibling->left_facts) & FACT(UNLOCKED),
		.target = sender && (sender == v || sender == v->owed),
		.sender = sibling == v->owed,
	};

	if (!kvm_wfx_is_parked(vcpu) && !(READ_ONCE(vcpu->scheduled_out) && READ_ONCE(vcpu->ready)))
		return WFX_RANK_NONE;

	it.changed = it.waits && kvm_wfx_look(vcpu) == KVM_WFX_WORD_CHANGED;
	it.irq = !it.changed && kvm_wfx_test(vcpu, KVM_WFX_IRQ_DUE);

	return wfx_rank(it, view->state == WFX_SPINNING && wfx_has(view, USER));
}

/* Adds the siblings to @view, and returns the one of the highest rank, or NULL */
struct wfx_vcpu *wfx_survey(struct wfx_vcpu *v, struct wfx_view *view)
{
	struct wfx_vcpu *sibling, *best = NULL;

	/*
	 * A waiter joins the set, parks, and then looks at its word; see the kernel's
	 * sleep_until(). If that look missed a store of this guest's, this finds the waiter.
	 */
	smp_mb();
	if (!wfx_any_lacking(v->vm))
		return NULL;

	for_each_lacking(sibling, v) {
		enum wfx_rank rank;

		view->facts |= FACT(LACKING) | wfx_if(sibling == v->owed, OWED);

		/* Waiters on one lock want the same sibling, and would take it from each other */
		if ((s64)(view->now - READ_ONCE(sibling->called_at)) < WFX_CALL_NS) {
			view->facts |= FACT(COMING);
			continue;
		}

		view->facts |= wfx_if(READ_ONCE(sibling->state) == WFX_PARKED, WAITERS);
		rank = rank_of(v, sibling, view);
		if (rank > view->rank ||
		    (rank && rank == view->rank &&
		     wfx_goes_first(rank, READ_ONCE(sibling->left_at), READ_ONCE(best->left_at)))) {
			view->rank = rank;
			best = sibling;
		}
	}

	return best;
}

/* The sibling that has been parked longest, or NULL */
struct wfx_vcpu *wfx_first_waiter(struct wfx_vcpu *v)
{
	struct wfx_vcpu *sibling, *first = NULL;

	for_each_lacking(sibling, v) {
		if (READ_ONCE(sibling->state) == WFX_PARKED && !READ_ONCE(sibling->called_at) &&
		    (!first || READ_ONCE(sibling->left_at) < READ_ONCE(first->left_at)))
			first = sibling;
	}

	return first;
}

/* At a barrier all wait for one word to change. In a queue, each has its own word or value. */
struct wfx_vcpu *wfx_next_in_queue(struct wfx_vcpu *v)
{
	struct wfx_vcpu *next = wfx_first_waiter(v);

	return next && READ_ONCE(wfx_word_of(next)->desc_cell.gpa) != INVALID_GPA &&
	       (wfx_word_of(v)->until || READ_ONCE(next->word_va) != v->word_va) ? next : NULL;
}

/* Does a sibling do anything but idle, with a CPU or not? */
bool wfx_sibling_works(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu;
	unsigned long i;

	kvm_for_each_vcpu(i, vcpu, v->vm->kvm) {
		struct wfx_vcpu *sibling = kvm_wfx_priv(vcpu);
		struct task_struct *task = rcu_dereference_sched(vcpu->arch.wfx.task);

		if (sibling == v || !task || !task_is_running(task))
			continue;

		/* A torn answer delays a doze, or ends it */
		if (!data_race(wfx_is_drowsy(&sibling->m.doze)))
			return true;
	}

	return false;
}
