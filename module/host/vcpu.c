// SPDX-License-Identifier: GPL-2.0-only
/* Where events arrive; a vCPU's settings, and its way on and off its CPU */

#include "spun.h"
#include "vcpu.h"

unsigned int wfx_parts __read_mostly;

void wfx_vm_init(struct wfx_vm *vm, struct kvm *kvm)
{
	vm->kvm = kvm;
	raw_spin_lock_init(&vm->lock);
	memset(vm->overrides, WFX_INHERIT, sizeof(vm->overrides));
}

/* At least once before the first callback. kvm_wfx_policy_changed() brings it into force. */
void wfx_vm_configure(struct wfx_vm *vm, const struct wfx_settings *settings)
{
	guard(raw_spinlock_irqsave)(&vm->lock);

	vm->settings = *settings;
	WRITE_ONCE(vm->generation, vm->generation + 1);
}

/* As for wfx_vm_configure() */
void wfx_vm_override(struct wfx_vm *vm, enum kvm_wfx_insn insn,
		     const struct wfx_overrides *overrides)
{
	guard(raw_spinlock_irqsave)(&vm->lock);

	vm->overrides[insn] = *overrides;
	WRITE_ONCE(vm->generation, vm->generation + 1);
}

static enum wfx_trap_mode mode_of(struct wfx_vm *vm, struct wfx_vcpu *v, enum kvm_wfx_insn insn,
				  enum wfx_trap_mode inherited)
{
	int mode = vm->overrides[insn].mode[vcpu_of(v)->vcpu_idx];

	return mode == WFX_INHERIT ? inherited : mode;
}

/* With a copy, one callback sees one set of settings, less those of missing parts */
void wfx_copy_settings(struct wfx_vm *vm, struct wfx_vcpu *v)
{
	u32 switch_ns = v->settings.switch_ns ?: WFX_SWITCH_NS;

	scoped_guard(raw_spinlock_irqsave, &vm->lock) {
		v->settings = vm->settings;
		v->settings.wfe = mode_of(vm, v, KVM_WFX_WFE, vm->settings.wfe);
		v->settings.wfi = mode_of(vm, v, KVM_WFX_WFI, vm->settings.wfi);
		v->generation = vm->generation;
	}

	if (!(wfx_parts & KVM_WFX_PART_DEFERRAL))
		v->settings.defer_ns = 0;
	if (!(wfx_parts & KVM_WFX_PART_HINTS))
		v->settings.pv = 0;
	/* pKVM keeps the registers to itself after an exit for an interrupt */
	if (is_protected_kvm_enabled())
		v->settings.sample_ns = 0;

	v->vm = vm;
	v->settings.switch_ns = switch_ns;
	v->recheck_at = jiffies;
	v->contended_until = jiffies;
	wfx_lose_pace(&v->pace);
	wfx_sampler_stop(&v->sampler);
	wfx_end_doze(v);
	WRITE_ONCE(v->stands_back, false);
	v->cannot_yield = false;
	v->apart = false;
}

static bool may_meet(struct kvm_vcpu *sibling)
{
	struct task_struct *task = kvm_wfx_task(sibling);
	struct wfx_vcpu *state = kvm_wfx_priv(sibling);

	if (task)
		return cpumask_intersects(&task->cpus_mask, &current->cpus_mask);

	/* It is in the VMM */
	return vcpu_has_run_once(sibling) &&
	       cpumask_test_cpu(READ_ONCE(state->last_cpu), &current->cpus_mask);
}

/* Only KVM counts the exits of a rest. If root clears its count, that costs one wrong guess. */
static bool is_jammed(struct wfx_vcpu *v)
{
	u64 exits = vcpu_of(v)->stat.wfe_exit_stat, now = ktime_get_ns();

	if (v->stands_back && wfx_crowded() &&
	    wfx_is_jam(&v->settings, exits - v->checked_exits, now - v->checked_at))
		WRITE_ONCE(v->vm->jammed_until, jiffies + msecs_to_jiffies(WFX_JAM_MS));
	v->checked_exits = exits;
	v->checked_at = now;

	return time_before(jiffies, READ_ONCE(v->vm->jammed_until));
}

void __wfx_check_reach(struct wfx_vcpu *v)
{
	enum kvm_wfx_sched sched = kvm_wfx_sched(vcpu_of(v));
	struct wfx_reach_view view = {
		.foreign = sched == KVM_WFX_SCHED_OTHER,
		.limited = sched == KVM_WFX_SCHED_QUOTA || sched == KVM_WFX_SCHED_REALTIME,
		.cpus_enough = wfx_has_cpus_enough(v),
		.siblings = wfx_nr_vcpus(v->vm) - 1,
		.jammed = is_jammed(v),
		.seeks = wfx_seeks_safe_points(&v->settings) && wfx_preempts_lazily() &&
			 !is_protected_kvm_enabled(),
		.deaf = kvm_wfx_test(vcpu_of(v), KVM_WFX_DIRECT_IRQS),
	};
	struct kvm_vcpu *vcpu;
	unsigned long i;

	kvm_for_each_vcpu(i, vcpu, v->vm->kvm) {
		view.meets_sibling = vcpu != vcpu_of(v) && may_meet(vcpu);
		if (view.meets_sibling)
			break;
	}

	/* One rest can follow another, with no halt seen in between */
	v->metered = sched != KVM_WFX_SCHED_FAIR;
	WRITE_ONCE(v->stands_back, wfx_stands_back(&view));
	v->cannot_yield = v->stands_back && sched == KVM_WFX_SCHED_REALTIME &&
			  wfx_waits_are_ours(&v->settings);
	v->apart = !view.meets_sibling && !v->stands_back;
	v->recheck_at = jiffies + msecs_to_jiffies(WFX_RECHECK_MS(wfx_nr_vcpus(v->vm)));
}

