# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The domains of the tests that run libvirtd.

# define NAME [ATTRIBUTES]: without attributes, the domain has no policy.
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
