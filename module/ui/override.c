// SPDX-License-Identifier: GPL-2.0-only
/* vcpu_wfe_trap and vcpu_wfi_trap: traps that single vCPUs have in place of their VM's */

#include "ui.h"

#include <linux/slab.h>

static int parse_mode(const char *word, int *mode)
{
	if (strcasecmp(word, WFX_INHERIT_WORD))
		return wfx_knob_parse(WFX_WFE_TRAP, word, WFX_INHERIT, mode);

	*mode = WFX_INHERIT;

	return 0;
}

/* "MODE LIST", or "inherit" for every vCPU */
static int parse_line(char *line, struct wfx_overrides *overrides)
{
	DECLARE_BITMAP(vcpus, KVM_MAX_VCPUS);
	int mode, i, ret = parse_mode(strsep(&line, " \t"), &mode);

	ret = ret ?: bitmap_parselist(line ?: mode == WFX_INHERIT ? "all" : "", vcpus,
				      KVM_MAX_VCPUS);
	if (ret)
		return ret == -EOVERFLOW ? -ERANGE : ret;
	if (bitmap_empty(vcpus, KVM_MAX_VCPUS))
		return -EINVAL;

	for_each_set_bit(i, vcpus, KVM_MAX_VCPUS)
		overrides->mode[i] = mode;

	return 0;
}

static enum kvm_wfx_insn insn_of(int key)
{
	return key == WFX_VCPU_WFE_TRAP ? KVM_WFX_WFE : KVM_WFX_WFI;
}

static void put_in_force(struct wfx_device *d, int key, const struct wfx_overrides *overrides,
			 enum wfx_writer writer)
{
	if (!wfx_claim(d, key, writer))
		return;

	wfx_vm_override(&d->vm, insn_of(key), overrides);
	kvm_wfx_policy_changed(d->vm.kvm);
}

int wfx_overrides_store(struct wfx_device *d, int key, const char *text, enum wfx_writer writer)
{
	char *copy __free(kfree) = kstrdup(text, GFP_KERNEL);
	struct wfx_overrides overrides;
	char *rest, *line;

	if (!copy)
		return -ENOMEM;

	guard(mutex)(&d->lock);

	overrides = d->vm.overrides[insn_of(key)];
	rest = strim(copy);
	while ((line = strsep(&rest, "\n"))) {
		int ret = parse_line(strim(line), &overrides);

		if (ret)
			return ret;
	}

	put_in_force(d, key, &overrides, writer);

	return 0;
}

int wfx_overrides_show(struct wfx_device *d, int key, char *page)
{
	const char *const *words = wfx_knobs[WFX_WFE_TRAP].words;
	int len = 0;

	guard(mutex)(&d->lock);

	for (int mode = 0; words[mode]; mode++) {
		DECLARE_BITMAP(vcpus, KVM_MAX_VCPUS) = {};

		for (unsigned int i = 0; i < KVM_MAX_VCPUS; i++)
			__assign_bit(i, vcpus, d->vm.overrides[insn_of(key)].mode[i] == mode);

		if (!bitmap_empty(vcpus, KVM_MAX_VCPUS))
			len += sysfs_emit_at(page, len, "%s %*pbl\n", words[mode], KVM_MAX_VCPUS,
					     vcpus);
	}

	return len ?: sysfs_emit(page, WFX_INHERIT_WORD "\n");
}

int wfx_override_from_cap(struct wfx_device *d, int key, unsigned int vcpu, u64 arg)
{
	struct wfx_overrides overrides;
	int mode = WFX_INHERIT;

	if (arg != KVM_WFX_TRAP_INHERIT && wfx_knob_from_cap(WFX_WFE_TRAP, arg, &mode))
		return -EINVAL;

	guard(mutex)(&d->lock);

	if (d->knobs[WFX_LOCKED])
		return -EPERM;

	overrides = d->vm.overrides[insn_of(key)];
	overrides.mode[vcpu] = mode;
	put_in_force(d, key, &overrides, WFX_FROM_VMM);

	return 0;
}
