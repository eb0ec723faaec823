#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # jq and awk expand these.
#
# wfxctl, but for trace, against VMs of QEMU.

# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

test_list()
{
	expect 0 wfxctl list --json
	same "$(jq -c . "$dir/out")" '[]'

	paused 'guest=web1,debug-threads=on'
	echo 20000 >"$CLASS/$id/spin_ns"
	web=$id
	qemu 1 -S
	expect 0 as_nobody wfxctl list
	holds out "^$web +${web%-0} +2 auto +auto +waiter +20us +1ms .* web1$"
	holds out "^$id +$pid +1 .* \[qemu-system-aar\]$"

	expect 0 wfxctl list --json
	same "$(jq -c 'map([.vm, .name, .vcpus, .policy.spin_ns])' "$dir/out")" \
		"[[\"$web\",\"web1\",2,20000],[\"$id\",null,1,\"auto\"]]"
}

test_ways_to_name_a_vm()
{
	paused web
	web=$id
	paused db
	wfxctl set "$id" yield=ipi
	wfxctl set "$pid" wfi_trap=trap
	wfxctl set db locked=1
	wfxctl set all pv=idle
	must_have "$id" yield=ipi wfi_trap=trap locked=1 pv=idle
	must_have "$web" yield=waiter wfi_trap=auto locked=0 pv=idle

	same "$(wfxctl get db yield locked | xargs)" 'yield=ipi locked=1'
	same "$(wfxctl get all yield | xargs)" "$web yield=waiter $id yield=ipi"
	same "$(wfxctl get --json web pv | jq -c '.[0].policy')" '{"pv":"idle"}'

	# shellcheck disable=SC2046 # A list of settings.
	wfxctl set web $(wfxctl get db)
	must_have "$web" yield=ipi wfi_trap=trap locked=1

	expect 1 wfxctl get we
	holds err "no VM has the name or pid 'we'"
}

test_ambiguous_names()
{
	paused twin
	first=$id
	paused twin
	second=$id
	expect 1 wfxctl set twin yield=none
	holds err ambiguous
	holds err "$first"
	holds err "$second"
	must_have "$first" yield=waiter
	must_have "$second" yield=waiter

	# A guest that is called as another VM is in sysfs does not get in the way.
	paused "$first"
	wfxctl set "$first" yield=none
	must_have "$first" yield=none
	must_have "$id" yield=waiter
}

test_values_and_units()
{
	paused vm
	wfxctl set vm spin_ns=20us 'park_ns=1.5 MS' defer_ns=1234 halt_poll_ns=0.01s \
		'pv=Idle, defer' "$(printf ' Yield = IPI\r')"
	must_have "$id" spin_ns=20000 park_ns=1500000 defer_ns=1234 halt_poll_ns=10000000 \
		pv=defer,idle yield=ipi
	wfxctl set vm spin_ns=default park_ns=0 halt_poll_ns=stock pv=none sample_ns=50us
	must_have "$id" spin_ns=auto park_ns=0 halt_poll_ns=stock pv=none sample_ns=50000
}

# A copy of a VM's directory, less one file, stands for the first release's module.
test_module_without_sample_ns()
{
	paused vm
	mkdir "$dir/old"
	for file in "$CLASS/$id"/*; do
		[ ! -f "$file" ] || cat "$file" >"$dir/old/${file##*/}"
	done
	rm "$dir/old/sample_ns"
	mount --bind "$dir/old" "$CLASS/$id/"
	got=$(wfxctl get vm sample_ns && wfxctl set vm sample_ns=0 locked=1 &&
		! wfxctl set vm sample_ns=auto 2>"$dir/err") || got=failed
	umount "$CLASS/$id/"
	same "$got" sample_ns=0
	same "$(cat "$dir/old/locked")" 1
	holds err 'no sample_ns; it is older'
}

test_units_as_people_write_them()
{
	paused vm
	for time in 20usec '20 usecs' '20 microseconds' 0.02msec '0.02 Milliseconds' 20000nsec \
		    0.00002sec "$(printf '20\302\240\302\265sec')"; do
		wfxctl set vm spin_ns=0
		wfxctl set vm "spin_ns=$time"
		must_have "$id" spin_ns=20000
	done
	wfxctl stat 10msec 1
	expect 2 wfxctl stat 0,5 1
	holds err 'no comma'
}

