#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # jq and awk expand these.
#
# wfxctl's list, get, set, top and stat, against VMs of QEMU.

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

test_globs()
{
	paused ci-1
	first=$id
	paused ci-2
	second=$id
	paused db
	wfxctl set 'ci-*' yield=ipi
	must_have "$first" yield=ipi
	must_have "$second" yield=ipi
	must_have "$id" yield=waiter
	same "$(wfxctl get 'ci-[2-9]' yield)" "$second yield=ipi"
	same "$(wfxctl stat --json --vm 'ci-?' 1ms 1 | jq -c 'map(.name)')" '["ci-1","ci-2"]'
	expect 1 wfxctl set 'web*' yield=none
	holds err "no VM has the name or pid 'web\*'"

	# Every name in sysfs ends so.
	paused db-0
	same "$(wfxctl get '*-0' pid)" "$id pid=$pid"
	same "$(wfxctl get "$pid-*" pid)" "$id pid=$pid"

	# A guest that has just that name is still found by it.
	paused 'ci-*'
	same "$(wfxctl get 'ci-*' yield)" yield=waiter
}

# called VMM ARGUMENT...: starts the example VMM under that command line, and sets name.
called()
{
	ln -sf /selftests/kvm_wfx/example-vmm "$dir/$1"
	start_vmm "$dir/$1" "$2" "$3" "${4-}" "${5-}"
	[ -z "${cgroup-}" ] || enter_cgroup "$cgroup" "$pid"
	name=$(wfxctl get --json "$id" | jq -r '.[0].name')
	[ "$name" = null ] || same "$(wfxctl get "$name" pid)" "pid=$pid"
	end "$pid"
}

test_names_of_other_vmms()
{
	while IFS='|' read -r command expected; do
		# shellcheck disable=SC2086 # A list.
		called $command
		same "$name" "$expected"
	done <<-'EOF'
		firecracker --id job-17 --api-sock /run/firecracker.socket|job-17
		firecracker --api-sock /run/fc/job-18.sock|job-18
		firecracker --api-sock /tmp/firecracker.socket|null
		cloud-hypervisor --api-socket path=/run/vms/web.sock|web
		cloud-hypervisor -v --api-socket=/run/web2/api.sock|web2
		cloud-hypervisor --api-socket fd=3|null
		cloud-hypervisor --api-socket /run/kata/9f/ch-api.sock|9f
		vmm-1.13 --id job-19|job-19
		lkvm run --name=web3|web3
		kvm -id 8006 -name web4|web4
	EOF
}

# Proxmox gives each VM a number, and its UUID only to the firmware.
test_numbers_and_uuids()
{
	uuid=db1b2c3d-1111-2222-3333-44445555666
	qemu 1 -S -name web -uuid ${uuid}1
	first=$id
	ln -s /selftests/kvm_wfx/example-vmm "$dir/kvm"
	start_vmm "$dir/kvm" -id "$pid" -name web -smbios type=1,uuid=${uuid}2

	for name in web "${first%-0}" "$pid"; do
		expect 1 wfxctl set "$name" locked=1
		holds err ambiguous
	done
	expect 1 wfxctl set 'db*' locked=1
	wfxctl set "$(echo ${uuid}1 | tr a-f A-F)" yield=ipi
	printf '[rule]\nname = %s\nyield = none\n' ${uuid}2 >"$dir/conf"
	wfxctl apply --config "$dir/conf"
	must_have "$first" yield=ipi locked=0
	must_have "$id" yield=none locked=0
	same "$(wfxctl list --json | jq -r '.[].uuid' | xargs)" "${uuid}1 ${uuid}2"

	end "${first%-0}"
	same "$(wfxctl get "${first%-0}" pid)" "pid=$pid"
}

test_names_of_pods()
{
	uid=0a1b2c3d-1111-2222-3333-444455556666
	rm -rf /var/log/pods
	cgroup=kubepods/burstable/pod$uid/9f
	called firecracker --id 9f
	same "$name" "pod-$uid"

	mkdir -p "/var/log/pods/ci_runner-7_$uid"
	cgroup=kubepods.slice/kubepods-pod$(echo $uid | tr - _).slice/cri-9f.scope
	called cloud-hypervisor --api-socket /run/vc/vm/9f/clh-api.sock
	same "$name" ci/runner-7
	called qemu -name guest=default_db
	same "$name" default_db

	# Kata's QEMU keeps answering to its own name.
	paused sandbox-9f
	enter_cgroup "$cgroup" "$pid"
	wfxctl set sandbox-9f yield=ipi
	same "$(wfxctl get 'ci/*' yield)" "$id yield=ipi"
}

test_get_knows_the_read_only_files()
{
	sleeping vm 2
	wfxctl set vm wfi_trap=notrap
	same "$(wfxctl get vm wfi_state)" "$(sed 's/^/wfi_state=/' "$CLASS/$id/wfi_state")"
	same "$(wfxctl get vm VCPUS writers profile | xargs)" 'profile=latency writers=wfi_trap admin vcpus=2'
	same "$(wfxctl get --json vm wfi_state yield | jq -r '.[0].files.wfi_state')" \
		"$(cat "$CLASS/$id/wfi_state")"
}

