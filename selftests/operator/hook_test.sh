#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# libvirt's hook, called as libvirt calls it. system_test.sh has libvirt itself.

# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

HOOK=/usr/libexec/kvm-wfx/libvirt-hook
NS='xmlns:w="urn:kvm-wfx:policy"'

# hook STATUS OPERATION METADATA
hook()
{
	echo "<domain type='kvm'><name>my vm</name><metadata>$3</metadata></domain>" >"$dir/xml"
	expect "$1" $HOOK 'my vm' "$2" begin - <"$dir/xml"
	[ ! -s "$dir/out" ] || die "the hook wrote to standard output"
	[ "$1" != 0 ] || [ ! -s "$dir/err" ] || die "the hook said: $(cat "$dir/err")"
}

domain()
{
	rm -rf /run/kvm-wfx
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
		<w:policy $NS locked='1'/><w:policy $NS/>|more than one
		<w:polcy $NS locked='1'/>|not <polcy>
		<w:policy $NS locked='1'/><open>|XML: mismatched tag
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
	must_have "$id" yield=none wfi_trap=auto park_ns=1000000
}

test_survives_a_reload_until_release()
{
	start_udev
	domain
	hook 0 started "<w:policy $NS yield='ipi'/>"
	reload_module
	udevadm settle
	must_have "$id" yield=ipi wfi_trap=auto park_ns=1000000

	hook 0 release ''
	reload_module
	udevadm settle
	# shellcheck disable=SC2086 # A list.
	must_have "$id" $MAINLINE
}

run_tests "$@"