# shellcheck disable=SC2046,SC2059,SC2086 # The shell splits these, as it does for a user.
test_saved_policy()
{
	paused vm
	while read -r saved; do
		printf "$saved" >"$dir/saved"
		wfxctl set vm $MAINLINE
		wfxctl set vm $(cat "$dir/saved")
		must_have "$id" yield=ipi spin_ns=20000 pv=defer,idle
		wfxctl set vm $MAINLINE
		wfxctl set vm "$(cat "$dir/saved")"
		must_have "$id" yield=ipi spin_ns=20000 pv=defer,idle
	done <<-'EOF'
		\357\273\277yield=ipi\nspin_ns=20000\npv=defer,idle\n
		\357\273\277\r\nyield=ipi\r\n\r\nspin_ns=20000 \r\npv=defer,idle\r\n\r\n
		yield = ipi\n\tspin_ns = 20 us\npv = defer, idle
		yield="ipi"\nspin_ns='20 us'\npv="defer idle"\n
	EOF

	# Split into words, a setting in a comment would look like any other.
	printf '# locked=1\nyield=none # for now\n' >"$dir/saved"
	expect 2 wfxctl set vm $(cat "$dir/saved")
	holds err 'comment.*quote the whole text'
	must_have "$id" yield=ipi locked=0
	wfxctl set vm "$(cat "$dir/saved")"
	must_have "$id" yield=none locked=0
	expect 2 wfxctl set vm '# locked=1'
	holds err 'no setting'
}

test_mistakes_change_nothing()
{
	paused vm
	before=$(wfxctl get vm)
	while IFS='|' read -r setting message; do
		expect 2 wfxctl set vm wfe_trap=trap "$setting" locked=1
		holds err "$message"
	done <<-'EOF'
		yield=fast|yield cannot be 'fast'; it takes stock, pending, ipi, waiter, none
		park_ns=5us|park_ns cannot be '5us'; it takes 0, 10us to 10ms
		spin_ns=20 parsecs|spin_ns .* auto, 0 to 1ms
		spin_ns=-1|spin_ns
		spin_ns=0,5ms|spin_ns cannot be '0,5ms' .write no comma
		park_ns=1,000us|no comma
		park_ns=1 000 us|nothing between thousands
		spin_ns=20uss|the units are ns, us, ms and s
		spin_ns=1.000|nanoseconds take no point
		spin_ns=0.0005us|nothing finer than 1ns
		spin_ns=18446744073709551617|spin_ns
		spin_ns=|spin_ns
		pv=idle,|pv .* preempted,defer,spinlock,idle
		wfe_trap=auto|wfe_trap is given twice
		pid=1|unknown key 'pid'; the keys are wfe_trap,
		notrap|not of the form key=value
	EOF
	same "$(wfxctl get vm)" "$before"
}

# wfxctl has a table of its own, so that it can refuse before it writes.
test_limits_agree_with_the_module()
{
	paused vm
	cd /sys/module/kvm_wfx/parameters || return
	for knob in *; do
		for value in 0 1 2 9999 10000 1000000 1000001 10000000 10000001 auto stock none \
			     $(tr -d '[]' <"$CLASS/$id/$knob"); do
			status=0
			echo "$value" 2>/dev/null >"$CLASS/$id/$knob" || status=2
			expect $status wfxctl set vm "$knob=$value"
		done
	done
}

test_failed_set_is_rolled_back()
{
	paused first
	first=$id
	paused second
	chmod o+w "$CLASS/$first/yield" "$CLASS/$first/pv" "$CLASS/$id/yield"
	expect 1 as_nobody wfxctl set all yield=none pv=idle
	holds err "$id/pv: Permission denied; run this as root"
	must_have "$first" yield=waiter pv=none
	must_have "$id" yield=waiter pv=none
}

