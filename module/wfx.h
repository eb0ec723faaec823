/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's state, and what its files offer each other */
#ifndef KVM_WFX_H
#define KVM_WFX_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/device.h>

#include <asm/kvm_emulate.h>

#include "decide.h"
#include "imports.h"
#include "knob.h"

/* Sets of vCPUs, by index. A vCPU changes only its own bit, but for the last two. */
enum wfx_set {
	/* Has a CPU, and is not in a recognised wait */
	WFX_RUNNING,
	/* In a recognised wait, with or without a CPU */
	WFX_WAITING,
	/* Lost its CPU, or stepped aside, while it had work to do */
	WFX_DISPLACED,
	/* Has not entered the guest since a sibling sent it an SGI */
	WFX_SUMMONED,
	/* A sibling has just given it a CPU */
	WFX_CALLED,
	WFX_NR_SETS
};

struct wfx_vm {
	struct kvm_wfx_policy policy;
	struct kvm *kvm;

	/* Held to write @knobs; vCPUs read them without it */
	struct mutex lock;
	int knobs[WFX_NR_KNOBS];

	unsigned long name;
	struct device dev;

	/* Until then, the VM counts as short of CPUs; 0 if it does not */
	u64 starved_until;
	/* Until that jiffy, a vCPU that shares CPUs with its siblings may be resting */
	unsigned long resting_until;

	unsigned long sets[WFX_NR_SETS][BITS_TO_LONGS(KVM_MAX_VCPUS)] ____cacheline_aligned;
};

/* Lives in the kernel's vCPU. Siblings read the fields marked "shared". */
struct wfx_vcpu {
	/* vcpu.c */
	u64 left_at;		/* shared: when it last became WFX_DISPLACED */
	int last_cpu;
	bool halted;		/* its last exit was a halt */

	/* siblings.c */
	u16 cursor;		/* where the next search starts */
	u64 called_at;		/* shared, and written by the caller */

	/* trap.c */
	u8 trap_state[KVM_WFX_NR_INSNS];	/* shared */
	struct wfx_company company;
	struct wfx_idle idle;
	u64 starved_until;	/* the VM's, when it last looked */
	u8 spare_exits;		/* WFEs that may still trap for that alone */
	bool direct_irqs;	/* as in wfx_wfi_view, at its last halt */
	bool metered;		/* likewise, or when reach.c last checked */
	u64 halt_start;
	u64 run_delay;		/* of its thread, when it left its CPU */
	u64 switches;		/* of that CPU, at that time */
	u64 preempted_at;	/* that time, if it left for another task */

	/* reach.c */
	struct {
		unsigned long check_at;	/* in jiffies */
		bool stands_back;	/* shared */
		bool vain_wait;		/* the policy added nothing to its last exit, a WFE */
		u8 vain_waits;		/* such waits in a row */
		u8 crowded_exits;	/* in a row, without a halt */
	} reach;

	/* wait.c */
	struct {
		u64 start;
		u64 resumed_at;
		u64 pc;
		u64 timeouts_before;
		u32 auto_window_ns;
		u8 timeouts;
		bool recognised;
		bool deaf;	/* as in wfx_view */
		bool spinning;
	} wait;

	/* ipi.c */
	struct {
		struct kvm_vcpu *sender;	/* shared, and written by it */
		u64 sent_at;			/* likewise */
		struct kvm_vcpu *owed;
		u64 check_at;
		u8 checks;
	} ipi;

	/* convoy.c */
	struct {
		u64 entered_at;
		unsigned long wait_pc;
		unsigned long probe_pc;
		u32 delay_ns;
		bool armed;
		u8 probes;
		u8 turns;
	} convoy;

	/* share.c */
	struct {
		u64 spread_at;
		u64 give_way_at;
		int other_cpu;		/* where it last came from, or took a sibling from */
		unsigned int runnable;	/* on its CPU, at its last entry in this turn */
		bool too_early;		/* a neighbour waits, but is not eligible yet */
	} share;

	/* defer.c */
	struct {
		u64 start;
		u64 sgi_exit;
		struct kvm_vcpu *sleeper;	/* a target of that exit's SGIs that slept */
		u64 repaid_at;
		bool used;
		bool on_credit;
		bool displaced;
	} defer;
};

