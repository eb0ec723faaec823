# SPDX-License-Identifier: GPL-2.0
#
# The programs and scripts that run on the measured host and in its guests.

OUTPUT ?= build
INSTALL_PATH ?= $(OUTPUT)/install

CC := $(CROSS_COMPILE)gcc
CFLAGS += -O2 -Wall -Wextra -D_GNU_SOURCE -pthread

PROGS := $(addprefix $(OUTPUT)/bench-,barrier claim clock exit membarrier mmap pen realtime \
	request rhythm scale sleep sleeplock spinlock steal ticket wake)
LIBS := $(OUTPUT)/bare.o $(OUTPUT)/util.o
SCRIPTS := workloads/bench-guest host/bench-host

all: $(PROGS)

$(OUTPUT)/bench-%: workloads/%.c $(LIBS) Makefile
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LIBS)

$(OUTPUT)/bench-barrier: LDFLAGS += -fopenmp

$(LIBS): $(OUTPUT)/%.o: workloads/%.c $(wildcard workloads/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

install: all
	install -D -t $(INSTALL_PATH)/bin $(PROGS) $(SCRIPTS)
	install -D -m 644 -t $(INSTALL_PATH)/host host/*.sh

clean:
	$(RM) $(PROGS) $(LIBS)

.PHONY: all install clean
