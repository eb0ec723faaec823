// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <linux/bitfield.h>
#include <linux/kvm_wfx.h>

#include "await.h"
#include "file.h"
#include "irq.h"
#include "module.h"
#include "skip.h"
#include "vm.h"

#define PTE_READ_ONLY	BIT(7)

static void add_guest_memory(struct wfx_vm *vm)
{
	size_t size = vm_page_align(vm->kvm, sizeof(struct wfx_guest) * WFX_MAX_VCPUS);
	gva_t base = vm_alloc(vm->kvm, size, WFX_GUEST_GVA);

	TEST_ASSERT_EQ(base, WFX_GUEST_GVA);
	for (gva_t gva = base; gva < base + size; gva += vm->kvm->page_size)
		*virt_get_pte_hva(vm->kvm, gva) |= WFX_PTE_USER;

	/* The host reads user mode's code only if that could, which makes it read-only here. */
	base = (gva_t)__executable_start;
	for (gva_t gva = base; gva < (gva_t)etext; gva += vm->kvm->page_size)
		*virt_get_pte_hva(vm->kvm, gva) |= WFX_PTE_USER | PTE_READ_ONLY;
}

static void add_vcpus(struct wfx_vm *vm)
{
	struct kvm_vcpu *vcpus[WFX_MAX_VCPUS];

	/* Keeps the library from running the guest at virtual EL2. */
	setenv("NV", "0", 1);
	test_disable_default_vgic();
	vm->kvm = vm_create_with_vcpus(vm->nr_vcpus, wfx_guest_main, vcpus);
	vm->gic = wfx_irq_setup(vm->kvm, vm->nr_vcpus);
	add_guest_memory(vm);

	for (int i = 0; i < vm->nr_vcpus; i++) {
		struct wfx_guest *guest = addr_gva2hva(vm->kvm, (gva_t)wfx_guest_of(i));

		guest->peer = (i + 1) % vm->nr_vcpus;
		guest->address = &wfx_guest_of(i)->word;
		guest->sequence = wfx_cmpwait64;
		vm->vcpu[i].guest = guest;
		vm->vcpu[i].kvm = vcpus[i];
		wfx_stats_open(&vm->vcpu[i].stats, vcpus[i]->fd);
		vcpu_init_descriptor_tables(vcpus[i]);
	}
}

/* KVM's debugfs name ends in the VM's file descriptor, which tells a process's VMs apart. */
void wfx_vm_find_dir(struct wfx_vm *vm)
{
	glob_t dirs = {};

	free(vm->dir);
	vm->dir = NULL;
	glob(wfx_format(WFX_CLASS "/%d-*", getpid()), 0, NULL, &dirs);
	for (size_t i = 0; i < dirs.gl_pathc && !vm->dir; i++) {
		const char *fd = strchr(wfx_read(dirs.gl_pathv[i], "debugfs_name"), '-');

		if (fd && atoi(fd + 1) == vm->kvm->fd)
			vm->dir = strdup(dirs.gl_pathv[i]);
	}
	globfree(&dirs);
	TEST_ASSERT(vm->dir, "The VM is not in " WFX_CLASS);
}

struct wfx_vm *wfx_vm_unlisted(int nr_vcpus)
{
	struct wfx_vm *vm = calloc(1, sizeof(*vm));

	TEST_ASSERT(vm, "Out of memory");
	vm->nr_vcpus = nr_vcpus;
	vm->gic = -1;
	if (nr_vcpus)
		add_vcpus(vm);
	else
		vm->kvm = vm_create_barebones();
	return vm;
}

struct wfx_vm *wfx_vm_new(int nr_vcpus)
{
	struct wfx_vm *vm = wfx_vm_unlisted(nr_vcpus);

	if (wfx_module_loaded())
		wfx_vm_find_dir(vm);
	return vm;
}

struct wfx_vm *wfx_vm_create(int nr_vcpus, const char *settings)
{
	struct wfx_vm *vm = wfx_vm_new(nr_vcpus);

	for (const struct wfx_knob *knob = wfx_knobs; knob->name; knob++)
		wfx_write(vm->dir, knob->name, knob->mainline);
	wfx_set(vm, settings);
	return vm;
}

void wfx_vm_free(struct wfx_vm *vm)
{
	wfx_vm_stop(vm);
	for (int i = 0; i < vm->nr_vcpus; i++)
		wfx_stats_close(&vm->vcpu[i].stats);
	if (vm->gic >= 0)
		close(vm->gic);
	kvm_vm_free(vm->kvm);
	free(vm->dir);
	free(vm);
}

void wfx_set(struct wfx_vm *vm, const char *settings)
{
	char *rest = strdupa(settings);

	while (rest && *rest) {
		const char *knob = strsep(&rest, "=");

		wfx_write(vm->dir, knob, strsep(&rest, " "));
	}
}

const char *wfx_get(struct wfx_vm *vm, const char *knob)
{
	char *text = wfx_read(vm->dir, knob);
	char *chosen = strchr(text, '[');

	if (!chosen)
		return text;
	chosen[strcspn(chosen, "]")] = '\0';
	return chosen + 1;
}

