// SPDX-License-Identifier: GPL-2.0
/* doctor: what the host is, and whether it can run the policy */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor.h"

#define MODULE_HOST_DIR		"/sys/module/kvm_wfx/host"
#define SYSLOG_READ_ALL		3
#define SYSLOG_SIZE_BUFFER	10

struct clue {
	const char *text;
	const char *meaning;
};

static const char *first_clue(const char *text, const struct clue *clues)
{
	while (clues->text && !(text && strstr(text, clues->text)))
		clues++;

	return clues->meaning;
}

static char *read_kernel_log(void)
{
	int size = klogctl(SYSLOG_SIZE_BUFFER, NULL, 0);
	char *log = size > 0 ? must(calloc(1, size + 1)) : NULL;

	if (log)
		klogctl(SYSLOG_READ_ALL, log, size);

	return log;
}

static void report_kernel(bool loaded)
{
	char *symbols = loaded ? NULL : read_text(AT_FDCWD, "/proc/kallsyms");
	bool patched = loaded || (symbols && strstr(symbols, " kvm_wfx_register\n"));
	struct utsname uts;

	uname(&uts);
	printf("kernel:      %s, %s\n", uts.release,
	       patched ? "patched" :
	       symbols ? "NOT patched, or built without CONFIG_KVM_ARM_WFX_POLICY" :
			 "cannot tell whether it is patched");
	printf("module:      %s\n", loaded ? "loaded" :
	       symbols && !patched ? "NOT loaded" : "NOT loaded; run 'modprobe kvm_wfx'");
	free(symbols);
}

/* The module knows. Without it there is only the log, which forgets. */
static bool report_kvm(const char *log)
{
	static const struct clue modes[] = {
		{ "Protected nVHE mode initialized", "protected" },
		{ "Protected hVHE mode initialized", "protected" },
		{ "nVHE mode initialized", "nvhe" },
		{ "hVHE mode initialized", "nvhe" },
		{ "VHE mode initialized", "vhe" },
		{ "VHE+NV2 mode initialized", "vhe" },
		{ NULL, "unknown until the module is loaded" },
	};
	char *mode = read_text(AT_FDCWD, MODULE_HOST_DIR "/kvm_mode");
	bool available = !access("/sys/class/misc/kvm", F_OK);

	printf("KVM mode:    %s\n", !available ? "KVM is NOT available" :
	       mode ? mode : first_clue(log, modes));
	free(mode);

	return available;
}

static void report_gic(const char *log)
{
	static const struct clue chips[] = {
		{ "GICv5", "GICv5" },
		{ "GICv3", "GICv3" },
		{ "GICv2", "GICv2" },
		{ " GIC-", "GICv2" },
		{ NULL, "unknown" },
	};
	static const struct clue extras[] = {
		{ "GICv4.1 support enabled", ", with GICv4.1 direct injection" },
		{ "GICv4 support enabled", ", with GICv4 direct injection" },
		{ NULL, "" },
	};
	static const struct clue traps[] = {
		{ "GICV region size/alignment is unsafe", "its registers do not fill whole pages" },
		{ "GICv3 sysreg trapping enabled", "an erratum or a boot parameter asks for it" },
		{}
	};
	char *interrupts = read_text(AT_FDCWD, "/proc/interrupts");

	printf("GIC:         %s%s\n", first_clue(interrupts, chips), first_clue(log, extras));
	if (first_clue(log, traps))
		printf("note: the GIC's CPU interface traps, as %s; a guest's interrupts and IPIs cost more\n",
		       first_clue(log, traps));
	free(interrupts);
}

/* Returns whether the model is known not to be lazy */
static bool report_preemption(const char *log)
{
	static const struct clue models[] = {
		{ "Dynamic Preempt: lazy", "lazy at boot" },
		{ "Dynamic Preempt: full", "full at boot" },
		{ NULL, "unknown until the module is loaded" },
	};
	char *model = read_text(AT_FDCWD, MODULE_HOST_DIR "/preemption");
	bool not_lazy = model && strcmp(model, "lazy");

	printf("preemption:  %s\n", model ? model : first_clue(log, models));
	free(model);

	return not_lazy;
}

