// SPDX-License-Identifier: GPL-2.0
/* wfxctl: inspect and set the WFx policy of KVM/arm64 VMs. This is its command line. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "lib/exits.h"
#include "lib/units.h"
#include "wfxctl.h"

#define LONGEST_NS	(365 * 24 * 3600 * NSEC_PER_SEC)

static const struct option long_options[] = {
	{ "config", required_argument, NULL, 'C' },
	{ "dry-run", no_argument, NULL, 'n' },
	{ "duration", required_argument, NULL, 'd' },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, 'j' },
	{ "kaslr", required_argument, NULL, 'k' },
	{ "lines", required_argument, NULL, 'l' },
	{ "map", required_argument, NULL, 'm' },
	{ "output", required_argument, NULL, 'o' },
	{ "preset", no_argument, NULL, 'P' },
	{ "profiles", no_argument, NULL, 'f' },
	{ "prometheus", no_argument, NULL, 'p' },
	{ "runs", required_argument, NULL, 'r' },
	{ "sort", required_argument, NULL, 's' },
	{ "undo", no_argument, NULL, 'u' },
	{ "vcpus", required_argument, NULL, 'c' },
	{ "version", no_argument, NULL, 'V' },
	{ "vm", required_argument, NULL, 'v' },
	{ "with", required_argument, NULL, 'w' },
	{}
};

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

bool allow_stock(bool watches)
{
	if (!vms_allow_stock())
		return false;

	if (watches)
		exits_watch();
	complain("note: the kvm_wfx module is not loaded, so this shows only what KVM itself tells");

	return true;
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
	case 'r':
		return parse_count("--runs", optarg, &opts->runs);
	case 'c':
		opts->vcpus = optarg;
		return true;
	case 'C':
		opts->config = optarg;
		return true;
	case 'n':
		opts->dry_run = true;
		return true;
	case 'o':
		opts->output = optarg;
		return true;
	case 'P':
		opts->preset = true;
		return true;
	case 'f':
		opts->profiles = true;
		return true;
	case 'u':
		opts->undo = true;
		return true;
	case 'w':
		opts->with = optarg;
		return true;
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
	for (const struct command *c = commands; c->name; c++) {
		if (!strcmp(c->name, name))
			return c;
	}

	complain("unknown command '%s'; see 'wfxctl --help'", name);

	return NULL;
}

/* @given has the letters of the options */
static bool fits(const struct command *c, const struct options *opts, const char *given)
{
	for (int i = 0; long_options[i].name; i++) {
		if (strchr(given, long_options[i].val) &&
		    !strchr(c->options, long_options[i].val)) {
			complain("%s does not take --%s", c->name, long_options[i].name);
			return false;
		}
	}

	if (opts->nr_args >= c->min_args && opts->nr_args <= c->max_args)
		return true;

	complain("usage: wfxctl %s %s", c->name, c->usage);

	return false;
}

/* Only the command's own options can be abbreviated, so that no others make that ambiguous */
static void choose_options(int argc, char **argv, struct option *chosen)
{
	const struct command *c = commands;

	while (c->name && (argc < 2 || strcmp(c->name, argv[1])))
		c++;

	for (const struct option *option = long_options; option->name; option++) {
		char *whole = format("--%s", option->name);
		bool wanted = !c->name || strchr(c->options, option->val) ||
			      strchr("hV", option->val);

		for (int i = 2; i < argc; i++)
			wanted |= !strncmp(argv[i], whole, strlen(whole));
		if (wanted)
			*chosen++ = *option;
		free(whole);
	}
}

static int run(int argc, char **argv)
{
	struct option options[ARRAY_SIZE(long_options)] = {};
	char given[ARRAY_SIZE(long_options)] = "";
	struct options opts = { .vm = "all" };
	const struct command *command;
	int letter;

	choose_options(argc, argv, options);
	while ((letter = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (letter == 'V')
			return puts("wfxctl " VERSION) < 0;
		if (letter != 'h' && !take_option(&opts, letter))
			return EXIT_USAGE;
		if (!strchr(given, letter))
			given[strlen(given)] = letter;
	}

	if (optind < argc && !strcmp(argv[optind], "help")) {
		*given = 'h';
		optind++;
	}
	if (optind >= argc && strchr(given, 'h'))
		return print_help(NULL);
	if (optind >= argc) {
		complain("no command; see 'wfxctl --help'");
		return EXIT_USAGE;
	}

	command = find_command(argv[optind]);
	if (command && strchr(given, 'h'))
		return print_help(command);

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
