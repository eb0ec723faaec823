#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2086 # The policies are lists.
#
# The packages, DKMS and the bundle, in an arm64 Debian system that runs the
# packaged kernel. Each case builds on the ones before it.

# The host has no clock, and make and tar mind files from the future.
date -s "@$NOW" >/dev/null
export SYSTEMD_IGNORE_CHROOT=1
ln -sfn /rig/selftests /selftests
ln -sfn /rig/bench /bench
# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh
# shellcheck source=selftests/operator/domains.sh
. /added/domains.sh

# The harness's own would load the module, which the first cases are to do.
run_case()
(
	set -e
	"$1"
)

test_packages_install()
{
	/usr/lib/systemd/systemd-udevd --daemon
	udevadm trigger --settle --name-match=kvm
	qemu-system-aarch64 -accel kvm -cpu host -M virt,gic-version=host -m 32 -nodefaults \
		-display none -S -name old -pidfile /run/old.pid -daemonize
	dpkg --install /added/linux-*.deb /added/kvm-wfx-dkms_*.deb /added/wfxctl_*.deb
	same "$(dpkg --audit)" ''
	dpkg --listfiles "linux-image-$(uname -r)" | grep vmlinuz
	dkms status kvm-wfx | grep "$(uname -r).*installed"
	[ ! -e $CLASS ]
}

test_loading_switches_no_vm()
{
	modprobe kvm_wfx
	udevadm settle
	pid=$(cat /run/old.pid)
	must_have "$pid-0" $MAINLINE
	wfxctl set old yield=ipi
	must_have "$pid-0" yield=ipi
	wfxctl doctor
	wfxctl trace --duration 10ms
	end "$pid"
}

test_packaged_rule_applies_the_file()
{
	[ ! -e /etc/systemd/system/timers.target.wants/kvm-wfx-metrics.timer ]
	udevadm control --reload
	printf '[defaults]\nprofile = frugal\n' >$CONF
	paused new
	udevadm settle
	rm $CONF
	must_have "$id" wfi_trap=trap halt_poll_ns=0
	end "$pid"
}

# libvirt_test.sh has the hook's corners, and AppArmor.
test_domain_gets_its_policy()
{
	printf '%s\n' 'namespaces = []' 'remember_owner = 0' 'security_driver = "none"' \
		>>/etc/libvirt/qemu.conf
	virtlogd --daemon
	libvirtd --daemon
	await test -S /run/libvirt/libvirt-sock
	define tuned "wfi_trap='notrap' spin_ns='20us'"
	launch_domain tuned
	must_have "$(id_of tuned)" wfi_trap=notrap spin_ns=20000
	virsh resume tuned
	await grep -q '^notrap forced' "$CLASS/$(id_of tuned)/wfi_state"
	virsh destroy tuned
	kill "$(cat /run/libvirtd.pid)" "$(cat /run/virtlogd.pid)"
}

test_packages_roll_back()
{
	rmmod kvm_wfx
	dpkg --purge wfxctl kvm-wfx-dkms
	expect 1 modprobe kvm_wfx
	same "$(find /etc /usr -name '*kvm?wfx*' -o -name 'wfxctl*' | grep -v linux-headers)" ''
}

test_bundle_builds_its_own_module()
{
	tar -xf /added/kvm-wfx-tests.tar.gz -C /var/tmp --exclude=applications.img
	expect 0 /var/tmp/kvm-wfx-tests/run_kselftest.sh -t kvm_wfx:cap_test
	holds out '^ok 1 selftests: kvm_wfx: cap_test$'
	[ ! -e $CLASS ]
	expect 1 modprobe kvm_wfx
}

run_tests "$@"
