#include "bench/host/checks.h"

#include <inttypes.h>
#include <liburing.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "bench/host/cpus.h"
#include "bench/host/limits.h"
#include "bench/host/resolution.h"
#include "bench/util/json.h"
#include "vmm/arch.h"
#include "vmm/kvm.h"
#include "vmm/text.h"

#define DESCRIPTORS_PER_VCPU 2 /* the vCPU and its statistics */
#define OTHER_DESCRIPTORS 16
#define COARSE_STEP_NS 2.5 /* 100 such steps are about the cheapest exit */
#define PAIR 2             /* the CPUs that a sender and its target keep busy */
#define BUSY_SHARE 0.5     /* of the online CPUs: past this, a vCPU is likely to be preempted */

/* An idle state that takes longer than this to leave outweighs the wake-up being measured. */
#define DEEP_IDLE_US 10

void checkup_add(struct checkup *checkup, const char *check, bool good, enum severity level,
                 const char *remedy, const char *format, ...)
{
    if (checkup->count == MAX_CHECKS)
        return;
    struct check_outcome *outcome = &checkup->list[checkup->count++];
    *outcome =
        (struct check_outcome){check, good ? SEVERITY_OK : level, .remedy = good ? NULL : remedy};
    va_list values;
    va_start(values, format);
    vsnprintf(outcome->detail, sizeof(outcome->detail), format, values);
    va_end(values);
}

static const char *text_of(const json_t *object, const char *path, const char *fallback)
{
    return json_string_value(json_at(object, path)) ?: fallback;
}

static void check_platform(struct checkup *checkup, const json_t *host)
{
    const char *backend = text_of(host, "backend", "unknown");
    bool interprets = json_is_true(json_at(host, "interprets_kernel_mode"));
    if (!strcmp(backend, "unknown"))
        checkup_add(checkup, "backend", false, SEVERITY_NOTE,
                    "load KVM's module for this processor, and make /sys visible", "unknown");
    else
        checkup_add(checkup, "backend", !interprets, SEVERITY_WARNING,
                    "for the cost of hardware exits, use a host with VT-x, SVM or arm64 KVM",
                    "%s%s", backend, interprets ? ": guest kernel code is interpreted" : "");

    bool emulated = json_is_true(json_at(host, "emulated")),
         nested = json_is_true(json_at(host, "nested"));
    checkup_add(checkup, "nesting", !emulated && !nested, SEVERITY_WARNING,
                "use bare metal for absolute figures", "%s",
                emulated ? "the CPU is emulated: times say nothing about hardware"
                : nested ? "this host is a VM: exits, timers and IPIs cost more"
                         : "no hypervisor found under this host");
}

static void check_idle_states(struct checkup *checkup, const json_t *host)
{
    const json_t *deepest = NULL;
    json_int_t longest = 0;
    each_item(json_at(host, "idle_states"), i, state) {
        json_int_t latency = json_integer_value(json_object_get(state, "latency_us"));
        if (json_is_true(json_at(state, "enabled")) && latency >= longest) {
            longest = latency;
            deepest = state;
        }
    }
    if (!deepest)
        checkup_add(checkup, "idle-states", true, SEVERITY_OK, NULL, "none in use");
    else
        checkup_add(checkup, "idle-states", longest <= DEEP_IDLE_US, SEVERITY_WARNING,
                    "unless that is what you measure, run 'cpupower idle-set -D 11'",
                    "waking from the deepest, %s, takes up to %lld us",
                    text_of(deepest, "name", "unnamed"), longest);
}

static void check_core_types(struct checkup *checkup, const json_t *host)
{
    const json_t *types = json_at(host, "core_types");
    char list[sizeof(checkup->list[0].detail)] = "";
    bool mixed = json_object_size(types) > 1;
    each_member(types, name, cpus)
        text_append(list, sizeof(list), "%s%s on %s", *list ? "; " : "", name,
                    json_string_value(cpus));
    checkup_add(checkup, "core-types", !mixed, SEVERITY_WARNING,
                "a figure depends on the kind of core; give --pin the CPUs of one kind", "%s",
                mixed ? list : "no mixture found");
}

static void check_processor(struct checkup *checkup, const json_t *host)
{
    const char *governor = text_of(host, "governor", NULL);
    checkup_add(checkup, "governor", !governor || !strcmp(governor, "performance"),
                SEVERITY_WARNING, "run 'cpupower frequency-set -g performance' for a steady clock",
                "%s", governor ? governor : "this kernel does not control the frequency");
    check_idle_states(checkup, host);
    check_core_types(checkup, host);

    const char *smt = text_of(host, "smt", "unknown");
    checkup_add(checkup, "smt", strcmp(smt, "on") != 0, SEVERITY_NOTE,
                "a busy sibling slows a vCPU; keep the siblings of the --pin CPUs idle", "%s", smt);

    const char *source = text_of(host, "clocksource", "unknown");
    checkup_add(checkup, "clocksource",
                !strcmp(source, "tsc") || !strcmp(source, "arch_sys_counter"), SEVERITY_WARNING,
                "the kernel does not keep time by the counter that we read; see why with "
                "'dmesg | grep -i clocksource'",
                "%s", source);
}

