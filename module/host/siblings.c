// SPDX-License-Identifier: GPL-2.0-only
/* Finding siblings. Everything here races with them, and a wrong answer costs time only. */

#include "vcpu.h"

struct search {
	struct wfx_vcpu *me;
	const unsigned long *set;
	unsigned int nr, next, end, budget;
};

/* Successive searches start in different places among @nr, so that none is left out */
static unsigned int next_start(struct wfx_vcpu *v, unsigned int nr)
{
	return reciprocal_scale(hash_32(++v->cursor, 32), nr);
}

static struct search search_start(struct wfx_vcpu *v, enum wfx_set set)
{
	unsigned int nr = wfx_nr_vcpus(v->vm), first = 0;

	if (!wfx_any(v->vm, set))
		return (struct search){};

	if (nr > WFX_SEARCH_LIMIT + 1)
		first = next_start(v, nr);

	return (struct search){ v, v->vm->sets[set], nr, first, first + nr, WFX_SEARCH_LIMIT };
}

/* s->next runs from the start to s->end, and wraps around at s->nr */
static struct wfx_vcpu *search_next(struct search *s)
{
	while (s->budget && s->next < s->end) {
		unsigned int base = s->next < s->nr ? 0 : s->nr;
		unsigned int size = min(s->nr, s->end - base);
		/* With a constant size, the search of one word is inline */
		unsigned int i = size <= BITS_PER_LONG ?
			find_next_bit(s->set, BITS_PER_LONG, s->next - base) :
			find_next_bit(s->set, size, s->next - base);

		s->next = base + min(i + 1, size);
		if (i < size && i != vcpu_of(s->me)->vcpu_idx) {
			s->budget--;
			return kvm_wfx_priv(kvm_get_vcpu(s->me->vm->kvm, i));
		}
	}

	return NULL;
}

#define for_each_sibling(sibling, v, set) \
	for (struct search s = search_start(v, set); (sibling = search_next(&s));)

bool wfx_is_called(struct wfx_vcpu *v, struct wfx_vcpu *sibling)
{
	struct wfx_vm *vm = v->vm;

	if (!wfx_is(vm, sibling, WFX_CALLED))
		return false;
	if ((s64)(ktime_get_ns() - READ_ONCE(sibling->called_at)) < wfx_call_ns(&v->settings))
		return true;

	wfx_mark(vm, sibling, WFX_CALLED, false);

	return false;
}

bool wfx_help_is_coming(struct wfx_vcpu *v)
{
	struct wfx_vcpu *sibling;

	for_each_sibling(sibling, v, WFX_CALLED) {
		if (wfx_is_called(v, sibling))
			return true;
	}

	return false;
}

/*
 * A waiter joins WFX_WAITING, parks, and then looks at its word; see the kernel's
 * sleep_until(). If that look missed a store of this guest's, this finds the waiter.
 */
static bool any_waiter(struct wfx_vm *vm)
{
	/* Orders the guest's stores before the reads of the set, the parks and the words */
	smp_mb();

	return wfx_any(vm, WFX_WAITING);
}

static bool waits_longer(struct wfx_vcpu *sibling, struct wfx_vcpu *other)
{
	return !other || READ_ONCE(sibling->wait.start) < READ_ONCE(other->wait.start);
}

/* Where one search visits all siblings, their order does not matter */
static bool keeps_a_line(struct wfx_vm *vm)
{
	return wfx_nr_vcpus(vm) > WFX_SEARCH_LIMIT + 1;
}

/*
 * A fair lock serves its waiters in the order in which they came, so each remembers who
 * came next. One that comes back from its guest still waiting has kept its place.
 */
void wfx_join_waiters(struct wfx_vcpu *v)
{
	struct wfx_vcpu *last;

	wfx_mark(v->vm, v, WFX_WAITING, true);
	if (v->wait.in_line || !keeps_a_line(v->vm))
		return;

	v->wait.in_line = true;
	last = xchg(&v->vm->last_in_line, v);
	if (last && last != v)
		WRITE_ONCE(last->behind, v);
}

