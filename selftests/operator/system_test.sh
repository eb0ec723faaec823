#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2086 # The policies are lists.
#
# The packages, libvirt and the bundle, in an arm64 Debian system that runs the
# packaged kernel. Each case builds on the ones before it.

# The host has no clock, and make and tar mind files from the future.
date -s "@$NOW" >/dev/null
export SYSTEMD_IGNORE_CHROOT=1
ln -sfn /rig/selftests /selftests
ln -sfn /rig/bench /bench
# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh

POLICY='wfi_trap=notrap spin_ns=20000 pv=idle yield=waiter'

# The harness's own would load the module, which the first cases are to do.
run_case()
(
	set -e
	"$1"
)

# define NAME ATTRIBUTES: without attributes, the domain has no policy.
define()
{
	printf '\000\000\000\024' >/var/tmp/loop
	virsh define /dev/stdin <<-EOF
		<domain type='kvm'>
		  <name>$1</name>
		  <metadata>${2:+<wfx:policy xmlns:wfx='urn:kvm-wfx:policy' $2/>}</metadata>
		  <memory unit='MiB'>32</memory>
		  <os><type arch='aarch64' machine='virt'>hvm</type><kernel>/var/tmp/loop</kernel></os>
		  <cpu mode='host-passthrough'/>
		  <devices><controller type='usb' model='none'/><memballoon model='none'/></devices>
		</domain>
	EOF
}

# Paused, a guest leaves the CPUs to libvirt. It still gets the "started" hook.
launch_domain()
{
	virsh start --paused "$1"
}

id_of()
{
	echo "$(cat "/run/libvirt/qemu/$1.pid")-0"
}

start_libvirt()
{
	libvirtd --daemon
	await test -S /run/libvirt/libvirt-sock
	virsh list
}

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

test_libvirt_start()
{
	# libvirt's private /dev does not come about in a chroot.
	echo 'namespaces = []' >>/etc/libvirt/qemu.conf
	virtlogd --daemon
	start_libvirt
	define plain
	define tuned "wfi_trap='notrap' spin_ns='20us' pv='idle'"
	launch_domain plain
	launch_domain tuned
	must_have "$(id_of plain)" wfi_trap=auto pv=none
	must_have "$(id_of tuned)" $POLICY
	same "$(wfxctl get tuned pv)" pv=idle
}

test_libvirt_refuses_a_bad_policy()
{
	define bad "wfi_trap='never'"
	expect 1 launch_domain bad
	holds err "wfi_trap cannot be 'never'; it takes stock, auto, trap, notrap"
}

test_libvirt_restart()
{
	before=$(id_of tuned)
	virsh destroy tuned
	[ ! -e /run/kvm-wfx/tuned.policy ]
	launch_domain tuned
	[ "$(id_of tuned)" != "$before" ]
	must_have "$(id_of tuned)" $POLICY
}

restart_libvirt()
{
	daemon=$(cat /run/libvirtd.pid)
	kill "$daemon"
	await test ! -e /run/libvirtd.pid
	start_libvirt
}

test_libvirt_daemon_restart()
{
	id=$(id_of tuned)
	wfxctl set tuned wfi_trap=stock pv=none
	restart_libvirt
	await has "$id" $POLICY
	same "$(virsh domstate tuned)" paused
}

test_libvirt_save_and_restore()
{
	before=$(id_of tuned)
	virsh save tuned /var/tmp/saved
	virsh restore /var/tmp/saved
	[ "$(id_of tuned)" != "$before" ]
	must_have "$(id_of tuned)" $POLICY
}

test_libvirt_module_reload()
{
	rmmod kvm_wfx
	restart_libvirt
	# This waits for the reconnection, whose hook finds no module.
	virsh resume tuned
	virsh suspend tuned
	modprobe kvm_wfx
	udevadm settle
	must_have "$(id_of tuned)" $POLICY
	must_have "$(id_of plain)" $MAINLINE
	virsh destroy tuned
	virsh destroy plain
}

test_bundle()
{
	tar -xf /added/kvm-wfx-tests.tar.gz -C /var/tmp
	cd /var/tmp/kvm-wfx-tests
	expect 0 ./run_kselftest.sh -t kvm_wfx:cap_test
	holds out '^ok 1 selftests: kvm_wfx: cap_test$'

	expect 0 bench/run --reps 1 --policy stock --policy ours cyclictest-1on1
	holds out '^cyclictest-1on1: native'
	holds out '^  ours +[0-9]'
	grep -q 'on the machine itself' bench/results/native.json
	[ -d $CLASS ]

	paused precious
	expect 1 bench/run cyclictest-1on1
	holds err 'VMs are running'
	end "$pid"
}

test_packages_roll_back()
{
	rmmod kvm_wfx
	dpkg --purge wfxctl kvm-wfx-dkms
	expect 1 modprobe kvm_wfx
	same "$(find /etc /usr -name '*kvm?wfx*' -o -name 'wfxctl*' | grep -v linux-headers)" ''
	launch_domain tuned
}

run_tests "$@"
