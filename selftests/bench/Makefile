# SPDX-License-Identifier: GPL-2.0
#
# The programs and scripts that run on the measured host and in its guests.

OUTPUT ?= build
INSTALL_PATH ?= $(OUTPUT)/install

CC := $(CROSS_COMPILE)gcc
CFLAGS += -O2 -Wall -Wextra -D_GNU_SOURCE -pthread -fPIC

PROGS := $(addprefix $(OUTPUT)/bench-,barrier clock compute exit line mcs membarrier mmap mpi \
	mutex openblas openmp pipe realtime request rhythm ring rocksdb share sleep spinlock switch \
	ticket vips window)
PRELOAD := $(OUTPUT)/preload.so
LIBS := $(OUTPUT)/meter.o $(OUTPUT)/util.o
SCRIPTS := workloads/bench-guest workloads/bench-load host/bench-host

all: $(PROGS) $(PRELOAD)

$(OUTPUT)/bench-%: workloads/%.c $(LIBS) Makefile
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c %.o,$^)

$(OUTPUT)/bench-exit $(OUTPUT)/bench-switch: workloads/bare.c
$(OUTPUT)/bench-openmp: LDFLAGS += -fopenmp

$(PRELOAD): workloads/preload.c $(LIBS) Makefile
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $< $(LIBS)

# Their names are not to replace those of a program that preload.so meters.
$(LIBS): $(OUTPUT)/%.o: workloads/%.c $(wildcard workloads/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fvisibility=hidden -c -o $@ $<

install: all
	install -D -t $(INSTALL_PATH)/bin $(PROGS) $(SCRIPTS)
	install -D -t $(INSTALL_PATH)/lib $(PRELOAD)
	install -D -m 644 -t $(INSTALL_PATH)/lib workloads/Garbage.java
	install -D -m 644 -t $(INSTALL_PATH)/host host/*.sh

clean:
	$(RM) $(PROGS) $(PRELOAD) $(LIBS)

.PHONY: all install clean
