#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2086 # The policies are lists.
#
# The hook under Debian's libvirtd, which Debian's AppArmor profile confines, in an
# arm64 Debian system. Each case builds on the ones before it.

# AppArmor goes by paths from the top of all mounts, so the system has to be there.
if [ -z "${AT_THE_TOP-}" ]; then
	mount --no-canonicalize --rbind / /proc/1/root/. || exit
	AT_THE_TOP=1 exec nsenter --mount=/proc/1/ns/mnt "$0" "$@"
fi

# The host has no clock, and tar minds files from the future.
date -s "@$NOW" >/dev/null
export SYSTEMD_IGNORE_CHROOT=1
ln -sfn /rig/selftests /selftests
ln -sfn /rig/bench /bench
mkdir -p /usr/lib/modules
mount --bind /rig/usr/lib/modules /usr/lib/modules
# shellcheck source=selftests/operator/vms.sh
. /added/vms.sh
# shellcheck source=selftests/operator/domains.sh
. /added/domains.sh

LINK=/etc/libvirt/hooks/qemu.d/kvm-wfx
PROGRAM=/usr/libexec/kvm-wfx/libvirt-hook
TUNED="wfi_trap='notrap' spin_ns='20us' pv='idle'"
POLICY='wfi_trap=notrap spin_ns=20000 pv=idle'

# The harness's own would reload the module.
run_case()
(
	set -e
	"$1"
)

start_libvirt()
{
	libvirtd --daemon
	await test -S /run/libvirt/libvirt-sock
	same "$(cat "/proc/$(cat /run/libvirtd.pid)/attr/current")" 'libvirtd (enforce)'
	virsh list
}

# restart_libvirt DOMAIN: which must live through it.
restart_libvirt()
{
	before=$(id_of "$1")
	kill "$(cat /run/libvirtd.pid)"
	await test ! -e /run/libvirtd.pid
	start_libvirt
	# This waits for the reconnection.
	virsh suspend "$1"
	same "$(virsh domstate "$1") $(id_of "$1")" "paused $before"
}

# A package with the layout of version 1.0, whose link leads into libexec.
install_first_layout()
{
	old=$dir/old
	mkdir -p "$old/DEBIAN" "$old${LINK%/*}"
	install -D /usr/bin/true "$old$PROGRAM"
	ln -s $PROGRAM "$old$LINK"
	printf '%s\n' 'Package: wfxctl' 'Version: 1.0' 'Architecture: arm64' 'Maintainer: test' \
		'Description: the first layout' >"$old/DEBIAN/control"
	dpkg-deb --build "$old" "$old.deb"
	dpkg --install "$old.deb"
}

test_libvirt_runs_confined()
{
	mount -t securityfs securityfs /sys/kernel/security
	apparmor_parser --add /etc/apparmor.d/usr.sbin.libvirtd \
		/etc/apparmor.d/usr.lib.libvirt.virt-aa-helper
	/usr/lib/systemd/systemd-udevd --daemon
	udevadm trigger --settle --name-match=kvm
	modprobe kvm_wfx
	# The rig's file systems have no extended attributes.
	printf '%s\n' 'namespaces = []' 'remember_owner = 0' >>/etc/libvirt/qemu.conf
	virtlogd --daemon
	start_libvirt
	define plain
	define tuned "$TUNED"
	launch_domain tuned
	must_have "$(id_of tuned)" wfi_trap=auto pv=none
}

hook_is_denied()
{
	! launch_domain plain 2>"$dir/err" || { virsh destroy plain && false; }
}

test_profile_denies_the_first_layout()
{
	install_first_layout
	kill -HUP "$(cat /run/libvirtd.pid)"
	await hook_is_denied
	holds err 'kvm-wfx.*Permission denied'
}

test_upgrade_of_the_package()
{
	dpkg --install /added/wfxctl_*.deb
	same "$(dpkg --audit)" ''
	udevadm control --reload
	restart_libvirt tuned
	must_have "$(id_of tuned)" $POLICY
}