/* Only the module knows. Returns whether the kernel can defer, given lazy preemption. */
static bool report_parts(void)
{
	static const struct clue losses[] = {
		{ "stops", "lock convoys last longer, and loops around sched_yield() go unread" },
		{ "handover", "overcommitted guests gain less, and delay light neighbours more" },
		{ "deferral", "defer_ns has no effect, so lock holders are preempted" },
		{ "hints", "pv has no effect, so cooperating guests run like unmodified ones" },
	};
	char *parts = read_text(AT_FDCWD, MODULE_HOST_DIR "/parts");
	bool defers = parts && strstr(parts, "deferral");

	if (!parts)
		return false;

	printf("parts:       %s\n", parts);
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		if (!strstr(parts, losses[i].text))
			printf("missing:     %s: %s\n", losses[i].text, losses[i].meaning);
	}
	free(parts);

	return defers;
}

static bool begins_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* The kernel takes dashes and underscores alike */
static bool is_relevant(const char *word)
{
	static const char *const starts[] = {
		"kvm_arm.", "kvm.", "kvm_wfx.", "preempt=", "isolcpus=", "nohz_full=", "idle=",
		"arm64.nowfxt", "lockdown=",
	};
	char *plain = must(strdup(word));
	bool relevant = false;

	for (char *dash = plain; (dash = strchr(dash, '-'));)
		*dash = '_';
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		relevant |= begins_with(plain, starts[i]);
	free(plain);

	return relevant;
}

static void report_boot_parameters(void)
{
	char *cmdline = read_text(AT_FDCWD, "/proc/cmdline"), *rest = cmdline, *word;
	bool any = false, traps = false;

	fputs("parameters: ", stdout);
	while ((word = strsep(&rest, " ")) && strcmp(word, "--")) {
		if (!is_relevant(word))
			continue;
		putchar(' ');
		print_escaped(word, FOR_TERMINAL);
		any = true;
		traps |= strstr(word, "trap_policy=") || strstr(word, "trap-policy=");
	}
	puts(any ? "" : " none that matter");

	if (traps)
		puts("note: a kvm-arm.wf*_trap_policy boot parameter makes that knob's default stock; drop it to get auto");
	free(cmdline);
}

static int report_file(struct config *config)
{
	int status;

	fflush(stdout);
	status = config_in_force(config);
	if (status)
		printf("file:        " CONFIG_PATH " has a MISTAKE, so new VMs get %s\n",
		       config_stand_in());
	else if (config->nr_files)
		printf("file:        " CONFIG_PATH ", %zu section%s\n", config->count,
		       config->count == 1 ? "" : "s");
	else
		puts("file:        none");

	return status;
}

static int check_host(uint64_t ns)
{
	char *log = read_kernel_log();
	bool loaded = module_is_loaded(), has_kvm, defers, not_lazy;
	struct config config;
	int status, fault;

	report_kernel(loaded);
	defers = report_parts();
	has_kvm = report_kvm(log);
	report_gic(log);
	not_lazy = report_preemption(log);
	report_boot_parameters();
	free(log);

	fault = report_file(&config);
	status = loaded && has_kvm ? advise(&config, defers && not_lazy) : EXIT_FAILURE;
	if (!loaded && has_kvm && !fflush(stdout))
		forecast("all", ns);
	config_free(&config);

	return fault ?: status;
}

int cmd_doctor(const struct options *opts)
{
	uint64_t ns = opts->duration_ns ?: NSEC_PER_SEC;
	bool is_stock = vms_allow_stock();

	if (!opts->nr_args)
		return check_host(ns);

	return is_stock ? forecast(opts->args[0], ns) : explain(opts->args[0], ns);
}