test_awkward_names()
{
	name=$(printf 'a "b"\\ \303\251\t\n\033[2J,z')
	paused "$(printf %s "$name" | sed 's/,/,,/')"
	wfxctl set "$name" yield=none
	must_have "$id" yield=none
	same "$(wfxctl list --json | jq -r '.[0].name')" "$name"
	same "$(wfxctl stat --json | jq -r '.[0].name')" "$name"

	paused "$(printf 'bad\377\302\233')"
	same "$(wfxctl list --json | jq -c '.[1].name | explode')" '[98,97,100,65533,155]'
	for command in list stat 'stat 1ms 1' 'top 1ms 1'; do
		# shellcheck disable=SC2086 # It has arguments.
		expect 0 wfxctl $command
		holds out 'a "b"\\\\ ..\\x09\\x0a\\x1b\[2J,z$'
		holds out 'bad\\xff\\xc2\\x9b$'
	done
}

test_no_module_no_permission_bad_usage()
{
	paused vm
	for command in stat top 'set vm yield=none' trace; do
		expect 1 as_nobody wfxctl "$command"
		holds err 'ermission denied.* as root'
	done
	expect 1 wfxctl trace
	holds err 'needs a kernel with BPF and BTF'
	expect 1 sh -c 'wfxctl list >/dev/full'
	holds err 'cannot write'

	for command in '' frob 'list x' 'list --prometheus' get 'get vm x' 'set vm' 'stat 0' \
		       'stat 1 x' 'stat --prometheus 1' 'top --sort x' 'trace --kaslr 1'; do
		# shellcheck disable=SC2086
		expect 2 wfxctl $command
		holds err '^wfxctl: '
	done

	rmmod kvm_wfx
	for command in list 'get vm' 'set all yield=none' stat top trace; do
		# shellcheck disable=SC2086
		expect 1 wfxctl $command
		holds err 'module is not loaded'
	done
}

test_vm_goes_away()
{
	paused vm
	wfxctl stat --vm vm 50ms >"$dir/out" 2>"$dir/err" &
	one=$!
	wfxctl top 50ms >"$dir/all" &
	all=$!
	await grep -q vm "$dir/out"
	await grep -q '^1 VMs' "$dir/all"
	end "$pid"

	status=0
	wait $one || status=$?
	same $status 1
	holds err "VM $id has gone"
	await grep -q '^0 VMs' "$dir/all"
	kill $all
	wait $all
}

has_lines()
{
	[ "$(wc -l <"$2")" -ge "$1" ]
}

# A second look for the name could find no VM, or a later one.
test_one_vm_is_followed_without_its_name()
{
	paused vm
	wfxctl stat --vm vm 50ms >>"$dir/out" 2>"$dir/err" &
	await grep -q vm "$dir/out"

	mount -t tmpfs none $CLASS
	: >"$dir/out"
	status=0
	(await has_lines 3 "$dir/out") || status=$?
	umount $CLASS
	same "$(cat "$dir/err")" ''
	same $status 0
}

test_vms_come_and_go()
{
	for _ in 1 2; do
		while :; do /selftests/kvm_wfx/example-vmm </dev/null >/dev/null; done &
	done
	seen=0
	for _ in $(seq 25); do
		wfxctl set all yield=ipi park_ns=20us
		wfxctl doctor >/dev/null
		wfxctl list --json >"$dir/list"
		wfxctl stat --json >>"$dir/stat"
		! grep -q vmm "$dir/list" || seen=1
	done
	same $seen 1
	same "$(jq -s 'flatten | map(.stats | length) | unique | length <= 1' "$dir/stat")" true
}

test_top_ranks_the_sufferer_first()
{
	spinning alone
	pin "$pid" 0
	spinning crowded
	pin "$pid" 1
	for _ in 1 2 3; do taskset -c 1 awk 'BEGIN { for (;;); }' & done

	expect 0 wfxctl top 2 1
	same "$(awk 'NF == 10 && NR > 1 { print $10 }' "$dir/out" | xargs)" \
		'NAME crowded alone NAME crowded alone'
	expect 0 wfxctl top --lines 1 --vm alone 10ms 2
	same "$(grep -c alone "$dir/out")" 4
}