/* The flag stays even if the command line turns detection off. */
static bool detects_split_locks(void)
{
    char start[8192] = "";

    text_read_file(start, sizeof(start), "/proc/cpuinfo");
    return strstr(start, " split_lock_detect");
}

/* Each of these stalls a guest now and then, for reasons that lie outside it. */
static void check_stalls(struct checkup *checkup, const json_t *fingerprint)
{
    const struct {
        const char *check;
        bool on;
        const char *effect, *remedy;
    } sources[] = {
        {"ksm", text_is(fingerprint, "ksm", "1"),
         "KSM merges guests' pages, and a write to one then faults",
         "write 0 to /sys/kernel/mm/ksm/run"},
        {"numa-balancing", strcmp(text_of(fingerprint, "numa_balancing", "0"), "0") != 0,
         "NUMA balancing unmaps guests' pages to see who touches them",
         "set the sysctl kernel.numa_balancing to 0"},
        {"split-locks",
         detects_split_locks() &&
             !strstr(text_of(fingerprint, "cmdline", ""), "split_lock_detect=off"),
         "split-lock detection traps and slows a guest that takes one",
         "boot with split_lock_detect=off"},
        {"nx-huge-pages", text_is(fingerprint, "module_parameters/kvm/nx_huge_pages", "Y"),
         "nx_huge_pages splits the huge pages that guests execute, again and again",
         "for trusted guests only, write 'off' to /sys/module/kvm/parameters/nx_huge_pages"},
    };

    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i].on)
            checkup_add(checkup, sources[i].check, false, SEVERITY_NOTE, sources[i].remedy, "%s",
                        sources[i].effect);
}

void check_settings(struct checkup *checkup, const json_t *fingerprint)
{
    check_platform(checkup, fingerprint);
    check_processor(checkup, fingerprint);
    check_stalls(checkup, fingerprint);

    const char *poll = text_of(fingerprint, "module_parameters/kvm/halt_poll_ns", NULL);
    checkup_add(checkup, "halt-polling", poll && strcmp(poll, "0") != 0, SEVERITY_NOTE,
                "pass --halt-poll NS to measure wake-ups with a known amount of polling",
                "halt_poll_ns is %s", poll ? poll : "unknown");

    const char *thp = text_of(fingerprint, "thp", "unavailable");
    checkup_add(checkup, "huge-pages", !strcmp(thp, "always") || !strcmp(thp, "madvise"),
                SEVERITY_NOTE,
                "to measure with huge host pages, write 'madvise' to "
                "/sys/kernel/mm/transparent_hugepage/enabled",
                "transparent huge pages: %s", thp);
}

static const struct optional_capability common_capabilities[] = {
    OPTIONAL_CAPABILITY(KVM_CAP_HALT_POLL, "--halt-poll"),
    OPTIONAL_CAPABILITY(KVM_CAP_IOEVENTFD, "io.roundtrip"),
    OPTIONAL_CAPABILITY(KVM_CAP_IRQFD, "io.roundtrip"),
    {0},
};

static void check_capabilities(struct checkup *checkup, const struct kvm *kvm)
{
    const struct optional_capability *lists[] = {common_capabilities, arch_capabilities};
    char missing[sizeof(checkup->list[0].detail)] = "";
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct optional_capability *wanted = lists[i]; wanted->name; wanted++)
            if (!kvm_capability(kvm, wanted->number))
                text_append(missing, sizeof(missing), "%sno %s (%s)", missing[0] ? "; " : "",
                            wanted->name, wanted->needed_for);
    checkup_add(checkup, "capabilities", !missing[0], SEVERITY_NOTE,
                "what needs them cannot run here; try a newer kernel", "%s",
                missing[0] ? missing : "none missing");
    checkup_add(checkup, "statistics", kvm->has_counters, SEVERITY_WARNING,
                "KVM's counters prove which path a probe took; use Linux 5.14 or later",
                "binary statistics are %s", kvm->has_counters ? "available" : "missing");
}

static void check_limits(struct checkup *checkup, const struct kvm *kvm)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    uint64_t spare = files.rlim_cur - min_u64(files.rlim_cur, OTHER_DESCRIPTORS);
    uint64_t vcpus = min_u64(spare / DESCRIPTORS_PER_VCPU, kvm->max_vcpus);
    checkup_add(checkup, "vcpus", vcpus == kvm->max_vcpus, SEVERITY_NOTE,
                "for larger VMs, raise the limit on open files (ulimit -n)",
                "KVM allows %u; the limit on open files allows %s%" PRIu64, kvm->max_vcpus,
                vcpus == kvm->max_vcpus ? "all " : "about ", vcpus);
}

