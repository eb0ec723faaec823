#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# libvirt's hook, called as libvirt calls it. libvirt_test.sh has libvirt itself.

# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

HOOK=/usr/bin/kvm-wfx-hook
PROGRAM=/usr/libexec/kvm-wfx/libvirt-hook
STATE='/run/kvm-wfx/my vm.policy'
NS='xmlns:w="urn:kvm-wfx:policy"'

# hook STATUS OPERATION METADATA
hook()
{
	echo "<domain type='kvm'><name>my vm</name><metadata>$3</metadata></domain>" >"$dir/xml"
	expect "$1" $HOOK 'my vm' "$2" begin - <"$dir/xml"
	[ ! -s "$dir/out" ] || die "the hook wrote to standard output"
	[ "$2" = prepare ] || [ ! -s "$dir/err" ] || die "the hook said: $(cat "$dir/err")"
}

domain()
{
	rm -rf /run/kvm-wfx /run/libvirt /var/lib/libvirt /etc/udev $CONF
	mkdir -p /run/libvirt/qemu
	paused 'guest=my vm'
	printf %s "$pid" >'/run/libvirt/qemu/my vm.pid'
}

test_applies_at_started_and_reconnect()
{
	paused 'guest=my vm'
	impostor=$id
	domain
	for operation in prepare start migrate restore stopped release; do
		hook 0 $operation "<w:policy $NS yield='ipi'/>"
	done
	must_have "$id" yield=waiter

	hook 0 started "<w:policy $NS yield='ipi' spin_ns='20us'/>"
	must_have "$id" yield=ipi spin_ns=20000 wfi_trap=auto
	hook 0 reconnect "<policy xmlns='urn:kvm-wfx:policy' pv='&#105;dle
		defer'> <!-- a comment --> </policy>"
	must_have "$id" pv=defer,idle
	must_have "$impostor" yield=waiter pv=none
}

test_ignores_what_only_looks_like_a_policy()
{
	domain
	for metadata in '' "<!-- <w:policy $NS yield='none'/> -->" "<policy yield='none'/>" \
			"<w:policy xmlns:w='urn:other' yield='none'/>" \
			"<o><![CDATA[<w:policy $NS yield='none'/>]]></o>" \
			"<o><w:policy $NS yield='none'/></o>"; do
		hook 0 prepare "$metadata"
		hook 0 started "$metadata"
	done
	must_have "$id" yield=waiter
	[ ! -e /run/kvm-wfx ]
}

# The first three are what "virsh metadata" makes of a URI with a space, of a name that
# has its prefix already, and of a prefix that is not declared.
test_other_programs_metadata()
{
	domain
	while read -r other; do
		hook 0 prepare "$other"
		hook 1 prepare "$other<w:policy $NS yield='fast'/>"
		holds err "yield cannot be 'fast'"
		for metadata in "$other<w:policy $NS yield='ipi'/>" "<w:policy $NS yield='ipi'/>$other"; do
			wfxctl set "$id" yield=none
			hook 0 prepare "$metadata"
			hook 0 started "$metadata"
			must_have "$id" yield=ipi locked=0
		done
	done <<-EOF
		<o:x xmlns:o="my app">1</o:x>
		<o:o:x xmlns:o="urn:other">1</o:o:x>
		<o:x xmlns:o="urn:other" xsi:type="a">1</o:x>
		<o:x xmlns:o="">1</o:x>
		<o:policy xmlns:o="urn:kvm-wfx:policy two" locked="1"/>
		<o:x xmlns:o="urn:other" $NS/><w:policy locked="1"/>
		<o:x xmlns:o="urn:other"><domain><metadata><w:policy $NS locked="1"/></metadata></domain></o:x>
	EOF
}

test_ways_to_write_a_policy()
{
	domain
	for metadata in "<w:w:policy $NS yield='ipi'/>" "<w:policy w:yield='ipi' $NS/>" \
			"<w:policy $NS yield='ipi' xml:lang='en' o:by='me' xmlns:o='urn:other'/>"; do
		wfxctl set "$id" yield=none
		hook 0 prepare "$metadata"
		hook 0 started "$metadata"
		must_have "$id" yield=ipi
	done

	echo "<domain><metadata $NS><w:policy yield='none'/></metadata></domain>" |
		$HOOK 'my vm' started begin -
	must_have "$id" yield=none
}