test_start()
{
	before=$(id_of tuned)
	virsh destroy tuned
	[ ! -e /run/kvm-wfx/tuned.policy ]
	launch_domain tuned
	launch_domain plain
	[ "$(id_of tuned)" != "$before" ]
	must_have "$(id_of tuned)" $POLICY yield=waiter
	must_have "$(id_of plain)" wfi_trap=auto pv=none
	same "$(wfxctl get tuned pv)" pv=idle
}

test_other_programs_metadata()
{
	for name in plain tuned; do
		virsh destroy $name
		virsh metadata $name 'my app' --key o --set '<x>1</x>'
		virsh metadata $name urn:other --key o --set '<o:x>1</o:x>'
		virsh metadata $name urn:third --key o --set '<x xsi:type="a">1</x>'
		launch_domain $name
	done
	must_have "$(id_of tuned)" $POLICY
}

test_save_and_restore()
{
	virsh save tuned /var/tmp/saved
	virsh restore /var/tmp/saved
	must_have "$(id_of tuned)" $POLICY
}

test_later_set_stands()
{
	wfxctl set tuned wfi_trap=stock yield=ipi
	restart_libvirt tuned
	trigger add
	must_have "$(id_of tuned)" wfi_trap=stock yield=ipi pv=idle
}

test_module_reload()
{
	rmmod kvm_wfx
	restart_libvirt tuned
	modprobe kvm_wfx
	udevadm settle
	must_have "$(id_of tuned)" $POLICY yield=stock
	must_have "$(id_of plain)" $MAINLINE
	virsh destroy plain
}

test_removed_policy_stays_away()
{
	virsh metadata tuned urn:kvm-wfx:policy --live --remove
	reload_module
	udevadm settle
	must_have "$(id_of tuned)" $MAINLINE
}

test_broken_program_kills_nothing()
{
	mv $PROGRAM "$dir/program"
	restart_libvirt tuned
	mv "$dir/program" $PROGRAM
	virsh destroy tuned
}

test_wrong_policy_blocks_a_fresh_start()
{
	define bad "wfi_trap='never'"
	expect 1 launch_domain bad
	holds err "wfi_trap cannot be 'never'; it takes stock, auto, trap, notrap"
}

# The running domain gets a key that only a later version would know.
launch_and_spoil()
{
	launch_domain "$1"
	virsh metadata "$1" urn:kvm-wfx:policy --live --key wfx --set '<policy pv="idle" new="1"/>'
}

test_wrong_policy_blocks_no_restore()
{
	launch_and_spoil plain
	virsh save plain /var/tmp/saved
	virsh restore /var/tmp/saved
	virsh managedsave plain
	launch_domain plain
	restart_libvirt plain
	virsh metadata plain urn:kvm-wfx:policy --live | grep new=
	must_have "$(id_of plain)" pv=none
	virsh destroy plain
}

test_wrong_policy_blocks_no_snapshot()
{
	launch_and_spoil plain
	virsh snapshot-create-as plain first --memspec /var/tmp/memory
	virsh snapshot-revert plain first
	virsh destroy plain
	virsh snapshot-revert plain first
	virsh metadata plain urn:kvm-wfx:policy --live | grep new=
	virsh destroy plain
}

test_removal_of_the_package()
{
	launch_domain tuned
	dpkg --remove wfxctl
	same "$(find /etc /usr/bin /usr/libexec /usr/lib/udev -name '*kvm?wfx*' -o -name 'wfxctl*')" ''
	restart_libvirt tuned
	virsh destroy tuned
}

test_make_install()
{
	launch_domain plain
	mkdir -p ${LINK%/*}
	ln -s /usr/local/libexec/kvm-wfx/libvirt-hook $LINK
	tar -xf /added/installed.tar -C / --keep-directory-symlink --no-overwrite-dir
	udevadm control --reload
	restart_libvirt plain
	launch_domain tuned
	must_have "$(id_of tuned)" $POLICY
	reload_module
	udevadm settle
	must_have "$(id_of tuned)" $POLICY
}

test_dkms_finds_the_source()
{
	dkms add "kvm-wfx/$(/usr/local/bin/wfxctl --version | cut -d ' ' -f 2)"
	dkms status kvm-wfx | grep added
}

run_tests "$@"
