# SPDX-License-Identifier: GPL-2.0
#
# The project's commands. The kernel's build reads Kbuild instead of this file.

# The scripts get these through the environment, and none of make's own flags.
# The shell does not expand ~ in KDIR=~/linux for every user.
ifdef KDIR
override KDIR := $(or $(realpath $(patsubst ~/%,$(HOME)/%,$(KDIR))),$(KDIR))
endif
export KDIR ONLY
RUN := env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS

CACHE := $(or $(KVM_WFX_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kvm-wfx)
TREE ?= $(CACHE)/worktree
BASE ?= base

.PHONY: help module apply worktree export setup demo bench check lint docs clean

help:
	@echo 'On real hardware:'
	@echo '  apply KDIR=<tree> [ONLY=guest]'
	@echo '                        apply the series, or its guest part, to a Linux 7.3.y tree'
	@echo '  module [KDIR=<tree>]  build kvm_wfx.ko, by default for the running kernel'
	@echo 'In the emulated rig (KDIR=<tree> replaces the source from Debian):'
	@echo '  setup                 fetch the tools and build the kernel; the rest do so too'
	@echo '  demo                  switch a running guest from stock to our policy'
	@echo '  bench [ONLY=<case>]   run the benchmarks'
	@echo '  check [ONLY=<group>]  run the tests'
	@echo 'Development:'
	@echo '  worktree [TREE=<dir>] make a kernel git tree with the series as commits'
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

worktree:
	@$(RUN) scripts/series worktree '$(TREE)'

export:
	@$(RUN) scripts/series export '$(TREE)' '$(BASE)'

setup:
	@$(RUN) scripts/setup
	@$(RUN) scripts/rig -- true

demo:
	@$(RUN) selftests/bench/demo

bench:
	@$(RUN) selftests/bench/run

check lint:
	@$(RUN) scripts/$@ $(ONLY)

docs clean:
	@$(RUN) scripts/$@
