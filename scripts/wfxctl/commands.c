// SPDX-License-Identifier: GPL-2.0
/* The table of commands, and their help */
#include <limits.h>
#include <stdlib.h>

#include "config/config.h"
#include "wfxctl.h"

const struct command commands[] = {
	{ "list", cmd_list, "jf", 0, 0, "[--json | --profiles]", "show every VM and its policy",
	  "PROFILE is the profile that the settings match, or custom. A * behind WFE or WFI\n"
	  "says that some vCPUs have an override, which 'wfxctl get' shows. --profiles lists\n"
	  "the names of the profiles instead.",
	  { "list" } },
	{ "get", cmd_get, "j", 1, INT_MAX, "[--json] VM [KEY]...", "show settings",
	  "Without a KEY, it prints what 'set' needs to restore the whole policy. A KEY may\n"
	  "also be profile, or a read-only file of the VM, such as wfi_state or writers.",
	  { "get db1 >db1.before", "get db1 wfi_state", "get --json all" } },
	{ "set", cmd_set, "c", 2, INT_MAX, "VM [--vcpus LIST] KEY=VALUE...",
	  "change settings: all of them, or none",
	  "Keys beside a profile override it. With --vcpus, wfe_trap and wfi_trap change for\n"
	  "those vCPUs alone, and the value inherit gives them the VM's again.",
	  { "set 'ci-*' profile=balanced", "set db1 --vcpus 2-3 wfi_trap=notrap",
	    "set db1 \"$(cat db1.before)\"" } },
	{ "apply", cmd_apply, "CnP", 0, 1, "[--config FILE] [--dry-run | --preset] [VM]",
	  "give running VMs what " CONFIG_PATH " says",
	  "It prints each change. --dry-run makes none, says how many VMs each rule matches,\n"
	  "and needs no module. --preset, which udev uses, leaves what anybody else has set.\n"
	  "See kvm-wfx.conf(5) for the file.",
	  { "apply --config new.conf --dry-run", "apply" } },
	{ "verify", cmd_verify, "C", 0, 1, "[--config FILE] [VM]",
	  "fail if a VM differs from that file",
	  "It prints each difference. The exit status is 1 if there is one, and 2 for a\n"
	  "mistake in the file.",
	  { "verify || wfxctl apply" } },
	{ "compare", cmd_compare, "wr", 2, INT_MAX, "VM [--with PROFILE] [--runs N] -- COMMAND...",
	  "run a command of yours under two policies, and compare",
	  "COMMAND runs on the host, N (5) times under the VM's present policy and N times\n"
	  "under PROFILE. By default that is mainline, or balanced for a VM that has\n"
	  "mainline's settings. Its result is the last number that it prints, if any. The\n"
	  "settings are restored however the comparison ends.",
	  { "compare db1 -- ssh db1 hackbench -l 1000",
	    "compare web1 --with latency --runs 9 -- ./p99.sh" } },
	{ "place", cmd_place, "nu", 0, INT_MAX, "[--dry-run] [VM]... | --undo",
	  "while VMs compete, keep each on CPUs that amount to its share",
	  "It sets the affinities of vCPUs until it is stopped, and then restores them. With VMs,\n"
	  "it moves only those. --dry-run prints the homes that it would give. --undo restores\n"
	  "what a run that was killed has left. kvm-wfx-place.service runs it for all VMs.",
	  { "place --dry-run", "place" } },
	{ "top", cmd_top, "vsl", 0, 2, "[--vm VM] [--sort COLUMN] [--lines N] [INTERVAL [COUNT]]",
	  "rank VMs and vCPUs by what the policy could save them",
	  "SPIN is CPU time wasted in waits, and the default order. CPU is all that is used.\n"
	  "SHARE is what is fair, given all VMs' work, and HOME is where 'place' keeps the VM.\n"
	  "LOST is DELAY, on a run queue, plus PARKED, asleep in a wait. THROT is under cpu.max.\n"
	  "COLUMN is spin, cpu, lost, delay, parked, throttled, wfe, wfi, parks or failed.",
	  { "top", "top --vm 'ci-*' --sort throttled 5 1" } },
	{ "stat", cmd_stat, "vjpo", 0, 2,
	  "[--vm VM] [--json | --prometheus [--output FILE]] [INTERVAL [COUNT]]",
	  "show the counters, or how they grow in each interval",
	  "--output replaces FILE in one step, and removes it if there is no sample.",
	  { "stat --vm web1 1 10", "stat --prometheus" } },
	{ "trace", cmd_trace, "dmkl", 0, 1,
	  "[--duration TIME] [--map FILE [--kaslr OFFSET]] [--lines N] [VM]",
	  "histograms of waits, who yields to whom, and where guests wait (BPF)",
	  "FILE is the guest's System.map, or a copy of its /proc/kallsyms.",
	  { "trace --duration 10 --map System.map web1" } },
	{ "doctor", cmd_doctor, "d", 0, 1, "[--duration TIME] [VM]",
	  "check the host and its VMs, or say what the policy does or would do for one",
	  "Advice comes with the command that mends the fault. It fails if it gives any, or if\n"
	  "the file has a mistake. A note is no failure. With a VM, it watches that for TIME (1)\n"
	  "instead, and says what the policy did, or what keeps it from helping. Without the\n"
	  "module, on any kernel, it says how much kvm-wfx and homes would help each VM.",
	  { "doctor", "doctor db1", "doctor --duration 60" } },
	{}
};

static void print_keys(void)
{
	puts("\nThe keys and their values. A time takes ns, us, ms or s, and is otherwise in ns.\n\n"
	     "  profile        mainline, balanced, latency, frugal, or one of " CONFIG_PATH);
	for (int key = 0; key < WFX_NR_KEYS; key++) {
		char *allowed = describe_key(key);

		printf("  %-14s %s\n", wfx_key_name(key), allowed);
		free(allowed);
	}
}

static int print_overview(void)
{
	puts("usage: wfxctl COMMAND [ARGUMENT]...\n");
	for (const struct command *c = commands; c->name; c++)
		printf("  %s%s%s\n        %s\n", c->name, *c->usage ? " " : "", c->usage,
		       c->purpose);

	puts("\nVM is a name in " CLASS_DIR ", a pid, a guest's name or UUID, a glob, or 'all'.\n"
	     "INTERVAL and TIME are in seconds, unless they have a unit.");
	print_keys();
	puts("\n'wfxctl COMMAND --help' has examples. The exit status is 0, 1 for a failure, or 2\n"
	     "for bad usage. See wfxctl(8).");

	return 0;
}

int print_help(const struct command *command)
{
	if (!command)
		return print_overview();

	printf("usage: wfxctl %s%s%s\n\n  %s\n\n%s\n", command->name, *command->usage ? " " : "",
	       command->usage, command->purpose, command->details);
	if (command->run == cmd_set)
		print_keys();

	printf("\nExample%s:\n\n", command->examples[1] ? "s" : "");
	for (const char *const *example = command->examples; *example; example++)
		printf("  wfxctl %s\n", *example);

	return 0;
}
