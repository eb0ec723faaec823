#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# make rpm and make kernel-rpm, as far as Debian's rpm and rpmlint can judge their packages.

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/../tooling/lib.sh"

# query PACKAGE OPTION...: into the file "out".
query()
{
	expect 0 "$TOP/scripts/in-root" rpm -qp "$PWD/$1" "${@:2}"
}

test_tools_and_module()
{
	local file

	expect 0 make -s -C "$TOP" rpm DIST="$PWD/dist"
	query dist/wfxctl-*.aarch64.rpm --list
	for file in bin/wfxctl man8/wfxctl.8.gz qemu.d/kvm-wfx html/operating.html \
		    kvm-wfx/libvirt-hook rules.d/60-kvm-wfx.rules system/kvm-wfx-place.service; do
		holds out "/$file$"
	done
	query dist/wfxctl-*.aarch64.rpm --requires
	! grep '\.so' out || fail "it needs a library of the builder's"

	query dist/kvm-wfx-dkms-*.noarch.rpm --list --scripts
	holds out '^/usr/src/kvm-wfx-[0-9.]+/dkms.conf$'
	holds out '/module/host/act.c$'
	holds out '^dkms install -q kvm-wfx/[0-9]'

	expect 0 "$TOP/scripts/in-root" rpmlint --strict -r "$TOP/scripts/rpm/rpmlintrc" "$PWD"/dist/*.rpm
}

test_kernel()
{
	use_kernel bpf
	release_kernels
	expect 0 make -s -C "$TOP" kernel-rpm DIST="$PWD/dist" CONFIG="$(kernel_dir bpf)/obj/.config"
	query dist/kernel-[0-9]*.aarch64.rpm --list
	holds out '/vmlinuz(-.*-wfx)?$'
	query dist/kernel-devel-*.aarch64.rpm --list
	holds out '/arch/arm64/include/asm/kvm_wfx.h$'
	holds out '/Module.symvers$'
	grep -qa 'vermagic=[^ ]*-wfx ' dist/kvm_wfx.ko
	expect 0 "$TOP/scripts/in-root" rpm --checksig "$PWD"/dist/kernel-*.rpm
}

run_tests "$@"
