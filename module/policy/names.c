// SPDX-License-Identifier: GPL-2.0-only
/* The policy's words, as tracepoints and sysfs show them */

#include "policy.h"

const char *const wfx_state_names[WFX_NR_STATES] = {
	[WFX_RUNNING]		= "running",
	[WFX_SPINNING]		= "spinning",
	[WFX_PARKED]		= "parked",
	[WFX_PREEMPTED]		= "preempted",
	[WFX_HALTED]		= "halted",
};

const char *const wfx_rank_names[WFX_NR_RANKS] = {
	[WFX_RANK_NONE]		= "none",
	[WFX_RANK_WAITER]	= "waiter",
	[WFX_RANK_BUSY]		= "busy",
	[WFX_RANK_PENDING]	= "pending",
	[WFX_RANK_HOLDER]	= "holder",
	[WFX_RANK_SENDER]	= "sender",
	[WFX_RANK_TARGET]	= "target",
	[WFX_RANK_READY]	= "ready",
};

const char *const wfx_fact_names[WFX_NR_FACTS] = {
	[WFX_FACT_WORD]		= "word",
	[WFX_FACT_KICK]		= "kick",
	[WFX_FACT_OVER]		= "over",
	[WFX_FACT_SEEMS]	= "seems",
	[WFX_FACT_IDLE]		= "idle",
	[WFX_FACT_IRQ]		= "irq",
	[WFX_FACT_DIRECT]	= "direct",
	[WFX_FACT_USER]		= "user",
	[WFX_FACT_SAFE]		= "safe",
	[WFX_FACT_UNLOCKED]	= "unlocked",
	[WFX_FACT_CRITICAL]	= "critical",
	[WFX_FACT_COUNTED]	= "counted",
	[WFX_FACT_RESCHED]	= "resched",
	[WFX_FACT_CROWDED]	= "crowded",
	[WFX_FACT_ARRIVAL]	= "arrival",
	[WFX_FACT_LACKING]	= "lacking",
	[WFX_FACT_WAITERS]	= "waiters",
	[WFX_FACT_COMING]	= "coming",
	[WFX_FACT_OWED]		= "owed",
	[WFX_FACT_HANDOVER]	= "handover",
	[WFX_FACT_HERE]		= "here",
	[WFX_FACT_ELSEWHERE]	= "elsewhere",
	[WFX_FACT_REFUSED]	= "refused",
};

const char *const wfx_rule_names[WFX_NR_RULES] = {
	[WFX_RULE_OVER]		= "over",
	[WFX_RULE_DOZE]		= "doze",
	[WFX_RULE_WINDOW]	= "window",
	[WFX_RULE_UNREAD]	= "unread",
	[WFX_RULE_CALL]		= "call",
	[WFX_RULE_HAND_OVER]	= "hand_over",
	[WFX_RULE_SPIN]		= "spin",
	[WFX_RULE_SLEEP]	= "sleep",
	[WFX_RULE_WORK]		= "work",
	[WFX_RULE_DEFER]	= "defer",
	[WFX_RULE_SHORT_TURN]	= "short_turn",
	[WFX_RULE_HAND_BACK]	= "hand_back",
	[WFX_RULE_STEP_ASIDE]	= "step_aside",
	[WFX_RULE_GIVE_WAY]	= "give_way",
	[WFX_RULE_WAKE]		= "wake",
	[WFX_RULE_SUCCESSOR]	= "successor",
};

const char *const wfx_reason_names[WFX_NR_REASONS] = {
	[WFX_NEW]		= "new",
	[WFX_STOCK]		= "stock",
	[WFX_FORCED]		= "forced",
	[WFX_ALONE]		= "alone",
	[WFX_SHARED]		= "shared",
	[WFX_LONG_IDLE]		= "long_idle",
	[WFX_SHORT_IDLE]	= "short_idle",
	[WFX_METERED]		= "metered",
};
