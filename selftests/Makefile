# SPDX-License-Identifier: GPL-2.0
#
# Builds the kselftests against the KVM selftest library of a patched kernel:
#
#   make KDIR=<source> [KOBJ=<objects>] [OUTPUT=<dir>] [CROSS_COMPILE=<prefix>]
#   make ... install INSTALL_PATH=<dir>
#
# KOBJ must hold the result of "make headers".

KOBJ ?= $(KDIR)
OUTPUT ?= $(KOBJ)/kvm-wfx-selftests
CC := $(CROSS_COMPILE)gcc

ifeq ($(KDIR),)
$(error Set KDIR to a kernel tree that has the kvm-wfx series)
endif
ifeq ($(wildcard $(KOBJ)/usr/include/linux/kvm_wfx.h),)
$(error $(KOBJ) lacks usr/include/linux/kvm_wfx.h: apply the kvm-wfx series and run "make headers")
endif

tools := $(abspath $(KDIR))/tools
ksft := $(tools)/testing/selftests
out := $(abspath $(OUTPUT))
collection := kvm_wfx

# The groups are installed side by side.
tests := $(basename $(filter-out debug/%,$(wildcard */*_test.c)))
# These need a kernel with the options in debug/config, and are not in the list.
debug_tests := $(sort $(basename $(wildcard debug/*_test.c)))
programs := $(addprefix $(out)/,$(tests) $(debug_tests))
example := $(out)/example-vmm

# Where Linux 6.12 has other names
arch := $(notdir $(wildcard $(ksft)/kvm/lib/arm64 $(ksft)/kvm/lib/aarch64))
cgroup_util := $(if $(wildcard $(ksft)/cgroup/lib),cgroup/lib,cgroup)/cgroup_util

kernel_lib := $(cgroup_util) \
	$(addprefix kvm/lib/,assert elf guest_modes guest_sprintf io kvm_util rbtree \
		sparsebit string_override test_util ucall_common) \
	$(addprefix kvm/lib/$(arch)/,gic gic_v3 handlers processor spinlock ucall vgic)
lib_objs := $(kernel_lib:%=$(out)/kernel/%.o) \
	$(patsubst %,$(out)/%.o,$(basename $(wildcard lib/*.c lib/*.S)))

generated := $(out)/arch/arm64/include/generated
sysreg_defs := $(generated)/asm/sysreg-defs.h

# Guest code is part of each program, and runs without libc at its link address.
guest_flags := -fno-PIE -fno-stack-protector -mno-outline-atomics -U_FORTIFY_SOURCE \
	$(addprefix -fno-builtin-,memcmp memcpy memset strnlen)
includes := $(addprefix -I,$(tools)/include $(tools)/arch/arm64/include $(generated) $(ksft) \
		$(ksft)/kvm/include $(ksft)/kvm/include/$(arch) \
		$(ksft)/cgroup/lib/include $(ksft)/cgroup) \
	-isystem $(abspath $(KOBJ))/usr/include
cflags = -std=gnu11 -O2 -Wall -fno-strict-aliasing -MD -MP -D_GNU_SOURCE= -DCONFIG_64BIT \
	$(guest_flags) $(includes) $(compat) $(USERCFLAGS)

ifneq ($(V),1)
Q := @
endif

define compile
	@mkdir -p $(@D)
	@echo '  CC      $(@:$(out)/%=%)'
	$(Q)$(CC) $(cflags) -c $< -o $@
endef

all: $(programs) $(example)

$(example): ../Documentation/examples/vmm.c
	@mkdir -p $(@D)
	@echo '  CC      $(@F)'
	$(Q)$(CC) -O2 -Wall -Wextra -isystem $(abspath $(KOBJ))/usr/include $(USERLDFLAGS) $< -o $@

$(programs): %: %.o $(lib_objs)
	@echo '  LD      $(@F)'
	$(Q)$(CC) -no-pie -pthread $(USERLDFLAGS) $^ -o $@

$(programs:=.o) $(lib_objs): Makefile | $(sysreg_defs)

$(programs:=.o) $(patsubst %.c,$(out)/%.o,$(wildcard lib/*.c)): compat := -include lib/compat.h

$(out)/kernel/kvm/lib/string_override.o: guest_flags += -ffreestanding

$(out)/kernel/%.o: $(ksft)/%.c
	$(compile)

$(out)/kernel/%.o: $(ksft)/%.S
	$(compile)

$(out)/%.o: %.c
	$(compile)

$(out)/%.o: %.S
	$(compile)

$(sysreg_defs): $(addprefix $(KDIR)/arch/arm64/tools/,gen-sysreg.awk sysreg)
	@mkdir -p $(@D)
	$(Q)awk -f $^ > $@

install: all
	$(if $(INSTALL_PATH),,$(error Set INSTALL_PATH to install))
	$(Q)install -D -t $(INSTALL_PATH) $(ksft)/run_kselftest.sh
	$(Q)install -D -t $(INSTALL_PATH)/kselftest \
		$(addprefix $(ksft)/kselftest/,runner.sh ktap_helpers.sh prefix.pl)
	$(Q)install -D -t $(INSTALL_PATH)/$(collection) $(programs) $(example)
	$(Q)install -m 644 -t $(INSTALL_PATH)/$(collection) settings config
	$(Q)printf '$(collection):%s\n' $(sort $(notdir $(tests))) > $(INSTALL_PATH)/kselftest-list.txt

clean:
	$(RM) $(programs) $(example) $(sysreg_defs) $(foreach o,$(programs:=.o) $(lib_objs),$(o) $(o:.o=.d))

-include $(programs:=.d) $(lib_objs:.o=.d)

.DELETE_ON_ERROR:
.PHONY: all install clean