/* The device can open and still refuse a VM, as when another hypervisor holds the hardware. */
static int try_empty_vm(const struct kvm *kvm, struct error *error)
{
    int vm =
        kvm_ioctl(kvm, kvm->fd, KVM_CREATE_VM, arch_vm_type(kvm, &(struct vm_config){0}), error);
    if (vm >= 0)
        close(vm);
    return vm < 0 ? vm : 0;
}

int check_kvm(struct checkup *checkup, const char *device, struct error *error)
{
    struct kvm kvm;
    int status = kvm_open(&kvm, device, -1, NULL, error);
    if (status == 0) {
        status = try_empty_vm(&kvm, error);
        if (status == 0) {
            checkup_add(checkup, "device", true, SEVERITY_OK, NULL, "%s creates VMs", device);
            check_capabilities(checkup, &kvm);
            check_limits(checkup, &kvm);
        }
        kvm_close(&kvm);
    }
    if (status < 0) {
        error->kind = ERROR_NO_KVM;
        checkup_add(checkup, "device", false, SEVERITY_FAILURE,
                    "nothing can be measured until that is put right", "%s", error->message);
    }
    return status;
}

static void check_cpus(struct checkup *checkup)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    uint16_t cpus[HOST_MAX_CPUS];
    struct cpu_list allowed = {0, cpus};
    struct error error;
    if (cpu_list_allowed(&allowed, &error) < 0)
        checkup_add(checkup, "cpus", false, SEVERITY_WARNING, "pass --pin none", "%s",
                    error.message);
    else
        checkup_add(checkup, "cpus", allowed.count >= PAIR, SEVERITY_WARNING,
                    "IPIs and wake-ups need two CPUs; widen the affinity (taskset, cpuset)",
                    "%u allowed, of %ld online", allowed.count, online);

    double quota = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    if (isinf(quota))
        checkup_add(checkup, "cpu-quota", true, SEVERITY_OK, NULL, "none");
    else
        checkup_add(checkup, "cpu-quota", quota >= allowed.count, SEVERITY_WARNING,
                    "throttling stalls vCPUs; limit by cpuset, or keep busy vCPUs within the quota",
                    "%.3g CPUs", quota);

    double load;
    if (getloadavg(&load, 1) == 1)
        checkup_add(checkup, "load", load <= BUSY_SHARE * (double)online, SEVERITY_WARNING,
                    "stop other work: it lengthens tails and cuts halt polling short",
                    "%.2f over the last minute", load);
}

static void check_tracing(struct checkup *checkup)
{
    bool visible = access("/sys/kernel/tracing/events/kvm/kvm_exit/id", R_OK) == 0 ||
                   access("/sys/kernel/debug/tracing/events/kvm/kvm_exit/id", R_OK) == 0;
    checkup_add(checkup, "tracefs", visible, SEVERITY_NOTE,
                "to time exits in the kernel, be root, with tracefs on /sys/kernel/tracing",
                "KVM's tracepoints are %s", visible ? "visible" : "not visible");

    /* An event that counts nothing, but needs the same right to watch the kernel. */
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof(event), .config = PERF_COUNT_SW_DUMMY};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    checkup_add(checkup, "perf", fd >= 0, SEVERITY_NOTE,
                "to time exits in the kernel, be root, or have CAP_PERFMON and the sysctl "
                "kernel.perf_event_paranoid at 2 or less; and no seccomp rule against it",
                "perf_event_open: %s", fd >= 0 ? "allowed" : strerror(errno));
    if (fd >= 0)
        close(fd);
}

static void check_io_uring(struct checkup *checkup)
{
    struct io_uring ring;
    int status = io_uring_queue_init(1, &ring, 0);
    checkup_add(checkup, "io_uring", status == 0, SEVERITY_NOTE,
                "io.roundtrip uses it; see sysctl kernel.io_uring_disabled and seccomp rules", "%s",
                status == 0 ? "available" : strerror(-status));
    if (status == 0)
        io_uring_queue_exit(&ring);
}

void check_resources(struct checkup *checkup)
{
    bool invariant = arch_counter_is_invariant();
    checkup_add(checkup, "counter", invariant, SEVERITY_WARNING,
                "times are wrong if its rate changes; in a VM, offer the guest 'invtsc'", "%s",
                invariant ? "invariant" : "not declared invariant");
    double step = counter_step_ns();
    checkup_add(checkup, "counter-step", step < COARSE_STEP_NS, SEVERITY_NOTE,
                "percentiles move in these steps; the shortest operations are timed several to a "
                "sample, which hides their tails",
                "the counter advances %.1f ns at a time", step);
    check_cpus(checkup);
    check_tracing(checkup);
    check_io_uring(checkup);
}
