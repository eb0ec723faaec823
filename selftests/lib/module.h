/* SPDX-License-Identifier: GPL-2.0 */
/* The policy module: loading, its knobs and its parameters. */
#ifndef WFX_MODULE_H
#define WFX_MODULE_H

#include <stdbool.h>

#define WFX_CLASS	"/sys/class/kvm_wfx"
#define WFX_PARAMS	"/sys/module/kvm_wfx/parameters"
#define WFX_NR_KNOBS	10

/* A test may put this module in the place of ours. */
#define WFX_WRONG_POLICY	"kvm_wfx_wrong"

struct wfx_knob {
	const char *name;
	const char *mainline;	/* the value that asks for mainline's behaviour */
	const char *other;	/* a valid value that does not */
};

/* In the order of the capability's settings, and ended by an entry without a name. */
extern const struct wfx_knob wfx_knobs[WFX_NR_KNOBS + 1];

bool wfx_module_loaded(void);
void wfx_module_load(void);
void wfx_module_unload(void);

/*
 * Loads the module, or skips the whole program if the kernel lacks the series or
 * the module is not installed. A module that is there and does not load is a
 * failure, and with WFX_NO_SKIP in the environment so are the other two.
 */
void wfx_module_require(void);

/* Skips the case on a kernel without that optional part of the series. */
void wfx_need_part(const char *part);

/* Skips the case on a host that cannot defer a preemption. */
void wfx_need_deferral(void);

bool wfx_in_protected_mode(void);

/* Skips the case in protected mode, where the host cannot @what. */
void wfx_need_unprotected(const char *what);

/* Puts WFX_WRONG_POLICY in the module's place, or skips; false if it does not load. */
bool wfx_load_wrong_policy(const char *parameters);

void wfx_params_save(void);
void wfx_params_restore(void);

/* The kvm-arm.<knob>_policy boot parameter's value, or NULL without one. */
const char *wfx_boot_policy(const char *knob);

#endif
