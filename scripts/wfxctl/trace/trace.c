// SPDX-License-Identifier: GPL-2.0
/* trace: loading the BPF programs, and running them for a while */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "../lib/clock.h"
#include "report.h"

#include "probes.skel.h"

#define KERNEL_BTF	"/sys/kernel/btf/vmlinux"
#define LOOK_NS		(200 * NSEC_PER_MSEC)

static int load_symbols(struct symbols *symbols, const char *path)
{
	FILE *file = fopen(path, "re");
	int status;

	if (!file)
		return complain("%s: %s", path, strerror(errno));

	status = symbols_read(symbols, file, path);
	fclose(file);

	return status;
}

/* The usual causes get one line, before libbpf spends a page on them */
static int check_host(void)
{
	struct btf *btf;
	bool has_tracepoint;

	if (geteuid())
		return complain("permission denied: trace loads BPF programs; run it as root");
	if (access(KERNEL_BTF, R_OK))
		return complain("trace needs a kernel with BPF and BTF (CONFIG_BPF_EVENTS, CONFIG_DEBUG_INFO_BTF); this one has no %s",
				KERNEL_BTF);

	btf = btf__load_vmlinux_btf();
	if (!btf)
		return complain("%s: %s", KERNEL_BTF, strerror(errno));

	has_tracepoint = btf__find_by_name_kind(btf, "btf_trace_kvm_wfx_resume",
						BTF_KIND_TYPEDEF) > 0;
	btf__free(btf);

	return has_tracepoint ? 0 :
	       complain("this kernel lacks CONFIG_BPF_EVENTS, or the series' tracepoint kvm_wfx_resume");
}

static void wait_for_end(const struct options *opts, const struct vms *vms)
{
	uint64_t end = opts->duration_ns ? now_ns() + opts->duration_ns : UINT64_MAX, now;

	while ((now = now_ns()) < end && sleep_until(end - now < LOOK_NS ? end : now + LOOK_NS)) {
		if (!vms->pattern && faccessat(vms->vm->dir, "pid", F_OK, 0)) {
			vm_complain(vms->vm, "pid", errno);
			return;
		}
	}
}

static int run(const struct options *opts, const struct symbols *symbols, const struct vms *vms)
{
	struct probes_bpf *probes = probes_bpf__open_and_load();
	struct vms at_end = {};
	uint64_t start;

	if (!probes || probes_bpf__attach(probes)) {
		complain("cannot load the BPF programs: %s", strerror(errno));
		probes_bpf__destroy(probes);
		return EXIT_FAILURE;
	}

	if (!vms->pattern) {
		probes->bss->only.pid = vms->vm->pid;
		snprintf(probes->bss->only.debugfs_name, sizeof(probes->bss->only.debugfs_name),
			 "%s", vms->vm->debugfs_name);
	}

	catch_stop(false);
	start = now_ns();
	__atomic_store_n(&probes->bss->enabled, true, __ATOMIC_RELEASE);
	fprintf(stderr, "Tracing%s\n", opts->duration_ns ? "" : "; Ctrl-C ends it");

	wait_for_end(opts, vms);

	probes->bss->enabled = false;
	printf("Traced for %.1f s.\n", (double)(now_ns() - start) / NSEC_PER_SEC);
	probes_bpf__detach(probes);

	if (vms->pattern)
		vms_find(&at_end, "all");
	print_report(&(struct report){
		.opts = opts,
		.symbols = symbols,
		.vms = { vms, &at_end },
		.totals = &probes->bss->totals,
		.places = bpf_map__fd(probes->maps.places),
		.pairs = bpf_map__fd(probes->maps.pairs),
	});
	vms_free(&at_end);
	probes_bpf__destroy(probes);

	return 0;
}

/* The programs follow one VM, or all */
static int find_traced(struct vms *vms, const char *which)
{
	if (vms_find(vms, which))
		return EXIT_FAILURE;
	if (!strcmp(which, "all"))
		return 0;
	if (vms->count > 1)
		return complain("'%s' fits %zu VMs; trace takes one, or all", which, vms->count);

	vms->pattern = NULL;

	return 0;
}

int cmd_trace(const struct options *opts)
{
	struct symbols symbols = {};
	struct vms vms = {};
	int status;

	if (opts->kaslr && !opts->map) {
		complain("--kaslr needs --map");
		return EXIT_USAGE;
	}

	if ((opts->map && load_symbols(&symbols, opts->map)) ||
	    find_traced(&vms, opts->nr_args ? opts->args[0] : "all") || check_host())
		status = EXIT_FAILURE;
	else
		status = run(opts, &symbols, &vms);

	vms_free(&vms);
	symbols_free(&symbols);

	return status;
}
