# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What rig and guest share: checking options and describing the job. The caller
# provides bad_usage().

# Level 5 lets kernel warnings through to the console, and little else.
# shellcheck disable=SC2034
KERNEL_ARGS="console=ttyAMA0 loglevel=5 oops=panic panic=-1"

# need_value OPTION [VALUE...]
need_value()
{
	[ $# -ge 2 ] || bad_usage "$1 needs a value"
}

# need_number OPTION VALUE MIN MAX
need_number()
{
	case $2 in
	'' | *[!0-9]* | 0?* | ???????????*) ;;
	*) [ "$2" -lt "$3" ] || [ "$2" -gt "$4" ] || return 0 ;;
	esac
	bad_usage "$1 takes a number from $3 to $4, not '$2'"
}

# need_choice OPTION VALUE CHOICE...
need_choice()
{
	local option="$1" value="$2" choice

	shift 2
	for choice; do
		[ "$value" != "$choice" ] || return 0
	done
	bad_usage "$option takes one of: $*; not '$value'"
}

# add_file DIR FILE: FILE is to appear in /added, with DIR as the root.
add_file()
{
	if [ ! -f "$2" ] || [ ! -r "$2" ]; then
		bad_usage "--add: '$2' is not a readable file"
	fi
	[ ! -e "$1/added/${2##*/}" ] || bad_usage "--add: two files are called '${2##*/}'"
	cp -pL -- "$2" "$1/added/"
}

# Prints a line of shell that sets "$@" to the arguments.
quote_command()
{
	local word

	printf 'set --'
	for word; do
		printf " '"
		while [ "${word#*\'}" != "$word" ]; do
			printf '%s%s' "${word%%\'*}" "'\\''"
			word=${word#*\'}
		done
		printf "%s'" "$word"
	done
	echo
}