static void note_starvation(struct wfx_vm *vm)
{
	u64 until = ktime_get_mono_fast_ns() + WFX_STARVED_HOLD_NS;

	/* Every vCPU reads this at every entry */
	if ((s64)(until - READ_ONCE(vm->starved_until)) > WFX_STARVED_HOLD_NS / 8)
		WRITE_ONCE(vm->starved_until, until);
}

/* Untrapped WFI and polling both keep a CPU that looks busy to the scheduler */
static bool minds_company(struct wfx_vcpu *v)
{
	return wfx_times_idles(v) || (v->settings.pv & KVM_WFX_PV_IDLE);
}

static void load(struct wfx_vcpu *v, bool others_ran)
{
	wfx_mark(v->vm, v, WFX_RUNNING, true);
	wfx_mark(v->vm, v, WFX_DISPLACED, false);
	wfx_mark(v->vm, v, WFX_SUSPECT, false);
	wfx_mark(v->vm, v, WFX_UNCLEARED, false);

	if (v->last_cpu != smp_processor_id())
		v->other_cpu = v->last_cpu;
	v->runnable = 0;
	wfx_spun_load(v);

	if (!wfx_off_cpu(v))
		return;

	if (current->sched_info.run_delay - v->run_delay > WFX_STARVED_NS)
		note_starvation(v->vm);
	if (v->preempted_at && minds_company(v))
		wfx_company_seen(&v->company, v->preempted_at);
	if (others_ran && minds_company(v))
		wfx_company_seen(&v->company, ktime_get_ns());
}

/* The run queue is locked */
static void schedule_out(struct wfx_vcpu *v)
{
	bool preempted = vcpu_of(v)->preempted, parked = kvm_wfx_is_parked(vcpu_of(v));

	v->run_delay = current->sched_info.run_delay;
	v->preempted_at = 0;
	v->deferral.used = false;

	if (v->wait.recognised) {
		v->wait.slow = true;
		wfx_join_waiters(v);
	} else if ((preempted || parked) && !v->drowsy) {
		WRITE_ONCE(v->left_at, ktime_get_mono_fast_ns());
		wfx_mark(v->vm, v, WFX_DISPLACED, true);
		wfx_mark(v->vm, v, WFX_SUSPECT, wfx_in_kernel(v));
		wfx_mark(v->vm, v, WFX_UNCLEARED, !wfx_has_unlocked(v));
		v->displaced = !v->halted;
		v->preempted_at = preempted ? v->left_at : 0;
	}

	/* It is on no run queue, but siblings may have to wait for it */
	if (parked && !v->dozing)
		note_starvation(v->vm);

	/* Another task runs next. One that preempts is in a hurry: note it at the next load. */
	if (!v->preempted_at && minds_company(v) &&
	    kvm_wfx_cpu_runnable(smp_processor_id()) > task_is_running(current))
		wfx_company_seen(&v->company, ktime_get_mono_fast_ns());
}

static void put(struct wfx_vcpu *v)
{
	/* If it stays in the VMM, it leaves idle the CPU that a sibling gave it */
	if (wfx_off_cpu(v)) {
		schedule_out(v);
	} else {
		wfx_unpark(v, wfx_find_displaced(v));
		/* With interrupts off, it only begins a rest */
		if (!irqs_disabled())
			wfx_doze_left(&v->doze);
	}

	wfx_mark(v->vm, v, WFX_RUNNING, false);
	wfx_mark(v->vm, v, WFX_CALLED, false);
	WRITE_ONCE(v->last_cpu, smp_processor_id());

	wfx_spun_put(v);
	v->creditor = NULL;
	v->switch_start = 0;
	wfx_convoy_stop(&v->convoy);
	wfx_sampler_pause(&v->sampler);
	if (v->deferral.start)
		wfx_end_deferral(v, ktime_get_mono_fast_ns(), false);
}

void wfx_event(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_event ev)
{
	struct wfx_vcpu *v = wfx_current(p, vcpu);

	switch (ev.type) {
	case KVM_WFX_LOAD:
		return load(v, ev.others_ran);
	case KVM_WFX_PUT:
		return put(v);
	case KVM_WFX_HALT:
		return wfx_halt(v);
	case KVM_WFX_SGI:
		return wfx_sgi(v, kvm_wfx_priv(ev.target));
	case KVM_WFX_WAIT:
		return wfx_wait(v, ev.answer);
	case KVM_WFX_SPUN:
		/* A module that was loaded meanwhile has not seen this wait begin */
		if (v->wait.recognised)
			wfx_word_wait(v, ktime_get_ns(), ev.answer);
		return;
	case KVM_WFX_WAITED:
		return wfx_waited(v, ev.outcome);
	case KVM_WFX_EXITED:
		return wfx_exited(v, ev.answer);
	}
}
