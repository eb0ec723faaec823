// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding the sibling that should run. Everything here races with the siblings,
 * and a wrong answer costs time only.
 */

#include "wfx.h"

/* One search visits this many, so that an exit costs the same in a large VM */
#define SEARCH_LIMIT	8

/* An SGI this old is not what its sender is waiting for */
#define SGI_MAX_AGE_NS	(10 * NSEC_PER_MSEC)

/* A vCPU that was given a CPU has this long to get there and do some good */
#define CALL_NS		(40 * NSEC_PER_USEC)

struct search {
	struct wfx_vm *vm;
	struct kvm_vcpu *me;
	const unsigned long *set;
	unsigned int nr, next, end, budget;
};

static struct search search_start(struct wfx_vm *vm, struct kvm_vcpu *me, enum wfx_set set)
{
	unsigned int nr = wfx_nr_vcpus(vm), first = 0;

	if (!wfx_any(vm, set))
		return (struct search){};

	/* Successive searches start in different places, so that none is left out */
	if (nr > SEARCH_LIMIT + 1)
		first = reciprocal_scale(hash_32(++wfx_vcpu(me)->cursor, 32), nr);

	return (struct search){ vm, me, vm->sets[set], nr, first, first + nr, SEARCH_LIMIT };
}

/* s->next runs from the start to s->end, and wraps around at s->nr */
static struct kvm_vcpu *search_next(struct search *s)
{
	while (s->budget && s->next < s->end) {
		unsigned int base = s->next < s->nr ? 0 : s->nr;
		unsigned int size = min(s->nr, s->end - base);
		/* With a constant size, the search of one word is inline */
		unsigned int i = size <= BITS_PER_LONG ?
			find_next_bit(s->set, BITS_PER_LONG, s->next - base) :
			find_next_bit(s->set, size, s->next - base);

		s->next = base + min(i + 1, size);
		if (i < size && i != s->me->vcpu_idx) {
			s->budget--;
			return kvm_get_vcpu(s->vm->kvm, i);
		}
	}

	return NULL;
}

#define for_each_sibling(vcpu, vm, me, set) \
	for (struct search s = search_start(vm, me, set); (vcpu = search_next(&s));)

static bool is_called(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	if (!wfx_is(vm, vcpu, WFX_CALLED))
		return false;
	if ((s64)(ktime_get_ns() - READ_ONCE(wfx_vcpu(vcpu)->called_at)) < CALL_NS)
		return true;

	wfx_mark(vm, vcpu, WFX_CALLED, false);

	return false;
}

/**
 * wfx_call - offer this CPU to a sibling, unless another vCPU has just done so
 * @vm: the VM
 * @me: the calling vCPU, which is to leave the CPU if the offer is taken
 * @target: the sibling
 * @why: for statistics and tracing
 *
 * Waiters on one lock all want the same sibling, and would take it from each
 * other's run queues.
 *
 * Return: -EBUSY if it has been called already, or as kvm_wfx_boost().
 */
int wfx_call(struct wfx_vm *vm, struct kvm_vcpu *me, struct kvm_vcpu *target,
	     enum kvm_wfx_boost why)
{
	int ret, from = READ_ONCE(wfx_vcpu(target)->last_cpu);

	if (is_called(vm, target))
		return -EBUSY;

	WRITE_ONCE(wfx_vcpu(target)->called_at, ktime_get_ns());
	if (test_and_set_bit(target->vcpu_idx, vm->sets[WFX_CALLED]))
		return -EBUSY;

	/* Two running side by side do better than two taking turns */
	if (why == KVM_WFX_BOOST_WORD && !wfx_crowded() && wfx_is(vm, me, WFX_WAITING) &&
	    !kvm_wfx_cpu_runnable(from) && kvm_wfx_unpark(target))
		return -EBUSY;

	ret = kvm_wfx_boost(me, target, why);
	if (ret > 0 && from != smp_processor_id())
		wfx_vcpu(me)->share.other_cpu = from;
	if (ret <= 0 && wfx_off_cpu(target))
		wfx_mark(vm, target, WFX_CALLED, false);

	return ret;
}

bool wfx_help_is_coming(struct wfx_vm *vm, struct kvm_vcpu *me)
{
	struct kvm_vcpu *vcpu;

	for_each_sibling(vcpu, vm, me, WFX_CALLED) {
		if (is_called(vm, vcpu))
			return true;
	}

	return false;
}

/**
 * wfx_survey - look at the words of waiting siblings
 * @vm: the VM
 * @me: the calling vCPU
 * @found: one without a CPU whose word has changed, one that is parked, and
 *	whether any sibling is getting work done
 */
void wfx_survey(struct wfx_vm *vm, struct kvm_vcpu *me, struct wfx_waiters *found)
{
	struct search waiters = {};
	struct kvm_vcpu *vcpu;

	*found = (struct wfx_waiters){};

	if (wfx_any_waiter(vm))
		waiters = search_start(vm, me, WFX_WAITING);

	while ((vcpu = search_next(&waiters))) {
		bool parked = kvm_wfx_is_parked(vcpu);

		if (kvm_wfx_look(vcpu) != KVM_WFX_WORD_CHANGED) {
			if (parked)
				found->parked = vcpu;
			continue;
		}

		if ((parked || wfx_off_cpu(vcpu)) && !is_called(vm, vcpu)) {
			found->ready = vcpu;
			return;
		}

		found->progress = true;
	}

	if (!found->progress) {
		struct search s = search_start(vm, me, WFX_RUNNING);

		found->progress = search_next(&s);
	}
}

