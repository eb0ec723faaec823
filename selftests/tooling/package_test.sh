#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# make install and make deb, and those of wfxctl's tests that need tools from outside
# the rig. system_test.sh and libvirt_test.sh, in operator/, install the packages.
# shellcheck disable=SC2016 # the host's shell expands these

# shellcheck source=selftests/tooling/lib.sh
. "$(dirname "$0")/lib.sh"

in_root()
{
	"$TOP/scripts/in-root" "$@"
}

test_install_honours_destdir_and_prefix()
{
	local root='stage dir/opt/wfx'

	expect 0 make -C "$TOP" install DESTDIR="$PWD/stage dir" PREFIX=/opt/wfx
	find 'stage dir' ! -type d ! -path "$root/*" >outside
	equals outside ''
	[[ -x $root/bin/wfxctl && -f $root/share/man/man8/wfxctl.8 ]]
	[[ $(readlink "$root/etc/libvirt/hooks/qemu.d/kvm-wfx") == /opt/wfx/bin/kvm-wfx-hook ]]
	holds "$root/bin/kvm-wfx-hook" "^'/opt/wfx/libexec/kvm-wfx/libvirt-hook' "
	holds "$root"/lib/udev/rules.d/60-kvm-wfx.rules '"/opt/wfx/bin/wfxctl apply '
	holds "$root"/lib/systemd/system/kvm-wfx-metrics.service '^ExecStart=/opt/wfx/bin/wfxctl '
	holds "$root"/lib/udev/rules.d/*libvirt.rules '"/opt/wfx/libexec/kvm-wfx/libvirt-hook '
	holds "$root"/src/kvm-wfx-*/dkms.conf '^PACKAGE_VERSION="[0-9]'

	# That is all the source that DKMS gets.
	use_kernel default
	OUT=$(echo "$PWD/$root"/src/kvm-wfx-*) expect 0 in_kernel "$KERNEL" \
		make "$JOBS" -C /kernel/obj M=/out
	[[ -n $(find "$root" -name kvm_wfx.ko) ]]
}

