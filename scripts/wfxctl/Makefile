# SPDX-License-Identifier: GPL-2.0
#
# Builds wfxctl and libvirt's hook. It needs libbpf, expat, inih, clang and bpftool.
#
#   make [OUTPUT=<dir>] [CROSS_COMPILE=<prefix>] [STATIC=1]
#   make ... install [DESTDIR=<dir>] [PREFIX=<dir>] [SYSCONFDIR=<dir>]

OUTPUT ?= build
PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),,$(PREFIX))/etc
LIBEXECDIR = $(PREFIX)/libexec/kvm-wfx
# What libvirt's link leads to. AppArmor lets libvirtd run nothing in /usr/local or
# libexec, and Debian's SELinux policy nothing in /etc. Both allow /usr/bin.
HOOK = $(if $(filter /etc,$(abspath $(SYSCONFDIR))),/usr,$(PREFIX))/bin/kvm-wfx-hook

VERSION := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' ../debian/changelog)
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool || echo bpftool)
CFLAGS ?= -O2 -g
override LDFLAGS += $(if $(STATIC),-static-pie)
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Wstrict-prototypes -Wshadow
cflags = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -isystem $(OUTPUT) -MMD -MP \
	$(WARNINGS) $(CPPFLAGS) $(CFLAGS)

objects = $(patsubst %.c,$(OUTPUT)/%.o,$(filter-out %.bpf.c,$(wildcard $1)))
sampling := $(call objects,lib/exits.c lib/sample.c)
lib := $(call objects,lib/*.c config/*.c $(addprefix libvirt/,domain.c metadata.c state.c))
wfxctl := $(call objects,*.c compare/*.c doctor/*.c place/*.c trace/*.c)
hook := $(call objects,libvirt/guard.c libvirt/hook.c)

all: $(OUTPUT)/wfxctl $(OUTPUT)/libvirt-hook

$(OUTPUT)/wfxctl: $(wfxctl) $(lib)
	$(CC) $(LDFLAGS) -o $@ $^ -lbpf $(if $(STATIC),-lelf -lz -lzstd) -lexpat -linih

$(OUTPUT)/libvirt-hook: $(hook) $(filter-out $(sampling),$(lib))
	$(CC) $(LDFLAGS) -o $@ $^ -lexpat -linih

$(OUTPUT)/%.o: %.c Makefile ../debian/changelog
	@mkdir -p $(@D)
	$(CC) $(cflags) -c -o $@ $<

$(OUTPUT)/trace/trace.o: $(OUTPUT)/probes.skel.h
$(OUTPUT)/lib/exits.o: $(OUTPUT)/exits.skel.h

vpath %.bpf.c lib trace
$(OUTPUT)/%.skel.h: %.bpf.c lib/current.bpf.h lib/exits.h trace/maps.h
	@mkdir -p $(@D)
	$(CLANG) --target=bpfel -O2 -g -Wall -Werror -D__TARGET_ARCH_arm64 \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch) -c -o $(@D)/$*.dwarf.o $<
	$(BPFTOOL) gen object $(@D)/$*.bpf.o $(@D)/$*.dwarf.o
	$(BPFTOOL) gen skeleton $(@D)/$*.bpf.o >$@

root = $(DESTDIR)$(PREFIX)

fill_in = sed -e 's|@LIBEXECDIR@|$(LIBEXECDIR)|' -e 's|@BINDIR@|$(PREFIX)/bin|'
install_filled = $(fill_in) $1 | install -D -m 644 /dev/stdin '$(root)/$2/$(notdir $1)'

# libvirt may run the hook at any moment, so the link comes last.
install: all
	install -D -t '$(root)/bin' $(OUTPUT)/wfxctl
	install -D -t '$(DESTDIR)$(LIBEXECDIR)' $(OUTPUT)/libvirt-hook
	install -D -m 644 -t '$(root)/share/man/man8' wfxctl.8
	install -D -m 644 -t '$(root)/share/man/man5' config/kvm-wfx.conf.5
	install -D -m 644 wfxctl.bash '$(root)/share/bash-completion/completions/wfxctl'
	install -D -m 644 -t '$(root)/share/kvm-wfx/examples' ../../Documentation/examples/*
	$(call install_filled,config/60-kvm-wfx.rules,lib/udev/rules.d)
	$(call install_filled,libvirt/60-kvm-wfx-libvirt.rules,lib/udev/rules.d)
	$(call install_filled,systemd/kvm-wfx-metrics.service,lib/systemd/system)
	$(call install_filled,systemd/kvm-wfx-metrics.timer,lib/systemd/system)
	$(call install_filled,systemd/kvm-wfx-place.service,lib/systemd/system)
	$(fill_in) libvirt/kvm-wfx-hook | install -D /dev/stdin '$(DESTDIR)$(HOOK)'
	install -d '$(DESTDIR)$(SYSCONFDIR)/libvirt/hooks/qemu.d'
	ln -sf '$(HOOK)' '$(DESTDIR)$(SYSCONFDIR)/libvirt/hooks/qemu.d/kvm-wfx'

clean:
	$(RM) $(foreach o,$(lib) $(wfxctl) $(hook),$o $(o:.o=.d)) \
		$(addprefix $(OUTPUT)/,wfxctl libvirt-hook *.skel.h *.bpf.o *.dwarf.o)

-include $(patsubst %.o,%.d,$(lib) $(wfxctl) $(hook))

.DELETE_ON_ERROR:
.PHONY: all install clean
