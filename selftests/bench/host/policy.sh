# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154 # The parts of bench-host share variables.
#
# Switching the running VMs from one policy to another.

CLASS=/sys/class/kvm_wfx
PARAMETERS=/sys/module/kvm_wfx/parameters
KVM=/sys/kernel/debug/kvm
SCHED=/sys/kernel/debug/sched
TUNED_SLICE_NS=100000
KVM_HALT_POLL=/sys/module/kvm/parameters/halt_poll_ns
# The step is the golden section of the pause, which spreads any number of turns evenly.
PAUSE_US=20000
PAUSE_STEP_US=12361

pause_us=0
vms='' vmms='' changed='' kvm_halt_poll='' usual_slice='' placement=float idle_state=any verbose=''

# offer SETTING...: for guests that are to find features when they boot.
offer()
{
	modprobe kvm_wfx "$@"
	offered=$*
}

use_added_module()
{
	cp /added/kvm_wfx.ko "/lib/modules/$(uname -r)/"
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
	find_vms
}

# Adds the processes of new VMs to vmms, and sets vms to the VMs' directories while the module
# is loaded.
find_vms()
{
	vms=''
	for vm in "$KVM"/*-*/; do
		[ -d "$vm" ] || return 0
		vm=${vm#"$KVM"/}
		# shellcheck disable=SC3013 # On a real host, somebody else may start a VM.
		[ "/proc/${vm%-*}/root" -ef / ] || continue
		case " $vmms " in
		*" ${vm%-*} "*) ;;
		*) vmms="${vmms:+$vmms }${vm%-*}" ;;
		esac
	done
	[ ! -d $CLASS ] || vms=$(echo "$CLASS"/*)
}

# module loaded|unloaded: a module that comes back finds the VMs, but not their settings.
module()
{
	if [ "$1" = loaded ] && [ ! -d $CLASS ]; then
		modprobe kvm_wfx
	elif [ "$1" = unloaded ] && [ -d $CLASS ]; then
		rmmod kvm_wfx
	fi
	find_vms
}

# each_vcpu COMMAND...: runs it with tid, index and nr, the number of the VM, set.
each_vcpu()
{
	nr=0 tid=''
	for vmm in $vmms; do
		for task in /proc/"$vmm"/task/*; do
			read -r word index <"$task/comm"
			[ "$word" = CPU ] || continue
			tid=${task##*/} index=${index%/KVM}
			"$@"
		done
		nr=$((nr + 1))
	done
	[ "$tid" ] || die "found no vCPU thread"
}

# put VALUE FILE
put()
{
	[ -z "$verbose" ] || echo "say # echo $1 > $2"
	echo "$1" >"$2" || die "$2 refuses '$1'"
}

place_vcpu()
{
	case $placement in
	float) list=0-$((cpus - 1)) ;;
	spread) list=$((index % cpus)) ;;
	stack) list=$((nr % cpus)) ;;
	*) die "place is float, spread or stack, not '$placement'" ;;
	esac
	taskset -pc "$list" "$tid" >/dev/null
}

# place float|spread|stack: vCPUs on any CPU, dealt out in turn, or one CPU a VM.
place()
{
	[ "$1" != "$placement" ] || return 0
	placement=$1
	each_vcpu place_vcpu
}

# set_one KEY VALUE: a knob of every VM or, failing that, a module parameter. Without
# the module, halt_poll_ns is KVM's own parameter.
set_one()
{
	if [ ! -d $CLASS ] && [ "$1" = halt_poll_ns ]; then
		read -r kvm_halt_poll <$KVM_HALT_POLL
		put "$2" $KVM_HALT_POLL
	elif [ "$vms" ] && [ -f "${vms%% *}/$1" ]; then
		for vm in $vms; do put "$2" "$vm/$1"; done
	elif [ ! -f "$PARAMETERS/$1" ]; then
		die "'$1' is neither a knob nor a parameter of kvm_wfx"
	elif [ "$2" != default ]; then
		put "$2" "$PARAMETERS/$1"
		changed="$changed $1"
	fi
}

hrtick()
{
	tr ' ' '\n' <$SCHED/features | grep -xE '(NO_)?HRTICK'
}

# The best that mainline can be tuned to: short slices, which end on time and not on a tick.
tune_scheduler()
{
	read -r usual_slice <$SCHED/base_slice_ns
	usual_hrtick=$(hrtick) || die "the scheduler has no HRTICK"
	put HRTICK $SCHED/features
	put $TUNED_SLICE_NS $SCHED/base_slice_ns
}

untune_scheduler()
{
	[ "$usual_slice" ] || return 0
	put "$usual_hrtick" $SCHED/features
	put "$usual_slice" $SCHED/base_slice_ns
	usual_slice=''
}

# It has to see the loads once to know which of them fall behind.
start_homes()
{
	mkdir -p /run
	wfxctl place &
	placer=$!
	window "$LEAD_MS" >/dev/null
}

end_homes()
{
	[ "${placer-}" ] || return 0
	kill "$placer"
	wait "$placer" || die "wfxctl place has failed"
	placer=''
}

# policy KEY=VALUE...: first undoes what the last one did to the host and to the guests.
policy()
{
	for key in $changed; do
		put "$(cat "$dir/defaults/$key")" "$PARAMETERS/$key"
	done
	[ -z "$kvm_halt_poll" ] || put "$kvm_halt_poll" $KVM_HALT_POLL
	untune_scheduler
	end_homes
	changed='' kvm_halt_poll='' where=float state=any homes=''
	case " $* " in
	*" module=unloaded "*) module unloaded ;;
	*) module loaded ;;
	esac
	for setting; do
		case $setting in
		module=unloaded) ;;
		sched=tuned) tune_scheduler ;;
		homes=on) homes=on ;;
		place=*) where=${setting#*=} ;;
		state=*) state=${setting#*=} ;;
		*) set_one "${setting%%=*}" "${setting#*=}" ;;
		esac
	done
	place "$where"
	[ -z "$homes" ] || start_homes
	[ "$state" = "$idle_state" ] || ask "only_idle_state $state"
	idle_state=$state
	# Loading and unloading leave work for RCU and for kernel threads. Every policy waits
	# for it alike, so that none starts on a busier or a more rested host. They also
	# end on a tick, so the pause varies: a load that is throttled or shares its CPUs keeps
	# the rhythm in which it starts, and each policy would always get the same one.
	pause_us=$(((pause_us + PAUSE_STEP_US) % PAUSE_US))
	usleep $((PAUSE_US + pause_us))
}

show_policy()
{
	echo "say # cd $vms; grep . *_trap yield *_ns"
	(cd "$vms" && grep . -- *_trap yield *_ns) | sed 's/^/say /'
}