void __wfx_wake_ready(struct wfx_vm *vm, struct kvm_vcpu *me)
{
	struct kvm_vcpu *vcpu;

	for_each_sibling(vcpu, vm, me, WFX_WAITING) {
		if (kvm_wfx_is_parked(vcpu) && kvm_wfx_look(vcpu) == KVM_WFX_WORD_CHANGED)
			kvm_wfx_unpark(vcpu);
	}
}

/* Would it run, if given a CPU? Never true of a waiter with nothing to do. */
static bool could_use_cpu(struct wfx_vm *vm, struct kvm_vcpu *vcpu)
{
	if (!wfx_off_cpu(vcpu) || is_called(vm, vcpu))
		return false;
	if (wfx_is(vm, vcpu, WFX_WAITING))
		return kvm_wfx_can_take_irq(vcpu);

	return READ_ONCE(vcpu->ready) || kvm_wfx_is_parked(vcpu);
}

struct kvm_vcpu *wfx_find_summoned(struct wfx_vm *vm, struct kvm_vcpu *sender, u64 now)
{
	struct kvm_vcpu *vcpu;

	for_each_sibling(vcpu, vm, sender, WFX_SUMMONED) {
		struct wfx_vcpu *v = wfx_vcpu(vcpu);

		if ((s64)(now - READ_ONCE(v->ipi.sent_at)) > SGI_MAX_AGE_NS)
			wfx_mark(vm, vcpu, WFX_SUMMONED, false);
		else if (READ_ONCE(v->ipi.sender) == sender && could_use_cpu(vm, vcpu))
			return vcpu;
	}

	return NULL;
}

struct kvm_vcpu *wfx_find_pending(struct wfx_vm *vm, struct kvm_vcpu *me)
{
	struct kvm_vcpu *vcpu;

	for_each_sibling(vcpu, vm, me, WFX_DISPLACED) {
		if (kvm_wfx_can_take_irq(vcpu) && !is_called(vm, vcpu))
			return vcpu;
	}

	for_each_sibling(vcpu, vm, me, WFX_WAITING) {
		if (could_use_cpu(vm, vcpu))
			return vcpu;
	}

	return NULL;
}

/*
 * The one displaced last: had an earlier one held the lock, somebody would have
 * run into it before now.
 */
struct kvm_vcpu *wfx_find_displaced(struct wfx_vm *vm, struct kvm_vcpu *me, bool in_kernel)
{
	struct kvm_vcpu *vcpu, *best = NULL;
	u64 latest = 0;

	for_each_sibling(vcpu, vm, me, WFX_DISPLACED) {
		u64 left_at = READ_ONCE(wfx_vcpu(vcpu)->left_at);

		if (left_at >= latest && (!in_kernel || vcpu_mode_priv(vcpu)) &&
		    !is_called(vm, vcpu)) {
			latest = left_at;
			best = vcpu;
		}
	}

	return best;
}

static struct kvm_vcpu *find_woken(struct wfx_vm *vm, struct kvm_vcpu *me)
{
	struct kvm_vcpu *vcpu;

	for_each_sibling(vcpu, vm, me, WFX_SUMMONED) {
		if (could_use_cpu(vm, vcpu))
			return vcpu;
	}

	return NULL;
}

/* The calling vCPU halts. Its CPU must not idle while a sibling lacks one. */
void wfx_fill_cpu(struct wfx_vm *vm, struct kvm_vcpu *me)
{
	struct wfx_waiters waiters;
	struct kvm_vcpu *next;

	wfx_survey(vm, me, &waiters);
	if (waiters.ready) {
		wfx_call(vm, me, waiters.ready, KVM_WFX_BOOST_WORD);
		return;
	}

	next = wfx_find_displaced(vm, me, false);
	if (wfx_crowded()) {
		if (next)
			kvm_wfx_unpark(next);
		return;
	}

	if (next) {
		wfx_call(vm, me, next, KVM_WFX_BOOST_HEURISTIC);
		return;
	}

	/* Spinning on a CPU that is free anyway, a parked waiter sees its word change */
	next = find_woken(vm, me);
	if (next)
		wfx_call(vm, me, next, KVM_WFX_BOOST_PENDING);
	else if (waiters.parked)
		kvm_wfx_unpark(waiters.parked);
}

/* The one queued here that is least likely to hold a lock */
struct kvm_vcpu *wfx_find_spare(struct wfx_vm *vm, struct kvm_vcpu *me)
{
	struct kvm_vcpu *vcpu, *best = NULL;
	u64 earliest = U64_MAX;

	for_each_sibling(vcpu, vm, me, WFX_DISPLACED) {
		struct wfx_vcpu *v = wfx_vcpu(vcpu);
		u64 left_at = READ_ONCE(v->left_at);

		if (READ_ONCE(v->last_cpu) == smp_processor_id() && left_at < earliest &&
		    !kvm_wfx_is_parked(vcpu) && !is_called(vm, vcpu)) {
			earliest = left_at;
			best = vcpu;
		}
	}

	return best;
}