test_unreadable_xml_blocks_nothing()
{
	domain
	hook 0 prepare "<w:policy $NS locked='1'/><open>"
	hook 0 started "<w:policy $NS locked='1'/><open>"
	must_have "$id" locked=0
	expect 0 $HOOK 'my vm' prepare begin - </dev/null
	expect 0 $HOOK 'my vm' prepare begin - <&-
}

test_wrong_policy_blocks_only_a_fresh_start()
{
	domain
	wrong="<w:policy $NS locked='1' from_the_future='1'/>"
	for arrival in migrate restore; do
		for operation in $arrival prepare start started reconnect stopped release; do
			hook 0 "$operation" "$wrong"
		done
		must_have "$id" locked=0
		hook 1 prepare "$wrong"
	done

	# The hook cannot note the migration.
	mount -t tmpfs -o ro none /run/kvm-wfx
	status=0
	(hook 0 migrate "$wrong" && hook 0 prepare "$wrong") || status=$?
	umount /run/kvm-wfx
	same $status 0
}

test_wrong_policy_blocks_no_snapshot()
{
	domain
	snapshots='/var/lib/libvirt/qemu/snapshot/my vm'
	mkdir -p "$snapshots"
	for policy in ipi:1 fast:0; do
		echo "<domainsnapshot><name>s</name><domain><metadata>
			<w:policy $NS yield='${policy%:*}'/></metadata></domain></domainsnapshot>" \
			>"$snapshots/${policy%:*}.xml"
		hook "${policy#*:}" prepare "<w:policy $NS yield='fast'/>"
	done
}

# A missing library gives 127, one that is too old gives 1, and a denial 126.
test_broken_program_blocks_nothing()
{
	for body in 'exit 127' 'exit 1' 'exit 126' 'kill -SEGV $$'; do
		printf '#!/bin/sh\n%s\n' "$body" >"$dir/broken"
		chmod +x "$dir/broken"
		mount --bind "$dir/broken" $PROGRAM
		statuses=
		for operation in prepare migrate reconnect; do
			$HOOK 'my vm' $operation begin - </dev/null || statuses="$statuses $?"
		done
		umount $PROGRAM
		same "$statuses" ''
	done
}

test_hang_blocks_nothing()
{
	mkfifo "$dir/silent"
	expect 0 timeout 60 $HOOK 'my vm' prepare begin - <>"$dir/silent"
}

test_fails_at_prepare_only()
{
	domain
	while IFS='|' read -r metadata message; do
		hook 1 prepare "$metadata"
		holds err "$message"
		hook 0 started "$metadata"
		hook 0 reconnect "$metadata"
	done <<-EOF
		<w:policy $NS locked='1' yield='fast'/>|yield cannot be 'fast'; it takes stock
		<w:policy $NS locked='1' colour='red'/>|unknown key 'colour'
		<w:policy $NS locked='1'><w:yield>ipi</w:yield></w:policy>|no elements
		<w:policy $NS locked='1'>yield=ipi</w:policy>|no text
		<w:policy $NS locked='1' vcpu_wfe_trap='2'/>|vcpu_wfe_trap cannot be '2'
		<w:policy $NS locked='1'/><w:policy $NS/>|more than one
		<w:polcy $NS locked='1'/>|not <polcy>
		<w:policy $NS locked='1' v:yield='ipi'/>|unknown key 'v:yield'
		<o:x/><w:policy $NS locked='1' spin_ns='0,5ms'/>|no comma
	EOF
	must_have "$id" locked=0
}

test_never_fails_without_vm_or_module()
{
	domain
	rmmod kvm_wfx
	for operation in prepare start started reconnect; do
		hook 0 $operation "<w:policy $NS yield='ipi'/>"
	done
	modprobe kvm_wfx
	end "$pid"
	hook 0 reconnect "<w:policy $NS yield='ipi'/>"
	rm -r /run/libvirt /run/kvm-wfx
	touch /run/kvm-wfx
	hook 0 reconnect "<w:policy $NS yield='ipi'/>"
	expect 0 $HOOK 'my vm' reconnect begin - <&-
	rm /run/kvm-wfx
}

