// SPDX-License-Identifier: GPL-2.0
/* What the knobs, and the module parameters of the same names, accept and show. */
#include "../lib/harness.h"

#define TOO_BIG_FOR_U64	"18446744073709551616"
#define TOO_BIG_FOR_U32	"4294967296"

WFX_SUITE(knob);

FIXTURE_VARIANT(knob) {
	const char *name;
	bool is_choice;
	const char *good[6];
	const char *invalid[6];
	const char *out_of_range[6];
};

FIXTURE_VARIANT_ADD(knob, wfe_trap) {
	"wfe_trap", true,
	.good = { "stock", "auto", "trap", "notrap" },
	.invalid = { "1", "tra", "traps", "trap notrap", "waiter" },
};

FIXTURE_VARIANT_ADD(knob, wfi_trap) {
	"wfi_trap", true,
	.good = { "stock", "auto", "trap", "notrap" },
	.invalid = { "0", "no trap", "none" },
};

FIXTURE_VARIANT_ADD(knob, yield) {
	"yield", true,
	.good = { "stock", "pending", "ipi", "waiter", "none" },
	.invalid = { "3", "auto", "ipi,waiter" },
};

FIXTURE_VARIANT_ADD(knob, spin_ns) {
	"spin_ns",
	.good = { "auto", "0", "1", "1000000" },
	.invalid = { "stock", "0x10", "10us", "1.5", "1 2" },
	.out_of_range = { "1000001", "-1", "4294967295", "18446744073709551615", TOO_BIG_FOR_U64 },
};

FIXTURE_VARIANT_ADD(knob, park_ns) {
	"park_ns",
	.good = { "0", "10000", "10000000" },
	.invalid = { "auto", "stock", "1e6" },
	.out_of_range = { "1", "9999", "10000001", "-10000", TOO_BIG_FOR_U32 },
};

FIXTURE_VARIANT_ADD(knob, defer_ns) {
	"defer_ns",
	.good = { "0", "1", "1000000" },
	.invalid = { "auto", "off" },
	.out_of_range = { "1000001", "-1", TOO_BIG_FOR_U32, TOO_BIG_FOR_U64 },
};

FIXTURE_VARIANT_ADD(knob, sample_ns) {
	"sample_ns",
	.good = { "auto", "0", "10000", "10000000" },
	.invalid = { "stock", "off" },
	.out_of_range = { "1", "9999", "10000001", "-1", TOO_BIG_FOR_U32 },
};

FIXTURE_VARIANT_ADD(knob, pv) {
	"pv",
	.good = { "none", "spinlock", "preempted idle", "preempted defer spinlock idle" },
	.invalid = { "1", "all", "none idle", "idle,", "defer spin" },
};

FIXTURE_VARIANT_ADD(knob, halt_poll_ns) {
	"halt_poll_ns",
	.good = { "stock", "0", "10000000" },
	.invalid = { "auto", "10ms" },
	.out_of_range = { "10000001", "-1", "4294967295", TOO_BIG_FOR_U64 },
};

FIXTURE_VARIANT_ADD(knob, locked) {
	"locked",
	.good = { "0", "1" },
	.invalid = { "locked", "auto" },
	.out_of_range = { "2", "-1" },
};

/* A choice shows all of its values, with the chosen one in brackets. */
static const char *shown(const FIXTURE_VARIANT(knob) * knob, const char *value)
{
	const char *text = "";

	if (!knob->is_choice)
		return value;
	for (const char * const *good = knob->good; *good; good++)
		text = wfx_format(strcmp(*good, value) ? "%s %s" : "%s [%s]", text, *good);
	return text + 1;
}

WFX_TEST(knob, reads_back)
{
	struct wfx_vm *vm = wfx_vm_new(0);

	for (const char * const *good = variant->good; *good; good++) {
		EXPECT_EQ(0, wfx_try_write(vm->dir, variant->name, *good));
		EXPECT_STREQ(shown(variant, *good), wfx_read(vm->dir, variant->name));
		EXPECT_EQ(0, wfx_try_write(WFX_PARAMS, variant->name, *good));
		EXPECT_STREQ(*good, wfx_read(WFX_PARAMS, variant->name));
	}
}

WFX_TEST(knob, ignores_case_and_white_space)
{
	struct wfx_vm *vm = wfx_vm_new(0);

	for (const char * const *good = variant->good; *good; good++) {
		char *untidy = wfx_format(" \t%s \r\n", *good);

		for (char *c = untidy; *c; c++)
			*c = toupper(*c);
		EXPECT_EQ(0, wfx_try_write(vm->dir, variant->name, untidy));
		EXPECT_STREQ(*good, wfx_get(vm, variant->name));
		EXPECT_EQ(0, wfx_try_write(WFX_PARAMS, variant->name, untidy));
		EXPECT_STREQ(*good, wfx_read(WFX_PARAMS, variant->name));
	}
}

static void expect_refused_in(struct __test_metadata *_metadata, const char *dir, const char *knob,
			      const char *text, int err)
{
	const char *before = wfx_read(dir, knob);

	EXPECT_EQ(err, wfx_try_write(dir, knob, text))
		TH_LOG("\"%.40s\" to %s/%s", text, dir, knob);
	EXPECT_STREQ(before, wfx_read(dir, knob));
}

static void expect_refused(struct __test_metadata *_metadata, struct wfx_vm *vm, const char *knob,
			   const char *text, int err)
{
	expect_refused_in(_metadata, vm->dir, knob, text, err);
	expect_refused_in(_metadata, WFX_PARAMS, knob, text, err);
}

WFX_TEST(knob, refuses_bad_values)
{
	struct wfx_vm *vm = wfx_vm_new(0);
	char long_word[1000] = "";

	memset(long_word, 'x', sizeof(long_word) - 1);
	wfx_write(vm->dir, variant->name, variant->good[1]);

	expect_refused(_metadata, vm, variant->name, "\n", EINVAL);
	expect_refused(_metadata, vm, variant->name, long_word, EINVAL);
	for (const char * const *bad = variant->invalid; *bad; bad++)
		expect_refused(_metadata, vm, variant->name, *bad, EINVAL);
	for (const char * const *bad = variant->out_of_range; *bad; bad++)
		expect_refused(_metadata, vm, variant->name, *bad, ERANGE);
}

WFX_TEST(knob, parameter_is_for_new_vms_and_default)
{
	const char *first = variant->good[0], *second = variant->good[1];
	struct wfx_vm *old;

	wfx_write(WFX_PARAMS, variant->name, first);
	old = wfx_vm_new(0);
	wfx_write(WFX_PARAMS, variant->name, second);
	EXPECT_STREQ(second, wfx_get(wfx_vm_new(0), variant->name));
	EXPECT_STREQ(first, wfx_get(old, variant->name));

	wfx_write(old->dir, variant->name, "default");
	EXPECT_STREQ(second, wfx_get(old, variant->name));

	wfx_write(WFX_PARAMS, variant->name, first);
	EXPECT_STREQ(second, wfx_get(old, variant->name));
	wfx_write(old->dir, variant->name, " Default\r\n");
	EXPECT_STREQ(first, wfx_get(old, variant->name));
}
