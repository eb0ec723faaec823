# SPDX-License-Identifier: GPL-2.0
#
# The rig's own programs. Run as make -C <output> -f <this file>.

VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
CFLAGS := -O2 -Wall -Werror -s

all: vm-run-native vm-run vm-agent wfe-probe.bin

vm-run-native: vm-run.c link.h
	gcc $(CFLAGS) -o $@ $<

vm-run vm-agent: %: %.c link.h
	$(CROSS_COMPILE)gcc $(CFLAGS) -o $@ $<

wfe-probe.bin: wfe-probe.S
	$(CROSS_COMPILE)gcc -c -o wfe-probe.o $<
	$(CROSS_COMPILE)objcopy -O binary wfe-probe.o $@
