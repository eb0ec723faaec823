/* SPDX-License-Identifier: GPL-2.0-only */
/* Every constant of the policy. how-it-works.rst has the reason for each. Times are in ns. */
#ifndef KVM_WFX_CONSTANTS_H
#define KVM_WFX_CONSTANTS_H

#include <linux/time64.h>

#define WFX_US(n)	((n) * NSEC_PER_USEC)
#define WFX_MS(n)	((n) * NSEC_PER_MSEC)

/* Waiting and handing over */
#define WFX_SWITCH_NS		WFX_US(8)
#define WFX_CALL_NS		(3 * WFX_SWITCH_NS)
#define WFX_EVENT_NS		WFX_US(100)
#define WFX_TURN_NS		WFX_US(100)
#define WFX_SLICE_NS		(2 * WFX_CALL_NS)
#define WFX_CONVOY_WAITS	3

/* Pressure */
#define WFX_PRESSURE		16
#define WFX_RELIEF		4

/* The timer */
#define WFX_BACK_OFF		2
#define WFX_SAMPLE_MAX_NS	WFX_MS(4)
#define WFX_DEAR_STEPS		24

/* Deferral */
#define WFX_OVERRUN_PRICE	128
#define WFX_OVERRUN_CREDIT	2

/* Idling in WFE */
#define WFX_FROZEN_MS		32
#define WFX_STILL_MS		1000
#define WFX_AT_ONCE_NS		WFX_US(500)
#define WFX_WORK_GAPS		4

/* Idling in WFI */
#define WFX_SHARED_NS		WFX_MS(50)
#define WFX_IDLE_STREAK		4
#define WFX_IDLE_LEASE_NS	WFX_MS(64)
#define WFX_IDLE_WASTE		64

#endif /* KVM_WFX_CONSTANTS_H */