test_each_command_has_its_help()
{
	wfxctl --help | awk '/^  [a-z]+( |$)/ && !keys { print $1 } /^The keys/ { keys = 1 }' >"$dir/commands"
	same "$(wc -l <"$dir/commands")" 11
	while read -r command; do
		expect 0 wfxctl "$command" --help
		holds out "^usage: wfxctl $command"
		holds out "^  wfxctl $command"
		same "$(wfxctl help "$command")" "$(cat "$dir/out")"
	done <"$dir/commands"

	# An abbreviation of the first release.
	expect 0 wfxctl stat --pr
	holds out '^kvm_wfx_vms 0$'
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

# A copy of a VM's directory, less a file, stands for an older module's.
test_older_module_is_refused()
{
	paused vm
	paused other
	mkdir "$dir/old"
	for file in "$CLASS/$id"/*; do
		[ ! -f "$file" ] || cat "$file" >"$dir/old/${file##*/}"
	done
	rm "$dir/old/sample_ns"
	mount --bind "$dir/old" "$CLASS/$id/"
	status=0
	wfxctl set all locked=1 2>"$dir/err" || status=$?
	umount "$CLASS/$id/"
	same "$status $(cat "$dir/err")" '1 wfxctl: the loaded module is older than wfxctl; reload kvm_wfx'
	same "$(cat "$dir/old/locked") $(wfxctl get vm locked)" '0 locked=0'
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
	chmod o+w "$CLASS/$first/yield" "$CLASS/$first/pv" "$CLASS/$id/yield" "$CLASS"/*/writers
	expect 1 as_nobody wfxctl set all yield=none pv=idle
	holds err "$id/pv: Permission denied; run this as root"
	must_have "$first" yield=waiter pv=none
	must_have "$id" yield=waiter pv=none
	same "$(cat "$CLASS"/*/writers)" ''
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
	for command in 'get vm' 'set all yield=none' 'stat --prometheus' trace; do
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
	same "$(awk 'NF >= 13 && NR > 1 { print $NF }' "$dir/out" | xargs)" \
		'NAME crowded alone NAME crowded alone'
	expect 0 wfxctl top --lines 1 --vm alone 10ms 2
	same "$(grep -c alone "$dir/out")" 4
}

# column HEADING VM: from the output of top.
column()
{
	awk -v heading="$1" -v vm="$2" '$1 == "VM" { for (i = 1; i <= NF; i++) if ($i == heading) n = i }
		n && $NF == vm { printf "%.0f", $n; exit }' "$dir/out"
}

# The starved VM loses more time, but none of it in waits.
test_top_ranks_the_spinner_first()
{
	spinning starved
	pin "$pid" 0
	for _ in 1 2 3 4 5 6 7; do taskset -c 0 awk 'BEGIN { for (;;); }' & done
	running waiter 1 '\137\040\003\325\377\377\377\027'
	pin "$pid" 1
	wfxctl set waiter profile=mainline wfe_trap=trap

	expect 0 wfxctl top 2 1
	same "$(awk 'NR == 4 { print $NF }' "$dir/out")" waiter
	[ "$(column SPIN% waiter)" -gt 0 ]
	[ "$(column CPU% waiter)" -ge "$(column SPIN% waiter)" ]
	same "$(column SPIN% starved) $(column THROT% starved)" '0 0'
	expect 0 wfxctl top --sort lost 2 1
	same "$(awk 'NR == 4 { print $NF }' "$dir/out")" starved
}

test_cpu_and_throttled_time_agree_with_the_kernel()
{
	running vm 2 "$LOOP"
	enter_cgroup limited/inner "$pid"
	limit_cgroup limited 20000
	expect 0 wfxctl top 2 1
	[ "$(column THROT% vm)" -gt "$(column CPU% vm)" ]

	limit_cgroup limited max
	freeze "$pid"
	stats=$(wfxctl stat --json | jq -c '.[0].stats')
	throttled=$(awk '{ print $2 }' /sys/fs/cgroup/limited/cpu.stat.local)
	ticks=$(awk '{ print $14 + $15 }' "/proc/$pid/stat")
	expect 0 wfxctl stat --prometheus
	kill -CONT "$pid"
	same "$(echo "$stats" | jq '.throttled_ns / 1000')" "$throttled"
	same "$(echo "$stats" | jq ".cpu_ns / 1e7 - $ticks | . > -3 and . < 3")" true
	for metric in cpu spun throttled; do
		holds out "^kvm_wfx_${metric}_seconds_total.vm=\"$id\""
	done
}

test_metrics_file()
{
	paused vm
	file=$dir/kvm-wfx.prom
	# shellcheck disable=SC2034 # The unit's command has it.
	METRICS=$file
	command=$(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/kvm-wfx-metrics.service)
	eval "$command"
	grep -q "^kvm_wfx_vm_info.vm=\"$id\".*profile=\"balanced\"" "$file"
	same "$(stat -c %a "$file") $(echo "$file"*)" "644 $file"

	expect 1 wfxctl stat --prometheus --output /dev/null
	holds err 'not a regular file'
	expect 1 wfxctl stat --prometheus --output "$dir/missing/file"
	holds err 'missing/file: No such file'
	rmmod kvm_wfx
	expect 1 eval "$command"
	[ ! -e "$file" ]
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
	awk '$2 == "VCPU" { table = 1; next } table { print $9 }' "$dir/out" >"$dir/column"
	same "$(wc -l <"$dir/column")" 4
	sort -crn "$dir/column"

	pid=$(cat "$vm/pid")
	freeze "$pid"
	wfxctl stat --json | jq -r '.[0].stats | del(.run_delay_ns, .cpu_ns, .throttled_ns) |
		to_entries[] | "\(.key):\(.value)"' >"$dir/out"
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
