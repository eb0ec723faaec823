# SPDX-License-Identifier: GPL-2.0
#
# The programs and scripts that run on the measured host and in its guests.

OUTPUT ?= build
INSTALL_PATH ?= $(OUTPUT)/install

CC := $(CROSS_COMPILE)gcc
CFLAGS += -O2 -Wall -Wextra -D_GNU_SOURCE -pthread

PROGS := $(addprefix $(OUTPUT)/bench-,clock exit membarrier request rhythm sleep spinlock wake)
SCRIPTS := workloads/bench-guest host/bench-host

all: $(PROGS)

$(OUTPUT)/bench-%: workloads/%.c $(OUTPUT)/util.o Makefile
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< $(OUTPUT)/util.o

$(OUTPUT)/util.o: workloads/util.c workloads/util.h Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

install: all
	install -D -t $(INSTALL_PATH)/bin $(PROGS) $(SCRIPTS)
	install -D -m 644 -t $(INSTALL_PATH)/host host/*.sh

clean:
	$(RM) $(PROGS) $(OUTPUT)/util.o

.PHONY: all install clean
