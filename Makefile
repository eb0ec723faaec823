# SPDX-License-Identifier: GPL-2.0
#
# The project's commands. The kernel's build reads Kbuild instead of this file.

# The scripts get these through the environment, and none of make's own flags.
# The shell does not expand ~ in KDIR=~/linux for every user.
ifdef KDIR
override KDIR := $(or $(realpath $(patsubst ~/%,$(HOME)/%,$(KDIR))),$(KDIR))
endif
export KDIR LINUX ONLY ALLOW_OLDER
# The user's program and its arguments stay as they were typed.
unexport PROGRAM ARGS
bench_option = $(if $(filter command,$(origin $2)),'--$1=$(subst ','\'',$(value $2))')
RUN := env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS

CACHE := $(or $(KVM_WFX_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kvm-wfx)
TREE ?= $(CACHE)/worktree$(addprefix -,$(filter-out 7.3,$(LINUX)))
BASE ?= base
DIST ?= dist
PREFIX ?= /usr/local
# DKMS looks in /usr/src alone.
DKMSDIR ?= $(if $(filter /usr /usr/local,$(abspath $(PREFIX))),/usr,$(PREFIX))/src
VERSION := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' scripts/debian/changelog 2>/dev/null)

.PHONY: help module apply install install-dkms deb kernel-deb rpm kernel-rpm bundle worktree \
	export setup update demo bench check check-full lint docs clean

# "make update kernel-deb" means that order. The builds within run in parallel.
.NOTPARALLEL:

help:
	@echo 'On real hardware:'
	@echo '  apply KDIR=<tree> [ONLY=<part>]'
	@echo '                        apply the series, or some of it, to Linux 6.12.y or 7.3.y'
	@echo '  module [KDIR=<tree>]  build kvm_wfx.ko, by default for the running kernel'
	@echo '  install [DESTDIR=<dir>] [PREFIX=<dir>] [SYSCONFDIR=<dir>] [DKMSDIR=<dir>]'
	@echo '                        install wfxctl, the libvirt hook and the source for DKMS'
	@echo 'Packages for arm64, into DIST=dist:'
	@echo '  deb                   the module for DKMS, and wfxctl with hook, rules and manual'
	@echo '  kernel-deb CONFIG=<file> [LINUX=6.12] [KDIR=<tree>] [ALLOW_OLDER=1]'
	@echo '                        the patched kernel, from your configuration'
	@echo '  rpm, kernel-rpm       the same two for RPM'
	@echo '  update [LINUX=6.12]   fetch the newest source of that version from Debian'
	@echo '  bundle                a static wfxctl, tests and benchmarks, for any distribution'
	@echo 'In the emulated rig (with Linux 7.3 from Debian, or LINUX=6.12, or KDIR=<tree>):'
	@echo '  setup                 fetch the tools and build the kernel; the rest do so too'
	@echo '  demo                  switch a running guest from mainline to our policy'
	@echo '  bench [ONLY=<case>]   run the benchmarks'
	@echo '  bench PROGRAM=<arm64 binary> [ARGS=<arguments>] [VCPUS=4] [CPUS=2]'
	@echo '        [VMS=1] [QUOTA=<CPUs for each VM>]'
	@echo '                        time a program of yours under mainline and under our policy'
	@echo '  check [ONLY=<group>]  run the tests'
	@echo '  check-full [ONLY=<group>]'
	@echo '                        run the tests that take hours'
	@echo 'Development:'
	@echo '  worktree [TREE=<dir>] [LINUX=6.12]'
	@echo '                        make a kernel git tree with the series as commits'
	@echo '  export [TREE=<dir>] [BASE=<ref>]'
	@echo '                        write its commits back to patches/'
	@echo '  lint [ONLY=<linter>]  run checkpatch, shellcheck, mypy and sparse'
	@echo '  docs                  build the manual'
	@echo '  clean                 remove what this checkout built; the kernels stay'

module: override KDIR := $(or $(KDIR),/lib/modules/$(shell uname -r)/build)
module:
	@test -f '$(KDIR)/Makefile' || \
		{ echo 'make: no kernel build tree in $(KDIR); give KDIR=<tree>' >&2; exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

apply:
	@test -n '$(KDIR)' || { echo 'make: apply needs KDIR=<Linux tree>' >&2; exit 1; }
	@$(RUN) scripts/series apply '$(KDIR)' $(ONLY)

# On arm64, or with a cross compiler, with the machine's own tools.
install: install-dkms
ifneq ($(CROSS_COMPILE)$(filter aarch64,$(shell uname -m)),)
	$(MAKE) -C scripts/wfxctl install DESTDIR='$(abspath $(DESTDIR))' PREFIX='$(PREFIX)'
else
	@$(RUN) scripts/package tools '$(DESTDIR)/' PREFIX='$(PREFIX)' \
		$(if $(SYSCONFDIR),SYSCONFDIR='$(SYSCONFDIR)')
endif

install-dkms: source = $(DESTDIR)$(DKMSDIR)/kvm-wfx-$(VERSION)
install-dkms:
	install -D -m 644 -t '$(source)' Kbuild module/dkms.conf
	for file in $(filter-out %.mod.c module/tests/%,$(wildcard module/*.[ch] module/*/*.[ch])); do \
		install -D -m 644 $$file '$(source)'/$$file || exit; \
	done
	sed -i 's/@VERSION@/$(VERSION)/' '$(source)/dkms.conf'

deb rpm bundle:
	@$(RUN) scripts/package $@ '$(DIST)'

kernel-deb kernel-rpm:
	@test -n '$(CONFIG)' || { echo 'make: $@ needs CONFIG=<a .config>' >&2; exit 1; }
	@$(RUN) scripts/package $(@:-deb=) '$(DIST)' '$(patsubst ~/%,$(HOME)/%,$(CONFIG))'

worktree:
	@$(RUN) scripts/series worktree '$(TREE)'

export:
	@$(RUN) scripts/series export '$(TREE)' '$(BASE)'

setup:
	@$(RUN) scripts/setup
	@$(RUN) scripts/rig --counted --cpus 1 -- true

update:
	@$(RUN) scripts/setup --update
	@$(RUN) scripts/series fit

demo:
	@$(RUN) selftests/bench/demo

bench:
	@$(RUN) selftests/bench/run $(call bench_option,program,PROGRAM) \
		$(call bench_option,args,ARGS) $(call bench_option,vcpus,VCPUS) \
		$(call bench_option,cpus,CPUS) $(call bench_option,vms,VMS) \
		$(call bench_option,quota,QUOTA)

check check-full:
	@$(RUN) selftests/$@ $(ONLY)

lint:
	@$(RUN) scripts/lint $(ONLY)

docs clean:
	@$(RUN) scripts/$@
