// SPDX-License-Identifier: GPL-2.0
/*
 * Everything at once, for WFX_STRESS_SECONDS (10) and from WFX_SEED (1): VMs come
 * and go, some by SIGKILL, while their VMMs call the capability and change the
 * memory that they wait on, every knob is written, the module is reloaded, and the
 * host's CPUs go off and on line. The seed fixes the choices, but not the races.
 */
#include <glob.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../lib/harness.h"
#include "../lib/log.h"
#include "../lib/random.h"
#include "../lib/spare.h"

#define MOST_VCPUS	4
#define CPUS		"/sys/devices/system/cpu"
#define MAX_SECONDS	3600
/* After the time is up, the run goes on until each kind of deed has been done. */
#define GRACE_NS	(200 * NSEC_PER_SEC)

enum deed { EXITED, KILLED, CAP, PARKED_SLOT, KNOB, RELOAD, HOTPLUG, NR_DEEDS };

static const char *const deed_names[NR_DEEDS] = {
	"VMs that exited", "VMs killed", "capability calls", "memory changes beside parks",
	"knobs written", "reloads", "CPU hotplugs",
};

static struct {
	u64 done[NR_DEEDS];
	bool stop;
} *shared;

/* Those that were on line at the start, but for the first. */
static cpu_set_t pluggable;

static void did(enum deed deed)
{
	__atomic_add_fetch(&shared->done[deed], 1, __ATOMIC_RELAXED);
}

static void pause_up_to(u64 *state, unsigned int ms)
{
	usleep(wfx_random_below(state, ms * 1000));
}

static pid_t spawn(void (*act)(u64 *state), u64 seed, bool repeat)
{
	pid_t pid = fork();

	TEST_ASSERT(pid >= 0, "fork() failed");
	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	wfx_allow_numa_balancing(true);
	do
		act(&seed);
	while (repeat && !READ_ONCE(shared->stop));
	_exit(0);
}

static void run_cooperating(struct wfx_guest *guest)
{
	write_sysreg(guest, sp_el0);
	wfx_pv_register(KVM_WFX_PV_PREEMPTED | KVM_WFX_PV_DEFER | KVM_WFX_PV_IDLE, NULL);
	for (;; wfx_count(&guest->loops)) {
		guest->value = guest->loops % 2;
		wfx_guest_delay(50);
		wfx_pv_call(KVM_WFX_HC_KICK, guest->peer);
		wfx_pv_call(KVM_WFX_HC_WAIT, 0);
	}
}

static void call_capability(struct wfx_vm *vm, u64 *state)
{
	const u64 values[] = { 0, 1, 2, 3, 3, 4, 15, 10000, 100000, 1000000, ~0ULL };
	int err = wfx_enable_cap(vm, wfx_random_below(state, 10), wfx_random_of(state, values));

	TEST_ASSERT(!err || err == EINVAL || err == EPERM, "The capability failed with %d", err);
	if (!err)
		did(CAP);
}

static void change_memory(struct wfx_vm *vm, u64 *spare, u64 *state)
{
	switch (wfx_random_below(state, 4)) {
	case 0:
		wfx_spare_set(vm, NULL, 0, 0);
		pause_up_to(state, 2);
		wfx_spare_set(vm, spare, WFX_SPARE_SIZE, 0);
		break;
	case 1:
		wfx_spare_set(vm, spare, WFX_SPARE_SIZE, KVM_MEM_LOG_DIRTY_PAGES);
		wfx_spare_set(vm, spare, WFX_SPARE_SIZE, 0);
		break;
	case 2:
		madvise(spare, WFX_SPARE_SIZE, MADV_DONTNEED);
		break;
	default:
		WRITE_ONCE(*spare, 1);
	}

	pause_up_to(state, 2);
	WRITE_ONCE(*spare, 0);
}

