// SPDX-License-Identifier: GPL-2.0
/* wfxctl: inspect and set the WFx policy of KVM/arm64 VMs. This is its command line. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "lib/units.h"
#include "wfxctl.h"

#define LONGEST_NS	(365 * 24 * 3600 * NSEC_PER_SEC)

static const struct command {
	const char *name;
	int (*run)(const struct options *opts);
	/* The letters, in long_options, of the options that it takes */
	const char *options;
	int min_args, max_args;
	const char *usage;
	const char *purpose;
} commands[] = {
	{ "list", cmd_list, "j", 0, 0, "[--json]", "show every VM and its policy" },
	{ "get", cmd_get, "j", 1, INT_MAX, "[--json] VM [KEY]...", "show settings" },
	{ "set", cmd_set, "", 2, INT_MAX, "VM KEY=VALUE...",
	  "change settings: all of them, or none" },
	{ "top", cmd_top, "vsl", 0, 2, "[--vm VM] [--sort COLUMN] [--lines N] [INTERVAL [COUNT]]",
	  "rank VMs and vCPUs by the time that they lose to waiting" },
	{ "stat", cmd_stat, "vjp", 0, 2, "[--vm VM] [--json | --prometheus] [INTERVAL [COUNT]]",
	  "show the counters, or how they grow in each interval" },
	{ "trace", cmd_trace, "dmkl", 0, 1,
	  "[--duration TIME] [--map FILE [--kaslr OFFSET]] [--lines N] [VM]",
	  "histograms of waits, who yields to whom, and where guests wait (BPF)" },
	{ "doctor", cmd_doctor, "", 0, 0, "", "check the host and its VMs, and give advice" },
};

static const struct option long_options[] = {
	{ "duration", required_argument, NULL, 'd' },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, 'j' },
	{ "kaslr", required_argument, NULL, 'k' },
	{ "lines", required_argument, NULL, 'l' },
	{ "map", required_argument, NULL, 'm' },
	{ "prometheus", no_argument, NULL, 'p' },
	{ "sort", required_argument, NULL, 's' },
	{ "version", no_argument, NULL, 'V' },
	{ "vm", required_argument, NULL, 'v' },
	{}
};

static int help(void)
{
	puts("usage: wfxctl COMMAND [ARGUMENT]...\n");
	for (const struct command *c = commands; c < commands + ARRAY_SIZE(commands); c++)
		printf("  %s%s%s\n        %s\n", c->name, *c->usage ? " " : "", c->usage,
		       c->purpose);

	puts("\nVM is a name in " CLASS_DIR ", a pid, a guest's name, or 'all'.\n"
	     "Times take a unit: ns, us, ms or s. Without one, a VALUE is in nanoseconds and\n"
	     "the others are in seconds. The keys and their values:\n");
	for (int id = 0; id < WFX_NR_KNOBS; id++) {
		char *allowed = describe_knob(id);

		printf("  %-13s %s\n", wfx_knobs[id].name, allowed);
		free(allowed);
	}

	puts("\nExamples:\n\n"
	     "  wfxctl top\n"
	     "  wfxctl set web1 wfi_trap=notrap spin_ns=20us\n"
	     "  wfxctl get --json all\n"
	     "  wfxctl stat --vm web1 1 10\n"
	     "  wfxctl trace --duration 10 --map System.map web1\n\n"
	     "The exit status is 0, 1 for a failure, or 2 for bad usage. See wfxctl(8).");

	return 0;
}

static bool parse_period(const char *what, const char *text, uint64_t *ns)
{
	if (!parse_time(text, NSEC_PER_SEC, ns) && *ns >= NSEC_PER_MSEC && *ns <= LONGEST_NS)
		return true;

	complain("%s takes a time from 1ms to a year, such as 2 or 500ms; not '%s'%s", what, text,
		 time_fault(text, NSEC_PER_SEC));

	return false;
}

static bool parse_count(const char *what, const char *text, uint64_t *count)
{
	char *end;
	unsigned long n = strtoul(text, &end, 10);

	if (isdigit((unsigned char)*text) && !*end && n && n <= INT_MAX) {
		*count = n;
		return true;
	}

	complain("%s takes a whole number from 1 to %d, not '%s'", what, INT_MAX, text);

	return false;
}

static bool parse_offset(const char *text, uint64_t *offset)
{
	char *end;

	errno = 0;
	*offset = strtoull(text, &end, 16);
	if (isxdigit((unsigned char)*text) && !*end && !errno)
		return true;

	complain("--kaslr takes a hexadecimal number, not '%s'", text);

	return false;
}

bool parse_pace(const struct options *opts, uint64_t *interval_ns, uint64_t *count)
{
	*count = UINT64_MAX;

	return (opts->nr_args < 1 || parse_period("the interval", opts->args[0], interval_ns)) &&
	       (opts->nr_args < 2 || parse_count("the count", opts->args[1], count));
}

static bool take_option(struct options *opts, int letter)
{
	switch (letter) {
	case 'd':
		return parse_period("--duration", optarg, &opts->duration_ns);
	case 'k':
		return parse_offset(optarg, &opts->kaslr);
	case 'l':
		return parse_count("--lines", optarg, &opts->lines);
	case 'j':
		opts->json = true;
		return true;
	case 'm':
		opts->map = optarg;
		return true;
	case 'p':
		opts->prometheus = true;
		return true;
	case 's':
		opts->sort = optarg;
		return true;
	case 'v':
		opts->vm = optarg;
		return true;
	default:
		return false;
	}
}

static const struct command *find_command(const char *name)
{
	for (const struct command *c = commands; c < commands + ARRAY_SIZE(commands); c++) {
		if (!strcmp(c->name, name))
			return c;
	}

	complain("unknown command '%s'; see 'wfxctl --help'", name);

	return NULL;
}

/* @given has a bit for each entry of long_options */
static bool fits(const struct command *c, const struct options *opts, unsigned int given)
{
	for (int i = 0; long_options[i].name; i++) {
		if (given & 1U << i && !strchr(c->options, long_options[i].val)) {
			complain("%s does not take --%s", c->name, long_options[i].name);
			return false;
		}
	}

	if (opts->nr_args >= c->min_args && opts->nr_args <= c->max_args)
		return true;

	complain("usage: wfxctl %s %s", c->name, c->usage);

	return false;
}

static int run(int argc, char **argv)
{
	struct options opts = { .vm = "all" };
	const struct command *command;
	unsigned int given = 0;
	int letter, index;

	while ((letter = getopt_long(argc, argv, "h", long_options, &index)) != -1) {
		if (letter == 'h')
			return help();
		if (letter == 'V')
			return puts("wfxctl " VERSION) < 0;
		if (!take_option(&opts, letter))
			return EXIT_USAGE;
		given |= 1U << index;
	}

	if (optind >= argc) {
		complain("no command; see 'wfxctl --help'");
		return EXIT_USAGE;
	}
	if (!strcmp(argv[optind], "help"))
		return help();

	command = find_command(argv[optind]);
	opts.args = argv + optind + 1;
	opts.nr_args = argc - optind - 1;

	return command && fits(command, &opts, given) ? command->run(&opts) : EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) || ferror(stdout))
		return complain("cannot write the output: %s", strerror(errno));

	return status;
}
