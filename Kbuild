# SPDX-License-Identifier: GPL-2.0

# "make clean" comes without a configuration
ifeq ($(CONFIG_MODULES)/$(CONFIG_KVM_ARM_WFX_POLICY),y/)
$(error this kernel lacks the kvm-wfx series, or has CONFIG_KVM_ARM_WFX_POLICY off)
endif

ifeq ($(CONFIG_TRIM_UNUSED_KSYMS)/$(CONFIG_UNUSED_KSYMS_WHITELIST),y/)
$(error CONFIG_TRIM_UNUSED_KSYMS drops the symbols that kvm_wfx needs: turn it off, or list them in CONFIG_UNUSED_KSYMS_WHITELIST)
endif

obj-m += kvm_wfx.o
kvm_wfx-y := $(addprefix module/, main.o knob.o settings.o vm.o sysfs.o stats.o host.o \
	vcpu.o siblings.o reach.o trap.o wait.o ipi.o convoy.o share.o defer.o decide.o decode.o)

# The source that DKMS gets has no tests
ifneq ($(and $(CONFIG_KUNIT),$(wildcard $(src)/module/tests)),)
obj-m += kvm_wfx_kunit.o
kvm_wfx_kunit-y := $(addprefix module/tests/, decode_test.o decide_test.o knob_test.o \
	property_test.o)
endif
