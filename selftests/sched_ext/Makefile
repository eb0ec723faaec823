# SPDX-License-Identifier: GPL-2.0
#
#   make OUTPUT=<dir> [CROSS_COMPILE=<prefix>]

CC := $(CROSS_COMPILE)gcc

all: $(OUTPUT)/load $(OUTPUT)/plain.bpf.o

$(OUTPUT)/load: load.c
	$(CC) -O2 -Wall -Werror -o $@ $< -lbpf

$(OUTPUT)/plain.bpf.o: plain.bpf.c
	clang --target=bpfel -O2 -g -Wall -Werror \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch) -c -o $@ $<

.PHONY: all