test_reconnect_without_the_module_forgets_nothing()
{
	start_udev
	domain
	hook 0 started "<w:policy $NS yield='ipi'/>"
	rmmod kvm_wfx
	hook 0 reconnect "<w:policy $NS yield='none'/>"
	modprobe kvm_wfx
	udevadm settle
	must_have "$id" yield=none
}

test_survives_a_reload_until_release()
{
	start_udev
	domain
	hook 0 started "<w:policy $NS yield='ipi'/>"
	reload_module
	udevadm settle
	must_have "$id" yield=ipi wfi_trap=stock park_ns=0
	same "$(cat "$STATE")" yield=ipi

	hook 0 release ''
	reload_module
	udevadm settle
	# shellcheck disable=SC2086 # A list.
	must_have "$id" $MAINLINE
}

test_rule_sets_what_the_metadata_does_not()
{
	domain
	hook 0 started "<w:policy $NS yield='ipi'/>"
	mkdir -p /etc/udev/rules.d
	echo 'ACTION=="add", SUBSYSTEM=="kvm_wfx", ATTR{yield}="none", ATTR{pv}="idle"' \
		>/etc/udev/rules.d/70-own.rules
	start_udev
	trigger add
	must_have "$id" yield=ipi pv=idle
	reload_module
	udevadm settle
	must_have "$id" yield=ipi pv=idle
}

test_profiles_and_vcpus()
{
	start_udev
	domain
	printf '[profile own]\nyield = ipi\n' >$CONF
	hook 1 prepare "<w:policy $NS profile='other'/>"
	holds err "unknown profile 'other'"
	hook 0 started "<w:policy $NS profile='own' vcpu_wfi_trap='notrap:1'/>"
	reload_module
	udevadm settle
	must_have "$id" yield=ipi park_ns=1000000 vcpu_wfi_trap=notrap,1
	trigger change
	must_have "$id" yield=ipi vcpu_wfi_trap=notrap,1
}

test_metadata_wins_over_the_file()
{
	start_udev
	domain
	printf '[defaults]\nyield = none\npv = idle\n' >$CONF
	hook 0 started "<w:policy $NS yield='ipi'/>"
	for event in 'trigger add' reload_module 'wfxctl apply'; do
		$event
		udevadm settle
		must_have "$id" yield=ipi pv=idle
		wfxctl verify
	done
}

test_later_set_stands()
{
	start_udev
	domain
	hook 0 started "<w:policy $NS yield='ipi' pv='idle'/>"
	udevadm settle
	wfxctl set "$id" yield=none pv=defer,spinlock park_ns=20us
	for event in 'trigger add' 'trigger change'; do
		$event
		must_have "$id" yield=none pv=defer,spinlock park_ns=20000
	done
	hook 0 reconnect "<w:policy $NS yield='ipi' pv='idle'/>"
	must_have "$id" yield=none pv=defer,spinlock park_ns=20000
	hook 0 reconnect "<w:policy $NS yield='ipi' pv='preempted'/>"
	must_have "$id" yield=none pv=preempted park_ns=20000
}

test_removed_policy_stays_away()
{
	start_udev
	domain
	hook 0 started "<w:policy $NS yield='ipi'/>"
	for live in "<w:policy $NS yield='ipi'/>|ipi" '|stock'; do
		echo "<domstatus><monitor/><domain><metadata>${live%|*}</metadata></domain></domstatus>" \
			>'/run/libvirt/qemu/my vm.xml'
		reload_module
		udevadm settle
		must_have "$id" "yield=${live#*|}"
	done
}

# Version 1.0 saved every knob.
test_state_of_the_first_release()
{
	start_udev
	domain
	mkdir /run/kvm-wfx
	cat >"$STATE" <<-EOF
		wfe_trap=auto
		wfi_trap=notrap
		yield=waiter
		spin_ns=20000
		park_ns=1000000
		defer_ns=100000
		pv=defer,idle
		halt_poll_ns=stock
		locked=0
	EOF
	reload_module
	udevadm settle
	# shellcheck disable=SC2046 # A list.
	must_have "$id" $(cat "$STATE")

	wfxctl set "$id" wfi_trap=trap
	hook 0 reconnect "<w:policy $NS wfi_trap='notrap' spin_ns='20us'/>"
	must_have "$id" wfi_trap=trap
	same "$(xargs <"$STATE")" 'wfi_trap=notrap spin_ns=20000'
}

run_tests "$@"