# Over the link that version 1.0 made.
test_install_goes_where_libvirt_and_dkms_look()
{
	local link=stage/etc/libvirt/hooks/qemu.d/kvm-wfx

	mkdir -p "${link%/*}"
	ln -s /usr/local/libexec/kvm-wfx/libvirt-hook $link
	expect 0 make -C "$TOP" install DESTDIR="$PWD/stage"
	holds stage/usr/src/kvm-wfx-*/dkms.conf '^PACKAGE_NAME="kvm-wfx"'
	[[ -x stage/usr/local/bin/wfxctl && ! -e stage/usr/local/src ]]
	[[ $(readlink $link) == /usr/bin/kvm-wfx-hook && -x stage/usr/bin/kvm-wfx-hook ]]
	holds stage/usr/bin/kvm-wfx-hook "^'/usr/local/libexec/kvm-wfx/libvirt-hook' "
	holds stage/usr/local/lib/udev/rules.d/*libvirt.rules '"/usr/local/bin/wfxctl '
	[[ $(ls "${link%/*}") == kvm-wfx ]]
}

test_debs()
{
	expect 0 make -s -C "$TOP" deb DIST="$PWD/dist"
	in_root dpkg-deb --contents "$PWD"/dist/wfxctl_*_arm64.deb >files
	in_root dpkg-deb --contents "$PWD"/dist/kvm-wfx-dkms_*_all.deb >>files
	for file in bin/wfxctl man8/wfxctl.8.gz completions/wfxctl qemu.d/kvm-wfx html/operating.html \
		    bin/kvm-wfx-hook examples/70-kvm-wfx-qemu.rules dkms.conf module/host/act.c \
		    man5/kvm-wfx.conf.5.gz rules.d/60-kvm-wfx.rules system/kvm-wfx-metrics.timer \
		    system/kvm-wfx-place.service; do
		holds files "/$file( |$)"
	done

	# Nothing loads the module, and no example is in force.
	! grep -E 'modules-load|modprobe|rules.d/70|etc/kvm-wfx' files || fail "these would change a VM"
	in_root dpkg-deb --field "$PWD"/dist/wfxctl_*.deb Depends >depends
	holds depends 'libbpf1.*libexpat1'
}

test_kernel_deb_refuses_bad_configs()
{
	expect 2 make -s -C "$TOP" kernel-deb DIST="$PWD/dist"
	holds err 'needs CONFIG='
	echo CONFIG_X86=y >config
	expect 2 make -s -C "$TOP" kernel-deb DIST="$PWD/dist" CONFIG="$PWD/config"
	holds err 'not the configuration of an arm64 kernel'
	[[ ! -e dist ]]
}

test_kernel_deb_refuses_an_older_source()
{
	local build=(make -s -C "$TOP" kernel-deb DIST="$PWD/dist" CONFIG="$PWD/config")

	printf '%s\r\n' "# Linux/arm64 $STABLE_LINUX.1000 Kernel Configuration" CONFIG_ARM64=y >config
	expect 2 env -u KDIR "${build[@]}" LINUX="$STABLE_LINUX"
	holds err "Linux $STABLE_LINUX.1000, and the source is only $STABLE_LINUX.[0-9]+; .make update"

	# This tree is too empty to be patched, which is the next step.
	mkdir -p tree/arch/arm64/kvm cache
	touch tree/arch/arm64/kvm/arm.c
	printf '%s\n' "VERSION = ${STABLE_LINUX%.*}" "PATCHLEVEL = ${STABLE_LINUX#*.}" \
		'SUBLEVEL = 999' >tree/Makefile
	ln -s "$CACHE"/root{,.stamp} cache
	build=(env -u LINUX KVM_WFX_CACHE="$PWD/cache" "${build[@]}" KDIR="$PWD/tree")
	expect 2 "${build[@]}"
	holds err "the source is only $STABLE_LINUX.999; update $PWD/tree"
	expect 2 "${build[@]}" ALLOW_OLDER=1
	holds err 'does not apply'
	sed -i s/999/1000/ tree/Makefile
	expect 2 "${build[@]}"
	holds err 'does not apply'
	[[ ! -e dist ]]
}

test_promtool_accepts_the_metrics()
{
	expect 0 "$TOP/scripts/rig" --timeout 300 -- sh -c 'modprobe kvm_wfx
		qemu-system-aarch64 -accel kvm -cpu host -M virt -m 32 -nodefaults -display none -S \
			-daemonize -name "$0" && wfxctl stat --prometheus' $'a "b"\\\n\377}'
	grep -qF 'name="a \"b\"\\\n'$'\xef\xbf\xbd''}"} 0' out || fail "the name is not escaped"
	mv out sample
	expect 0 in_root promtool check metrics <sample

	sed -n "s|^# HELP .* stats/\([a-z_]*\); see sysfs-class-kvm_wfx,.*|\1|p" sample >counters
	holds counters wfe_exits
	while read -r counter; do
		holds "$TOP/Documentation/ABI/testing/sysfs-class-kvm_wfx" "^\s+$counter\b"
	done <counters

	# An alert on a misspelt metric would never fire.
	grep -Eo 'kvm_wfx_[a-z_]+' "$TOP/Documentation/examples/kvm-wfx.alerts.yml" >metrics
	while read -r metric; do
		holds sample "^$metric\\b"
	done <metrics
}

test_alerts_fire()
{
	expect 0 in_root promtool check rules "$TOP/Documentation/examples/kvm-wfx.alerts.yml"
	expect 0 in_root promtool test rules "$TOP/selftests/tooling/alerts.yml"
}

test_man_page()
{
	local word

	expect 0 in_root groff -man -ww -Tascii -P-cbou "$TOP/scripts/wfxctl/config/kvm-wfx.conf.5"
	equals err ''
	expect 0 in_root groff -man -ww -Tascii -P-cbou "$TOP/scripts/wfxctl/wfxctl.8"
	equals err ''
	sed -n 's/^\t{ "\([a-z]*\)", [a-z_]*_argument.*/--\1/p
		s/^\t{ "\([a-z]*\)", cmd_.*/wfxctl.\1/p' "$TOP"/scripts/wfxctl/{main,commands}.c >words
	holds words doctor
	while read -r word; do
		holds out "$word"
	done <words
}

# completes EXPECTED WORD...
completes()
{
	COMP_WORDS=(wfxctl "${@:2}") COMP_CWORD=$(($# - 1))
	_wfxctl "$PWD/lister"
	[[ ${COMPREPLY[*]} == "$1" ]] || fail "'${*:2}' completes to '${COMPREPLY[*]}'"
}

test_completion()
{
	# shellcheck source=scripts/wfxctl/wfxctl.bash
	. "$TOP/scripts/wfxctl/wfxctl.bash"
	cat >lister <<-'EOF'
		#!/bin/sh
		[ "$2" != --profiles ] || exec printf '%s\n' frugal fleet ci
		echo 'VM PID VCPUS WFE WFI YIELD SPIN PARK DEFER PV POLL LOCKED NAME'
		echo '7-0 7 2 auto auto waiter auto 1ms 0 none stock 0 web'
		echo '8-0 8 2 auto auto waiter auto 1ms 0 none stock 0 $(touch planted)'
	EOF
	chmod +x lister
	completes 'set stat' s
	completes 'all 7-0 web 8-0' set ''
	completes 'wfe_trap= wfi_trap=' set web wf
	completes 'notrap' set web wfi_trap = n
	completes '0 1 default' set web locked =
	completes 'frugal fleet' compare web --with f
	completes ci set web profile = c
	completes web stat --vm w
	[[ ! -e planted ]]
}

run_tests "$@"