static_assert(sizeof(struct wfx_vcpu) <= sizeof_field(struct kvm_wfx_vcpu, priv));

/* Only with preemption off, as in every callback: put() and load() change this state */
static inline struct wfx_vcpu *wfx_vcpu(struct kvm_vcpu *vcpu)
{
	return kvm_wfx_priv(vcpu);
}

static inline struct wfx_vm *to_wfx_vm(struct kvm_wfx_policy *p)
{
	return container_of(p, struct wfx_vm, policy);
}

static inline struct wfx_vm *dev_to_wfx_vm(struct device *dev)
{
	return container_of(dev, struct wfx_vm, dev);
}

static inline int wfx_knob(const struct wfx_vm *vm, enum wfx_knob knob)
{
	return READ_ONCE(vm->knobs[knob]);
}

static inline unsigned int wfx_nr_vcpus(const struct wfx_vm *vm)
{
	return atomic_read(&vm->kvm->online_vcpus);
}

static inline bool wfx_is(struct wfx_vm *vm, struct kvm_vcpu *vcpu, enum wfx_set set)
{
	return test_bit(vcpu->vcpu_idx, vm->sets[set]);
}

/* The sets are read far more often than they change: spare their cache lines */
static inline void wfx_mark(struct wfx_vm *vm, struct kvm_vcpu *vcpu, enum wfx_set set, bool in)
{
	if (wfx_is(vm, vcpu, set) != in)
		assign_bit(vcpu->vcpu_idx, vm->sets[set], in);
}

static inline bool wfx_any(struct wfx_vm *vm, enum wfx_set set)
{
	for (unsigned int i = 0; i < BITS_TO_LONGS(wfx_nr_vcpus(vm)); i++) {
		if (READ_ONCE(vm->sets[set][i]))
			return true;
	}

	return false;
}

static inline bool wfx_off_cpu(struct kvm_vcpu *vcpu)
{
	return READ_ONCE(vcpu->scheduled_out);
}

/* Does another task want this CPU? */
static inline bool wfx_crowded(void)
{
	return kvm_wfx_cpu_runnable(smp_processor_id()) > 1;
}

/* The longest park, or 0 if the VM's vCPUs do not park */
static inline u32 wfx_park_limit(const struct wfx_vm *vm)
{
	/* A resting sibling would wake nobody, and its yields do not find a parked vCPU */
	if (time_before(jiffies, READ_ONCE(vm->resting_until)))
		return 0;

	return wfx_knob(vm, WFX_YIELD) == KVM_WFX_YIELD_WAITER ? wfx_knob(vm, WFX_PARK_NS) : 0;
}

/* Any other yield, and a fixed window, are the operator's own wish */
static inline bool wfx_waits_are_ours(const struct wfx_vm *vm)
{
	return wfx_knob(vm, WFX_YIELD) == KVM_WFX_YIELD_WAITER && wfx_knob(vm, WFX_SPIN_NS) <= 0;
}

/* settings.c */
void wfx_settings_init(void);
void wfx_settings_start(struct wfx_vm *vm, bool existing);
int wfx_param(enum wfx_knob knob);
void wfx_set(struct wfx_vm *vm, enum wfx_knob knob, int value);
int wfx_set_from_cap(struct kvm_wfx_policy *p, unsigned int setting, u64 arg);

/* vm.c, sysfs.c, stats.c, host.c */
struct kvm_wfx_policy *wfx_vm_attach(struct kvm *kvm, bool existing);
void wfx_vm_detach(struct kvm_wfx_policy *p);
void wfx_vm_first_run(struct kvm_wfx_policy *p);
extern const struct class wfx_class;
extern const struct attribute_group wfx_stats_group;
extern const struct attribute_group wfx_vcpu_stats_group;
extern const struct attribute_group wfx_host_group;

/* vcpu.c */
void wfx_vcpu_load(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu);
void wfx_vcpu_put(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu);
void wfx_vcpu_enter(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry);
void wfx_vcpu_halt(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu);
void wfx_resched(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act);

/*
 * A waiter joins WFX_WAITING, parks, and then looks at its word; see the kernel's
 * sleep_until(). If that look missed a store of this guest's, this finds the waiter.
 */
static inline bool wfx_any_waiter(struct wfx_vm *vm)
{
	/* Orders the guest's stores before the reads of the set, the parks and the words */
	smp_mb();

	return wfx_any(vm, WFX_WAITING);
}

