# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154 # The parts of bench-host share variables.
#
# Switching the running VMs from one policy to another.

CLASS=/sys/class/kvm_wfx
PARAMETERS=/sys/module/kvm_wfx/parameters

vms='' vmms='' changed='' placement=float idle_state=any verbose=''

# offer SETTING...: for guests that are to find features when they boot.
offer()
{
	modprobe kvm_wfx "$@"
	offered=$*
}

# Guests boot before this, so that no policy shapes the state they start from.
load_module()
{
	modprobe kvm_wfx
	mkdir "$dir/defaults"
	for setting in ${offered-}; do put default "$PARAMETERS/${setting%%=*}"; done
	printf defaults
	for file in "$PARAMETERS"/*; do
		read -r value <"$file"
		echo "$value" >"$dir/defaults/${file##*/}"
		printf ' %s=%s' "${file##*/}" "$value"
	done
	echo
	[ "$guests" = 0 ] || find_vms
}

find_vms()
{
	vms=$(echo "$CLASS"/*)
	vmms=$(cat "$CLASS"/*/pid)
}

# put VALUE FILE
put()
{
	[ -z "$verbose" ] || echo "say # echo $1 > $2"
	echo "$1" >"$2" || die "$2 refuses '$1'"
}

# place float|spread|stack: vCPUs on any CPU, dealt out in turn, or one CPU a VM.
place()
{
	[ "$1" != "$placement" ] || return 0
	placement=$1 nr=0
	for vmm in $vmms; do
		for task in /proc/"$vmm"/task/*; do
			read -r word index <"$task/comm"
			[ "$word" = CPU ] || continue
			case $1 in
			float) list=0-$((cpus - 1)) ;;
			spread) list=$((${index%/KVM} % cpus)) ;;
			stack) list=$((nr % cpus)) ;;
			*) die "place is float, spread or stack, not '$1'" ;;
			esac
			taskset -pc "$list" "${task##*/}" >/dev/null
			placed=1
		done
		nr=$((nr + 1))
	done
	[ "${placed-}" ] || die "found no vCPU thread to place"
}

# set_one KEY VALUE: a knob of every VM or, failing that, a module parameter.
set_one()
{
	if [ "$vms" ] && [ -f "${vms%% *}/$1" ]; then
		for vm in $vms; do put "$2" "$vm/$1"; done
	elif [ ! -f "$PARAMETERS/$1" ]; then
		die "'$1' is neither a knob nor a parameter of kvm_wfx"
	elif [ "$2" != default ]; then
		put "$2" "$PARAMETERS/$1"
		changed="$changed $1"
	fi
}

# policy KEY=VALUE...: undoes the last policy's parameters, placement and idle state first.
policy()
{
	for key in $changed; do
		put "$(cat "$dir/defaults/$key")" "$PARAMETERS/$key"
	done
	changed='' where=float state=any
	for setting; do
		case $setting in
		place=*) where=${setting#*=} ;;
		state=*) state=${setting#*=} ;;
		*) set_one "${setting%%=*}" "${setting#*=}" ;;
		esac
	done
	place "$where"
	[ "$state" = "$idle_state" ] || ask "only_idle_state $state"
	idle_state=$state
}

show_policy()
{
	echo "say # cd $vms; grep . *_trap yield *_ns"
	(cd "$vms" && grep . -- *_trap yield *_ns) | sed 's/^/say /'
}