/* vCPU 0 waits on the spare memory, and its siblings do whatever the seed says. */
static void be_vmm(u64 *state)
{
	wfx_program_t *const programs[] = {
		wfx_run_sequence, wfx_run_waiter, wfx_run_busy, run_cooperating,
		wfx_run_idle, wfx_run_caller,
	};
	struct wfx_vm *vm = wfx_vm_unlisted(2 + wfx_random_below(state, MOST_VCPUS - 1));
	size_t nr_programs = ARRAY_SIZE(programs) - (wfx_irq_without_gic() ? 2 : 0);
	u64 *spare = wfx_spare_add(vm, 0), parked = 0;

	wfx_pv_setup(vm);
	for (int i = 0; i < vm->nr_vcpus; i++) {
		vm->vcpu[i].guest->sequence = wfx_cmpwait_untouched;
		vm->vcpu[i].guest->address = (void *)WFX_SPARE;
		vm->vcpu[i].guest->period_us = 1 + wfx_random_below(state, 3000);
		wfx_vcpu_start(vm, i, WFX_BOTH_CPUS,
			       programs[i ? wfx_random_below(state, nr_programs) : 0],
			       WFX_UNMASKED);
	}

	for (int steps = 5 + wfx_random_below(state, 20); steps; steps--) {
		u64 before = parked;

		change_memory(vm, spare, state);
		call_capability(vm, state);
		pause_up_to(state, 10);
		parked = wfx_vcpu_stat(vm->vcpu, "wfx_parked_ns");
		if (before && parked != before)
			did(PARKED_SLOT);
	}

	/* Whatever was done to it, it still runs. */
	wfx_await_more(&vm->vcpu[0].guest->loops, 1);
	if (wfx_random(state) % 2)
		wfx_vm_free(vm);
}

static void churn_vms(u64 *state)
{
	static u64 life_ns = NSEC_PER_SEC;
	pid_t pid = spawn(be_vmm, wfx_random(state), false);
	bool doomed = wfx_random(state) % 2;
	u64 start = wfx_now();
	int status;

	/* At any point of a life, its creation included. */
	if (doomed) {
		usleep(wfx_random_below(state, life_ns) / NSEC_PER_USEC);
		kill(pid, SIGKILL);
	}

	TEST_ASSERT_EQ(waitpid(pid, &status, 0), pid);
	TEST_ASSERT(!status || (doomed && status == SIGKILL),
		    "A VMM ended with status %#x", status);
	if (!status)
		life_ns = wfx_now() - start;
	did(status ? KILLED : EXITED);
}

/* The file may go at any time, with its VM or with the module. */
static bool touch(const char *path, const char *text)
{
	int fd = open(path, text ? O_WRONLY : O_RDONLY);
	char page[4096];
	bool done;

	done = fd >= 0 &&
	       (text ? write(fd, text, strlen(text)) : read(fd, page, sizeof(page))) >= 0;
	TEST_ASSERT(done || errno == ENOENT || errno == ENODEV || errno == EISDIR,
		    "Cannot use %s", path);
	close(fd);
	return done;
}

