// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>

#include "../ui/knob.c"

#define FALLBACK	77
#define UNTOUCHED	(-99)

static const struct text_case {
	enum wfx_knob knob;
	const char *text;
	int ret, value;
} text_cases[] = {
	{ WFX_WFE_TRAP, "notrap", 0, KVM_WFX_TRAP_NEVER },
	{ WFX_WFI_TRAP, " \tTrap\r\n", 0, KVM_WFX_TRAP_ALWAYS },
	{ WFX_YIELD, "DEFAULT\n", 0, FALLBACK },
	{ WFX_YIELD, "wait", -EINVAL },
	{ WFX_YIELD, "waiter none", -EINVAL },
	{ WFX_YIELD, "3", -EINVAL },
	{ WFX_YIELD, "\n", -EINVAL },
	{ WFX_SPIN_NS, "Auto", 0, WFX_WORD },
	{ WFX_SPIN_NS, "stock", -EINVAL },
	{ WFX_SPIN_NS, " 010\r\n", 0, 10 },
	{ WFX_SPIN_NS, "1000000", 0, 1000000 },
	{ WFX_SPIN_NS, "1000001", -ERANGE },
	{ WFX_SPIN_NS, "-1", -ERANGE },
	{ WFX_SPIN_NS, "4294967297", -ERANGE },
	{ WFX_SPIN_NS, "9999999999999999999999999999999999999999", -ERANGE },
	{ WFX_SPIN_NS, "20us", -EINVAL },
	{ WFX_SPIN_NS, "1,000", -EINVAL },
	{ WFX_SPIN_NS, "", -EINVAL },
	{ WFX_PARK_NS, "0", 0, 0 },
	{ WFX_PARK_NS, "9999", -ERANGE },
	{ WFX_PARK_NS, "10000", 0, 10000 },
	{ WFX_PARK_NS, "10000001", -ERANGE },
	{ WFX_PV, "None\n", 0, 0 },
	{ WFX_PV, "default", 0, FALLBACK },
	{ WFX_PV, "idle", 0, KVM_WFX_PV_IDLE },
	{ WFX_PV, "spinlock,Preempted\r\n", 0, KVM_WFX_PV_SPINLOCK | KVM_WFX_PV_PREEMPTED },
	{ WFX_PV, " defer ,\tidle  defer ", 0, KVM_WFX_PV_DEFER | KVM_WFX_PV_IDLE },
	{ WFX_PV, "", -EINVAL },
	{ WFX_PV, ",", -EINVAL },
	{ WFX_PV, "idle,", -EINVAL },
	{ WFX_PV, "idle,,defer", -EINVAL },
	{ WFX_PV, "idle none", -EINVAL },
	{ WFX_PV, "defer spin", -EINVAL },
	{ WFX_PV, "1", -EINVAL },
	{ WFX_HALT_POLL_NS, "stock", 0, WFX_WORD },
	{ WFX_LOCKED, "2", -ERANGE },
};

static void text(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(text_cases); i++) {
		const struct text_case *c = &text_cases[i];
		int value = UNTOUCHED, ret = wfx_knob_parse(c->knob, c->text, FALLBACK, &value);

		KUNIT_EXPECT_EQ_MSG(test, ret, c->ret, "\"%s\"", c->text);
		KUNIT_EXPECT_EQ_MSG(test, value, c->ret ? UNTOUCHED : c->value, "\"%s\"", c->text);
	}
}

static void capability(struct kunit *test)
{
	int value = UNTOUCHED;

	KUNIT_EXPECT_EQ(test, wfx_knob_from_cap(WFX_PARK_NS, KVM_WFX_SPIN_AUTO, &value), -EINVAL);
	KUNIT_EXPECT_EQ(test, wfx_knob_from_cap(WFX_YIELD, BIT_ULL(32) | 1, &value), -EINVAL);
	KUNIT_EXPECT_EQ(test, wfx_knob_from_cap(WFX_YIELD, 5, &value), -EINVAL);
	KUNIT_EXPECT_EQ(test, value, UNTOUCHED);
	KUNIT_EXPECT_EQ(test, wfx_knob_from_cap(WFX_SPIN_NS, KVM_WFX_SPIN_AUTO, &value), 0);
	KUNIT_EXPECT_EQ(test, value, WFX_WORD);
}

static struct kunit_case knob_cases[] = {
	KUNIT_CASE(text),
	KUNIT_CASE(capability),
	{}
};

static struct kunit_suite knob_suite = {
	.name = "kvm_wfx_knob",
	.test_cases = knob_cases,
};

kunit_test_suite(knob_suite);