/* siblings.c */
struct wfx_waiters {
	struct kvm_vcpu *ready;
	struct kvm_vcpu *parked;
	bool progress;
};

void wfx_survey(struct wfx_vm *vm, struct kvm_vcpu *me, struct wfx_waiters *found);
void __wfx_wake_ready(struct wfx_vm *vm, struct kvm_vcpu *me);
int wfx_call(struct wfx_vm *vm, struct kvm_vcpu *me, struct kvm_vcpu *target,
	     enum kvm_wfx_boost why);
bool wfx_help_is_coming(struct wfx_vm *vm, struct kvm_vcpu *me);
struct kvm_vcpu *wfx_find_summoned(struct wfx_vm *vm, struct kvm_vcpu *sender, u64 now);
struct kvm_vcpu *wfx_find_pending(struct wfx_vm *vm, struct kvm_vcpu *me);
struct kvm_vcpu *wfx_find_displaced(struct wfx_vm *vm, struct kvm_vcpu *me, bool in_kernel);
struct kvm_vcpu *wfx_find_spare(struct wfx_vm *vm, struct kvm_vcpu *me);
void wfx_fill_cpu(struct wfx_vm *vm, struct kvm_vcpu *me);

/* An unlock does not trap: any exit may be the first chance to notice one */
static inline void wfx_wake_ready(struct wfx_vm *vm, struct kvm_vcpu *me)
{
	if (wfx_any_waiter(vm))
		__wfx_wake_ready(vm, me);
}

/* trap.c */
/* A trap state is a reason and, in bit 0, "does not trap" */
#define WFX_NR_TRAP_STATES	(2 * WFX_NR_REASONS)

static inline bool wfx_state_traps(u8 state)
{
	return !(state & 1);
}

const char *wfx_state_reason(u8 state);
void wfx_traps_load(struct wfx_vm *vm, struct kvm_vcpu *vcpu);
void wfx_traps_put(struct wfx_vm *vm, struct kvm_vcpu *vcpu);
void wfx_traps_halt(struct wfx_vm *vm, struct kvm_vcpu *vcpu);
void wfx_traps_wfe(struct kvm_vcpu *vcpu);
bool wfx_is_starved(struct wfx_vm *vm);
void wfx_choose_traps(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry,
		      bool crowded);

/* reach.c */
bool wfx_stands_back(struct wfx_vm *vm, struct kvm_vcpu *vcpu);
void wfx_note_wait(struct kvm_vcpu *vcpu, bool helped);
void wfx_spare_callbacks(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_entry *entry,
			 bool crowded);

/* wait.c */
void wfx_wfe(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, bool first,
	     struct kvm_wfx_action *act);
void wfx_wfe_done(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu);

/* ipi.c */
void wfx_sgi(struct kvm_wfx_policy *p, struct kvm_vcpu *vcpu, struct kvm_vcpu *target);
u64 wfx_ipi_enter(struct wfx_vm *vm, struct kvm_vcpu *vcpu);
bool wfx_hand_back(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act);

/* convoy.c */
void wfx_convoy_wait(struct kvm_vcpu *vcpu, u64 now);
void wfx_convoy_handover(struct kvm_vcpu *vcpu);
void wfx_convoy_stop(struct kvm_vcpu *vcpu);
u64 wfx_convoy_enter(struct wfx_vm *vm, struct kvm_vcpu *vcpu);
bool wfx_step_aside(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act);

/* share.c */
void wfx_spread(struct wfx_vm *vm, struct kvm_vcpu *vcpu);
u64 wfx_give_way(struct wfx_vm *vm, struct kvm_vcpu *vcpu, unsigned int runnable);

/* defer.c */
void wfx_defer_sgi(struct kvm_vcpu *vcpu, struct kvm_vcpu *target);
void wfx_defer(struct wfx_vm *vm, struct kvm_vcpu *vcpu, struct kvm_wfx_action *act);
void wfx_defer_put(struct kvm_vcpu *vcpu);
void wfx_defer_enter(struct kvm_vcpu *vcpu);
bool wfx_must_stay(struct wfx_vm *vm, struct kvm_vcpu *vcpu);

#endif /* KVM_WFX_H */