static void write_knobs(u64 *state)
{
	const char *const overrides[] = { "notrap 0", "trap 1-3", "preset stock 1", "inherit" };
	glob_t dirs = {}, files = {};
	const char *dir;

	glob(WFX_CLASS "/*", 0, NULL, &dirs);
	dir = dirs.gl_pathc && wfx_random(state) % 8 ?
	      dirs.gl_pathv[wfx_random_below(state, dirs.gl_pathc)] : WFX_PARAMS;

	for (const struct wfx_knob *knob = wfx_knobs; knob->name; knob++) {
		const char *const values[] = {
			knob->mainline, knob->other, "default", "default",
			strcmp(knob->name, "pv") ? "default" : WFX_PV_ALL,
		};

		if (touch(wfx_format("%s/%s", dir, knob->name), wfx_random_of(state, values)))
			did(KNOB);
	}

	touch(wfx_format("%s/vcpu_wf%c_trap", dir, wfx_random(state) % 2 ? 'e' : 'i'),
	      wfx_random_of(state, overrides));

	glob(wfx_format("%s/[cvw]*", dir), 0, NULL, &files);
	glob(wfx_format("%s/stats/park*", dir), GLOB_APPEND, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		touch(files.gl_pathv[i], NULL);

	globfree(&files);
	globfree(&dirs);
	pause_up_to(state, 100);
}

static void reload_module(u64 *state)
{
	pause_up_to(state, 4000);
	wfx_module_unload();
	pause_up_to(state, 100);
	wfx_module_load();
	wfx_write(WFX_PARAMS, "pv", WFX_PV_ALL);
	did(RELOAD);
}

static void replug_cpu(u64 *state)
{
	int cpu;

	pause_up_to(state, 4000);
	if (!CPU_COUNT(&pluggable))
		return;

	do
		cpu = wfx_random_below(state, CPU_SETSIZE);
	while (!CPU_ISSET(cpu, &pluggable));

	wfx_write(wfx_format(CPUS "/cpu%d", cpu), "online", "0");
	pause_up_to(state, 300);
	wfx_write(wfx_format(CPUS "/cpu%d", cpu), "online", "1");
	did(HOTPLUG);
}

FIXTURE(stress) {
	cpu_set_t cpus;
};

FIXTURE_SETUP(stress)
{
	kvm_sched_getaffinity(0, sizeof(self->cpus), &self->cpus);
	wfx_case_setup(_metadata);
	pluggable = self->cpus;
	CPU_CLR(sched_getcpu(), &pluggable);
	if (getenv("WFX_NO_HOTPLUG") || !wfx_exists(CPUS "/cpu1", "online"))
		CPU_ZERO(&pluggable);
}

FIXTURE_TEARDOWN_PARENT(stress)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		const char *dir = wfx_format(CPUS "/cpu%d", cpu);

		if (CPU_ISSET(cpu, &self->cpus) && wfx_exists(dir, "online"))
			wfx_write(dir, "online", "1");
	}
	wfx_case_teardown();
}

static bool is_missing(enum deed deed)
{
	return !READ_ONCE(shared->done[deed]) && (deed != HOTPLUG || CPU_COUNT(&pluggable));
}

static bool all_done(void)
{
	for (int deed = 0; deed < NR_DEEDS; deed++) {
		if (is_missing(deed))
			return false;
	}
	return true;
}

static size_t count_vms(void)
{
	glob_t dirs = {};

	glob(WFX_CLASS "/*", 0, NULL, &dirs);
	return dirs.gl_pathc;
}

TEST_F_TIMEOUT(stress, everything_at_once, 2 * MAX_SECONDS)
{
	void (*const actors[])(u64 *state) = {
		churn_vms, churn_vms, write_knobs, reload_module, replug_cpu,
	};
	u64 seconds = wfx_env_number("WFX_STRESS_SECONDS", 10);
	u64 end = wfx_now() + seconds * NSEC_PER_SEC;
	unsigned long taints = wfx_log_taints();
	size_t vms = count_vms();
	int status;

	ASSERT_LE(seconds, MAX_SECONDS);
	shared = kvm_mmap(getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
	wfx_write(WFX_PARAMS, "pv", WFX_PV_ALL);
	wfx_thread_confine(pthread_self(), WFX_BOTH_CPUS);
	for (int i = 0; i < ARRAY_SIZE(actors); i++)
		spawn(actors[i], wfx_seed(i), true);

	while (wfx_now() < end || (!all_done() && wfx_now() < end + GRACE_NS)) {
		ASSERT_EQ(0, waitpid(-1, &status, WNOHANG));
		usleep(100000);
	}

	WRITE_ONCE(shared->stop, true);
	while (wait(&status) > 0)
		EXPECT_EQ(0, status);

	for (int deed = 0; deed < NR_DEEDS; deed++) {
		TH_LOG("%lu %s", shared->done[deed], deed_names[deed]);
		EXPECT_FALSE(is_missing(deed));
	}
	WFX_AWAIT(count_vms() == vms);
	EXPECT_EQ(taints, wfx_log_taints());
}