bool wfx_wfe_is(struct wfx_vm *vm, const char *state)
{
	return !strcmp(state, wfx_read(vm->dir, "wfe_state"));
}

int wfx_enable_cap(struct wfx_vm *vm, u64 setting, u64 value)
{
	struct kvm_enable_cap cap = { .cap = KVM_CAP_ARM_WFX_POLICY, .args = { setting, value } };

	return __vm_ioctl(vm->kvm, KVM_ENABLE_CAP, &cap) ? errno : 0;
}

u64 wfx_stat(struct wfx_vm *vm, const char *name)
{
	return wfx_read_number(vm->dir, wfx_format("stats/%s", name));
}

u64 wfx_vcpu_stat(struct wfx_vcpu *vcpu, const char *name)
{
	return wfx_stats_read(&vcpu->stats, name);
}

u64 wfx_binary_stat(struct wfx_vm *vm, const char *name)
{
	u64 sum = 0;

	for (int i = 0; i < vm->nr_vcpus; i++)
		sum += wfx_vcpu_stat(&vm->vcpu[i], name);
	return sum;
}

u64 wfx_vcpu_stat_over(struct wfx_vcpu *vcpu, const char *name, u64 loops)
{
	u64 before;

	/* The round under way may have begun under other settings. */
	wfx_await_more(&vcpu->guest->loops, 1);
	before = wfx_vcpu_stat(vcpu, name);
	wfx_await_more(&vcpu->guest->loops, loops);
	return wfx_vcpu_stat(vcpu, name) - before;
}

static void *run_vcpu(void *arg)
{
	struct wfx_vcpu *vcpu = arg;
	struct ucall uc;

	WRITE_ONCE(vcpu->tid, kvm_gettid());
	while (__vcpu_run(vcpu->kvm)) {
		TEST_ASSERT(errno == EINTR, "KVM_RUN failed");
		if (READ_ONCE(vcpu->stop))
			return NULL;
		wfx_count(&vcpu->interrupted);
	}

	assert_on_unhandled_exception(vcpu->kvm);
	if (get_ucall(vcpu->kvm, &uc) == UCALL_ABORT)
		REPORT_GUEST_ASSERT(uc);
	if (uc.cmd == UCALL_SYNC && uc.args[1] == WFX_SYNC_NEEDS_GIC)
		wfx_skip(WFX_NEEDS_GIC);
	TEST_FAIL("Unexpected exit: %s", exit_reason_str(vcpu->kvm->run->exit_reason));
}

static void take_signal(int signal)
{
	/* Ending KVM_RUN is all that the signal is for. */
}

struct wfx_vcpu *wfx_vcpu_start(struct wfx_vm *vm, int index, enum wfx_cpu where,
				wfx_program_t *program, enum wfx_mode mode)
{
	struct wfx_vcpu *vcpu = &vm->vcpu[index];

	signal(SIGUSR1, take_signal);
	vcpu_args_set(vcpu->kvm, 2, program, (u64)mode);
	vcpu->thread = wfx_thread_start(where, run_vcpu, vcpu);
	WFX_AWAIT(READ_ONCE(vcpu->guest->booted));
	return vcpu;
}

void wfx_vm_start(struct wfx_vm *vm, enum wfx_cpu where, wfx_program_t *program,
		  enum wfx_mode mode)
{
	for (int i = 0; i < vm->nr_vcpus; i++)
		wfx_vcpu_start(vm, i, where, program, mode);
}

void wfx_vm_stop(struct wfx_vm *vm)
{
	for (struct wfx_vcpu *vcpu = vm->vcpu; vcpu < vm->vcpu + vm->nr_vcpus; vcpu++) {
		if (!vcpu->tid)
			continue;
		WRITE_ONCE(vcpu->stop, true);
		WRITE_ONCE(vcpu->kvm->run->immediate_exit, 1);
		pthread_kill(vcpu->thread, SIGUSR1);
		kvm_pthread_join(vcpu->thread, NULL);
		vcpu->tid = 0;
	}
}

void wfx_vm_await_loops(struct wfx_vm *vm, u64 loops)
{
	u64 goal[WFX_MAX_VCPUS];

	for (int i = 0; i < vm->nr_vcpus; i++)
		goal[i] = READ_ONCE(vm->vcpu[i].guest->loops) + loops;
	for (int i = 0; i < vm->nr_vcpus; i++)
		WFX_AWAIT(READ_ONCE(vm->vcpu[i].guest->loops) >= goal[i]);
}

void wfx_vcpu_interrupt(struct wfx_vcpu *vcpu)
{
	u64 before = READ_ONCE(vcpu->interrupted);

	/* A signal that finds the thread outside KVM_RUN is lost, hence the repeats. */
	WFX_AWAIT(READ_ONCE(vcpu->interrupted) != before || pthread_kill(vcpu->thread, SIGUSR1));
}

bool wfx_vcpu_has_wfxt(struct wfx_vcpu *vcpu)
{
	u64 isar2 = vcpu_get_reg(vcpu->kvm, KVM_ARM64_SYS_REG(SYS_ID_AA64ISAR2_EL1));

	return FIELD_GET(ID_AA64ISAR2_EL1_WFxT, isar2);
}