test_counters_agree_with_sysfs()
{
	start --name busy
	send 1 'while :; do hackbench -g 1 -l 20; done >/dev/null'
	grows park_woken
	expect 0 wfxctl stat --json 1 2
	same "$(jq -s '.[1][0].growth.wfe_exits > 0 and .[1][0].growth.wfe_exits ==
		.[1][0].stats.wfe_exits - .[0][0].stats.wfe_exits' "$dir/out")" true
	expect 0 wfxctl top --sort wfe 1 1
	awk '$2 == "VCPU" { table = 1; next } table { print $6 }' "$dir/out" >"$dir/column"
	same "$(wc -l <"$dir/column")" 4
	sort -crn "$dir/column"

	pid=$(cat "$vm/pid")
	freeze "$pid"
	wfxctl stat --json | jq -r '.[0].stats | del(.run_delay_ns) | to_entries[] |
		"\(.key):\(.value)"' >"$dir/out"
	same "$(cat "$dir/out")" "$(cd "$vm/stats" && grep . -- *)"
	expect 0 wfxctl stat --prometheus
	holds out "^kvm_wfx_wfe_exits_total.vm=\"$pid-0\",name=\"busy\". $(cat "$vm/stats/wfe_exits")$"

	same "$(awk '{ for (i = 4; i < 7; i++) sum[i] += $i }
		END { printf "%.0f %.0f %.0f", sum[4], sum[5], sum[6] }' "$vm/vcpu_stats")" \
		"$(cd "$vm/stats" && cat parked_ns wfe_exits wfi_exits | xargs)"
	read -r index tid _ <<-EOF
		$(dd if="$vm/vcpu_stats" bs=64 skip=4 2>/dev/null)
	EOF
	same "$index $(cat "/proc/$tid/comm")" '2 CPU 2/KVM'
	kill -CONT "$pid"
}

test_doctor_describes_the_host()
{
	mode=$(sed -n 's/.*kvm-arm.mode=\([a-z]*\).*/\1/p' /proc/cmdline)
	gic=3
	grep -qs gic-v3 /sys/firmware/devicetree/base/intc*/compatible || gic=2

	expect 0 wfxctl doctor
	holds out '^kernel: .*, patched$'
	holds out '^module: +loaded$'
	holds out "^KVM mode: +${mode:-vhe}$"
	holds out "^GIC: +GICv$gic$"
	holds out '^preemption: +lazy$'
	if grep -q ' sched_handover$' /proc/kallsyms; then
		holds out '^parts: +core handover deferral hints$'
		lacks out '^missing:'
	else
		holds out '^parts: +core$'
		holds out '^missing: +handover: .*gain less'
		holds out '^missing: +deferral: defer_ns has no effect'
		holds out '^missing: +hints: pv has no effect'
	fi
	holds out "^parameters: +${mode:+kvm-arm.mode=}${mode:-none}"

	rmmod kvm_wfx
	expect 1 wfxctl doctor
	holds out '^kernel: .*, patched$'
	holds out '^module: +NOT loaded'
	holds out "^KVM mode: +${mode:-vhe}$"
}

test_doctor_advises()
{
	spinning fast
	read -r _ vcpu _ <"$CLASS/$id/vcpu_stats"
	pin "$pid" 1
	expect 0 wfxctl doctor
	holds out 'No advice'

	wfxctl set fast wfi_trap=notrap
	expect 0 wfxctl doctor
	holds out "^advice: VM $id .fast.: emulator thread $pid .* is pinned on CPU 1"
	lacks out "thread $vcpu "

	pin "$pid" 0
	taskset -pc 1 "$vcpu"
	expect 0 wfxctl doctor
	holds out 'No advice'

	reload_module
	expect 0 wfxctl doctor
	holds out "has mainline's settings"
}

test_example_vmm()
{
	mkfifo "$dir/in"
	/selftests/kvm_wfx/example-vmm <"$dir/in" >"$dir/out" &
	exec 3>"$dir/in"
	await grep -q 'has run' "$dir/out"
	must_have $!-0 wfe_trap=trap spin_ns=20000
	exec 3>&-
	wait $!

	echo 1 >/sys/module/kvm_wfx/parameters/locked
	expect 0 /selftests/kvm_wfx/example-vmm </dev/null
	holds err 'not permitted'
	rmmod kvm_wfx
	expect 0 /selftests/kvm_wfx/example-vmm </dev/null
	holds err 'not supported'
	holds out 'has run'
}

run_tests "$@"