/* Returns true if @sibling is ready */
static bool note_waiter(struct wfx_vcpu *v, struct wfx_vcpu *sibling, struct wfx_waiters *found)
{
	bool parked = kvm_wfx_is_parked(vcpu_of(sibling));

	if (kvm_wfx_look(vcpu_of(sibling)) != KVM_WFX_WORD_CHANGED) {
		if (parked && waits_longer(sibling, found->parked))
			found->parked = sibling;
	} else if ((parked || wfx_off_cpu(sibling)) && !wfx_is_called(v, sibling)) {
		found->ready = sibling;
	} else {
		found->progress = true;
	}

	return found->ready;
}

struct wfx_waiters wfx_survey(struct wfx_vcpu *v)
{
	struct wfx_vcpu *sibling = READ_ONCE(v->behind);
	struct wfx_waiters found = {};

	if (!any_waiter(v->vm))
		return found;

	/* Those in between may have their CPUs, or wait for other locks */
	for (int i = 0; i < WFX_LINE_LIMIT && sibling && sibling != v; i++) {
		if (wfx_is(v->vm, sibling, WFX_WAITING) && note_waiter(v, sibling, &found))
			return found;
		sibling = READ_ONCE(sibling->behind);
	}

	for_each_sibling(sibling, v, WFX_WAITING) {
		if (note_waiter(v, sibling, &found))
			break;
	}

	return found;
}

/* Does a sibling with a CPU get work done? */
bool wfx_sibling_works(struct wfx_vcpu *v)
{
	struct wfx_vcpu *sibling;

	for_each_sibling(sibling, v, WFX_RUNNING) {
		if (!wfx_waits(sibling) || kvm_wfx_look(vcpu_of(sibling)) == KVM_WFX_WORD_CHANGED)
			return true;
	}

	return false;
}

bool wfx_sibling_runs_on(struct wfx_vcpu *v, int cpu)
{
	struct wfx_vcpu *sibling;

	for_each_sibling(sibling, v, WFX_RUNNING) {
		if (READ_ONCE(vcpu_of(sibling)->cpu) == cpu)
			return true;
	}

	return false;
}

/* A CPU of this node that @task may use, has no sibling and is no busier than this one, or -1 */
int wfx_find_vacant_cpu(struct wfx_vcpu *v, struct task_struct *task)
{
	static DEFINE_PER_CPU(struct cpumask, scratch);
	struct cpumask *vacant = this_cpu_ptr(&scratch);
	unsigned int here = kvm_wfx_cpu_runnable(smp_processor_id());
	int cpu, budget = WFX_SEARCH_LIMIT;
	struct kvm_vcpu *vcpu;
	unsigned long i;

	cpumask_and(vacant, &task->cpus_mask, cpumask_of_node(numa_node_id()));
	kvm_for_each_vcpu(i, vcpu, v->vm->kvm) {
		struct task_struct *sibling = kvm_wfx_task(vcpu);

		if (sibling)
			__cpumask_clear_cpu(task_cpu(sibling), vacant);
	}

	/* The scheduler may refuse some of them every time */
	for_each_cpu_wrap(cpu, vacant, next_start(v, nr_cpu_ids)) {
		if (kvm_wfx_cpu_runnable(cpu) <= here)
			return cpu;
		if (!--budget)
			break;
	}

	return -1;
}

/* Does a sibling do anything but idle, with a CPU or not? One that rests is in no set. */
bool wfx_sibling_is_awake(struct wfx_vcpu *v)
{
	struct kvm_vcpu *vcpu;
	unsigned long i;

	kvm_for_each_vcpu(i, vcpu, v->vm->kvm) {
		struct wfx_vcpu *sibling = kvm_wfx_priv(vcpu);
		struct task_struct *task = kvm_wfx_task(vcpu);

		if (sibling != v && task && task_is_running(task) && !READ_ONCE(sibling->drowsy))
			return true;
	}

	return false;
}

