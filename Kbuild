# SPDX-License-Identifier: GPL-2.0

# "make clean" comes without a configuration
ifeq ($(CONFIG_MODULES)/$(CONFIG_KVM_ARM_WFX_POLICY),y/)
$(error this kernel lacks the kvm-wfx series, or has CONFIG_KVM_ARM_WFX_POLICY off)
endif

ifeq ($(CONFIG_TRIM_UNUSED_KSYMS)/$(CONFIG_UNUSED_KSYMS_WHITELIST),y/)
$(error CONFIG_TRIM_UNUSED_KSYMS drops the symbols that kvm_wfx needs: turn it off, or list them in CONFIG_UNUSED_KSYMS_WHITELIST)
endif

obj-m += kvm_wfx.o
kvm_wfx-y := module/main.o \
	$(addprefix module/policy/, decode.o doze.o entry.o idle.o loop.o machine.o memory.o \
		timer.o turn.o wait.o) \
	$(addprefix module/host/, act.o entry.o event.o read.o siblings.o vm.o) \
	$(addprefix module/ui/, device.o kernel.o knob.o override.o settings.o stats.o sysfs.o \
		writers.o)

# The source that DKMS gets has no tests
ifneq ($(and $(CONFIG_KUNIT),$(wildcard $(src)/module/tests)),)
obj-m += kvm_wfx_kunit.o
kvm_wfx_kunit-y := $(addprefix module/tests/, decide_test.o decode_test.o doze_test.o \
	knob_test.o loop_test.o machine_test.o property_test.o)
obj-m += kvm_wfx_wrong.o
kvm_wfx_wrong-y := module/tests/wrong_policy.o
endif
