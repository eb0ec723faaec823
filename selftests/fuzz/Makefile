# SPDX-License-Identifier: GPL-2.0
#
# libFuzzer targets, from the product's own source, and a first corpus for each:
#
#   make KDIR=<kernel source> OUTPUT=<dir>
#   <dir>/fuzz-decode <dir>/corpus-decode

W := ../../scripts/wfxctl
FUZZ := clang -std=gnu11 -g -O1 -Wall -D_GNU_SOURCE -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all
XML := <domain><metadata><policy xmlns="urn:kvm-wfx:policy" pv="idle"/></metadata></domain>

all: $(OUTPUT)/fuzz-decode $(OUTPUT)/fuzz-loop $(OUTPUT)/fuzz-wfxctl

$(OUTPUT)/fuzz-decode: decode.c fuzz.h $(wildcard ../../module/policy/* \
		../../module/tests/*.h)
	$(FUZZ) -isystem $(KDIR)/tools/include -o $@ $<
	mkdir -p $(@D)/corpus-decode
	printf '\2\174\137\310\102\0\1\312\102\0\0\265\137\40\3\325' >$(@D)/corpus-decode/cmpwait

$(OUTPUT)/fuzz-loop: loop.c fuzz.h $(wildcard ../../module/policy/*)
	$(FUZZ) -isystem $(KDIR)/tools/include -o $@ $<
	mkdir -p $(@D)/corpus-loop
	printf '\337\77\3\325\2\0\100\271\302\377\377\65' >$(@D)/corpus-loop/isb

$(OUTPUT)/fuzz-wfxctl: wfxctl.c $(filter-out $W/lib/exits% $W/lib/sample.c, \
		$(wildcard $W/lib/*.c $W/config/*.c)) $W/libvirt/metadata.c $W/trace/symbols.c
	$(FUZZ) -I$W -o $@ $^ -lexpat -linih
	mkdir -p $(@D)/corpus-wfxctl
	cp ../../Documentation/examples/kvm-wfx.conf $(@D)/corpus-wfxctl
	printf 'vcpu_wfi_trap=trap:0,notrap:2-3' >$(@D)/corpus-wfxctl/vcpus
	printf 'ch\0--api-socket\0path=/kubepods/a/api.sock\0' >$(@D)/corpus-wfxctl/socket
	cd $(@D)/corpus-wfxctl && printf 'park_ns=1.5ms' >time && printf 'pv=defer, idle' >list && \
		printf 'qemu\0-name\0guest=a,,\303\251,process=b\0' >name && \
		printf '10 T start\n20 d data\n' >map && printf '$(XML)' >xml

.PHONY: all
