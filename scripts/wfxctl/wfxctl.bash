# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# bash completion for wfxctl

# Offers those of the arguments that begin with $word. A guest's name is chosen by
# its owner, so it never goes through compgen, which would expand it.
_wfxctl_offer()
{
	local choice

	for choice; do
		[[ $choice != "$word"* ]] || COMPREPLY+=("$choice")
	done
}

# The name is the last column, and the only one that can have spaces.
_wfxctl_vms()
{
	local headings row

	_wfxctl_offer all
	{
		read -ra headings
		while read -ra row; do
			_wfxctl_offer "${row[0]}"
			((${#row[@]} != ${#headings[@]})) || [[ ${row[-1]} == *[!A-Za-z0-9_./+-]* ]] ||
				_wfxctl_offer "${row[-1]}"
		done
	} < <("$1" list 2>/dev/null)
}

# _wfxctl_values KEY PROGRAM
_wfxctl_values()
{
	local profiles

	case $1 in
	profile)
		mapfile -t profiles < <("$2" list --profiles 2>/dev/null)
		_wfxctl_offer "${profiles[@]}"
		return
		;;
	vcpu_wf[ei]_trap) _wfxctl_offer inherit; return ;;
	wfe_trap | wfi_trap) _wfxctl_offer stock auto trap notrap ;;
	yield) _wfxctl_offer stock pending ipi waiter none ;;
	spin_ns | sample_ns) _wfxctl_offer auto ;;
	pv) _wfxctl_offer none preempted defer spinlock idle ;;
	halt_poll_ns) _wfxctl_offer stock ;;
	locked) _wfxctl_offer 0 1 ;;
	esac
	_wfxctl_offer default
}

_wfxctl()
{
	local keys=(wfe_trap wfi_trap yield spin_ns park_ns defer_ns pv sample_ns halt_poll_ns locked
		vcpu_wfe_trap vcpu_wfi_trap profile)
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]}

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_wfxctl_offer list get set apply verify compare place top stat trace doctor \
			--help --version
		return
	fi

	# bash splits key=value into three words.
	case $command:$before:$word in
	set:*:=) word='' && _wfxctl_values "$before" "$1" ;;
	set:=:*) _wfxctl_values "${COMP_WORDS[COMP_CWORD - 2]}" "$1" ;;
	*:--vm:*) _wfxctl_vms "$1" ;;
	*:--sort:*) _wfxctl_offer spin cpu lost delay parked throttled wfe wfi parks failed ;;
	*:--with:*) _wfxctl_values profile "$1" ;;
	*:--map:* | *:--config:* | *:--output:*) compopt -o default 2>/dev/null || : ;;
	*:--lines:* | *:--duration:* | *:--kaslr:* | *:--runs:* | *:--vcpus:*) ;;
	list:*) _wfxctl_offer --json --profiles ;;
	get:*:-*) _wfxctl_offer --json ;;
	top:*) _wfxctl_offer --vm --sort --lines ;;
	stat:*) _wfxctl_offer --vm --json --prometheus --output ;;
	set:*:-*) _wfxctl_offer --vcpus ;;
	apply:*:-*) _wfxctl_offer --config --dry-run --preset ;;
	verify:*:-*) _wfxctl_offer --config ;;
	compare:*:-*) _wfxctl_offer --with --runs ;;
	place:*:-*) _wfxctl_offer --dry-run --undo ;;
	doctor:*:-*) _wfxctl_offer --duration ;;
	apply:* | verify:* | place:* | doctor:* | compare:compare:*) _wfxctl_vms "$1" ;;
	trace:*:-*) _wfxctl_offer --duration --map --kaslr --lines ;;
	trace:* | [gs]et:[gs]et:* | get:--json:*) _wfxctl_vms "$1" ;;
	get:*) _wfxctl_offer "${keys[@]}" wfe_state wfi_state writers ;;
	set:*) _wfxctl_offer "${keys[@]/%/=}"; compopt -o nospace 2>/dev/null || : ;;
	esac
	return 0
}

complete -F _wfxctl wfxctl
