# SPDX-License-Identifier: GPL-2.0
#
# "make rpm" builds this in a copy of the checkout, and defines release_version and cross_compile.
# The programs are static, as a distribution's C library may be older than the builder's.

%global debug_package %{nil}
%global _build_id_links none
%global __os_install_post %{_rpmconfigdir}/brp-compress
%global tools -C scripts/wfxctl CROSS_COMPILE=%{?cross_compile} PREFIX=%{_prefix} STATIC=1 LDFLAGS=-s

Name:		kvm-wfx
Version:	%{release_version}
Release:	1
Summary:	WFE and WFI policy for KVM/arm64
License:	GPL-2.0-only
Group:		System/Kernel
ExclusiveArch:	aarch64

%description
A policy for the waits of KVM/arm64's vCPUs, and its tools.

%package -n wfxctl
Summary:	WFE and WFI policy for KVM/arm64 - tools and manual
Group:		System/Management
Recommends:	kvm-wfx-dkms

%description -n wfxctl
The command wfxctl says what kvm-wfx would gain, lists VMs, sets their policy,
compares policies, exports counters and traces waits. The package also has
rules for udev, a hook for libvirt, two services, examples and the manual.

%package dkms
Summary:	WFE and WFI policy for KVM/arm64 - module source for DKMS
Group:		System/Kernel
BuildArch:	noarch
Requires:	dkms, gcc, make
Requires(preun): dkms

%description dkms
The module kvm_wfx chooses, for each VM, whether WFE and WFI trap, and gives a
waiting vCPU's CPU to the vCPU that it waits for. It is built for kernels that
have the kvm-wfx series, and is not loaded automatically.

%build
make %{?_smp_mflags} %{tools}
sphinx-build -W -q -d doctrees Documentation html
rm html/.buildinfo

%install
make %{tools} install DESTDIR=%{buildroot}
make install-dkms DESTDIR=%{buildroot} PREFIX=%{_prefix}

# DKMS builds it for later kernels by itself. It declines a kernel without the series.
# This comes after the %%preun of a package that it replaces.
%posttrans dkms
dkms add -q kvm-wfx/%{version} || :
dkms install -q kvm-wfx/%{version} || :

%preun dkms
dkms remove -q --all kvm-wfx/%{version} || :

%preun -n wfxctl
[ "$1" != 0 ] || systemctl disable -q --now kvm-wfx-place.service kvm-wfx-metrics.timer || :

%files -n wfxctl
%license COPYING
%doc README html
%{_bindir}/wfxctl
%{_bindir}/kvm-wfx-hook
%{_prefix}/libexec/kvm-wfx
%{_prefix}/lib/systemd/system/kvm-wfx-*
%{_prefix}/lib/udev/rules.d/60-kvm-wfx*.rules
%{_datadir}/bash-completion/completions/wfxctl
%{_datadir}/kvm-wfx
%{_mandir}/man?/*
%{_sysconfdir}/libvirt/hooks/qemu.d/kvm-wfx

%files dkms
%license COPYING
%doc README
%{_prefix}/src/kvm-wfx-%{version}