/* An unlock does not trap: any exit may be the first chance to notice one */
void wfx_wake_ready(struct wfx_vcpu *v)
{
	struct wfx_vcpu *sibling;

	if (!any_waiter(v->vm))
		return;

	for_each_sibling(sibling, v, WFX_WAITING) {
		if (kvm_wfx_is_parked(vcpu_of(sibling)) &&
		    kvm_wfx_look(vcpu_of(sibling)) == KVM_WFX_WORD_CHANGED)
			wfx_unpark(v, sibling);
	}
}

/* Would it run, if given a CPU? Never true of a waiter with nothing to do. */
static bool could_use_cpu(struct wfx_vcpu *v, struct wfx_vcpu *sibling)
{
	if (!wfx_off_cpu(sibling) || wfx_is_called(v, sibling))
		return false;
	if (wfx_waits(sibling))
		return kvm_wfx_test(vcpu_of(sibling), KVM_WFX_IRQ_DUE);

	return READ_ONCE(vcpu_of(sibling)->ready) || kvm_wfx_is_parked(vcpu_of(sibling));
}

/* Without @by, any sender and any age will do */
struct wfx_vcpu *wfx_find_summoned(struct wfx_vcpu *v, struct wfx_vcpu *by, u64 now)
{
	struct wfx_vcpu *sibling;

	for_each_sibling(sibling, v, WFX_SUMMONED) {
		if (by && (s64)(now - READ_ONCE(sibling->summoned_at)) > WFX_SGI_MAX_AGE_NS)
			wfx_mark(v->vm, sibling, WFX_SUMMONED, false);
		else if ((!by || READ_ONCE(sibling->summoner) == by) &&
			 could_use_cpu(v, sibling))
			return sibling;
	}

	return NULL;
}

struct wfx_vcpu *wfx_find_pending(struct wfx_vcpu *v)
{
	struct wfx_vcpu *sibling;

	for_each_sibling(sibling, v, WFX_DISPLACED) {
		if (kvm_wfx_test(vcpu_of(sibling), KVM_WFX_IRQ_DUE) &&
		    !wfx_is_called(v, sibling))
			return sibling;
	}

	for_each_sibling(sibling, v, WFX_WAITING) {
		if (could_use_cpu(v, sibling))
			return sibling;
	}

	return NULL;
}

static struct wfx_vcpu *last_to_leave(struct wfx_vcpu *v, enum wfx_set set)
{
	struct wfx_vcpu *sibling, *best = NULL;

	for_each_sibling(sibling, v, set) {
		if ((!best || wfx_likelier_holder(READ_ONCE(sibling->left_at),
						  READ_ONCE(best->left_at))) &&
		    !wfx_is_called(v, sibling))
			best = sibling;
	}

	return best;
}

/* The likeliest holder of one of the kernel's locks */
struct wfx_vcpu *wfx_find_suspect(struct wfx_vcpu *v)
{
	return last_to_leave(v, WFX_SUSPECT);
}

/* The same for a lock in user space */
struct wfx_vcpu *wfx_find_user_suspect(struct wfx_vcpu *v)
{
	return last_to_leave(v, WFX_UNCLEARED);
}

/* The same for anything that a guest may wait for */
struct wfx_vcpu *wfx_find_displaced(struct wfx_vcpu *v)
{
	return last_to_leave(v, WFX_DISPLACED);
}

/* The least likely holder among those that are queued here */
struct wfx_vcpu *wfx_find_spare(struct wfx_vcpu *v)
{
	struct wfx_vcpu *sibling, *best = NULL;

	for_each_sibling(sibling, v, WFX_DISPLACED) {
		if ((!best || !wfx_likelier_holder(READ_ONCE(sibling->left_at),
						   READ_ONCE(best->left_at))) &&
		    READ_ONCE(sibling->last_cpu) == smp_processor_id() &&
		    !kvm_wfx_is_parked(vcpu_of(sibling)) && !wfx_is_called(v, sibling))
			best = sibling;
	}

	return best;
}
