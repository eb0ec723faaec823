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

_wfxctl_vms()
{
	local id name

	_wfxctl_offer all
	while read -r id _ _ _ _ _ _ _ _ _ _ _ name; do
		[[ $id == [0-9]* ]] || continue
		_wfxctl_offer "$id"
		[[ $name == *[!A-Za-z0-9_.+-]* ]] || _wfxctl_offer "$name"
	done < <("$1" list 2>/dev/null)
}

_wfxctl_values()
{
	case $1 in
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
	local keys=(wfe_trap wfi_trap yield spin_ns park_ns defer_ns pv sample_ns halt_poll_ns locked)
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]}

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_wfxctl_offer list get set top stat trace doctor --help --version
		return
	fi

	# bash splits key=value into three words.
	case $command:$before:$word in
	set:*:=) word='' && _wfxctl_values "$before" ;;
	set:=:*) _wfxctl_values "${COMP_WORDS[COMP_CWORD - 2]}" ;;
	*:--vm:*) _wfxctl_vms "$1" ;;
	*:--sort:*) _wfxctl_offer lost delay parked wfe wfi parks failed ;;
	*:--map:*) compopt -o default 2>/dev/null || : ;;
	*:--lines:* | *:--duration:* | *:--kaslr:*) ;;
	list:* | get:*:-*) _wfxctl_offer --json ;;
	top:*) _wfxctl_offer --vm --sort --lines ;;
	stat:*) _wfxctl_offer --vm --json --prometheus ;;
	trace:*:-*) _wfxctl_offer --duration --map --kaslr --lines ;;
	trace:* | [gs]et:[gs]et:* | get:--json:*) _wfxctl_vms "$1" ;;
	get:*) _wfxctl_offer "${keys[@]}" ;;
	set:*) _wfxctl_offer "${keys[@]/%/=}"; compopt -o nospace 2>/dev/null || : ;;
	esac
	return 0
}

complete -F _wfxctl wfxctl
