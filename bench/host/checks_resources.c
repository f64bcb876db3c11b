#include "bench/host/checks.h"

#include <liburing.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/host/cpus.h"
#include "bench/host/limits.h"
#include "bench/host/resolution.h"

#define PAIR 2         /* the CPUs that a sender and its target keep busy */
#define BUSY_SHARE 0.5 /* of the online CPUs: past this, a vCPU is likely to be preempted */

static void check_cpus(struct checkup *findings)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    struct cpu_list allowed = {0};
    struct error error;
    if (cpu_list_allowed(&allowed, &error) < 0)
        findings_add(findings, "cpus", false, FINDING_WARNING, "pass --pin none", "%s",
                     error.message);
    else
        findings_add(findings, "cpus", allowed.count >= PAIR, FINDING_WARNING,
                     "IPIs and wake-ups need two CPUs; widen the affinity (taskset, cpuset)",
                     "%u allowed, of %ld online", allowed.count, online);

    double quota = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    if (isinf(quota))
        findings_add(findings, "cpu-quota", true, FINDING_OK, NULL, "none");
    else
        findings_add(
            findings, "cpu-quota", quota >= allowed.count, FINDING_WARNING,
            "throttling stalls vCPUs; limit by cpuset, or keep busy vCPUs within the quota",
            "%.3g CPUs", quota);
    cpu_list_free(&allowed);

    double load;
    if (getloadavg(&load, 1) == 1)
        findings_add(findings, "load", load <= BUSY_SHARE * (double)online, FINDING_WARNING,
                     "stop other work: it lengthens tails and cuts halt polling short",
                     "%.2f over the last minute", load);
}

static void check_tracing(struct checkup *findings)
{
    bool visible = access("/sys/kernel/tracing/events/kvm/kvm_exit/id", R_OK) == 0 ||
                   access("/sys/kernel/debug/tracing/events/kvm/kvm_exit/id", R_OK) == 0;
    findings_add(findings, "tracefs", visible, FINDING_NOTE,
                 "to time exits in the kernel, be root, with tracefs on /sys/kernel/tracing",
                 "KVM's tracepoints are %s", visible ? "visible" : "not visible");

    /* An event that counts nothing, but needs the same right to watch the kernel. */
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof(event), .config = PERF_COUNT_SW_DUMMY};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    findings_add(findings, "perf", fd >= 0, FINDING_NOTE,
                 "to time exits in the kernel, have CAP_PERFMON and no seccomp rule against it",
                 "perf_event_open: %s", fd >= 0 ? "allowed" : strerror(errno));
    if (fd >= 0)
        close(fd);
}

static void check_io_uring(struct checkup *findings)
{
    struct io_uring ring;
    int status = io_uring_queue_init(1, &ring, 0);
    findings_add(findings, "io_uring", status == 0, FINDING_NOTE,
                 "io.roundtrip uses it; see sysctl kernel.io_uring_disabled and seccomp rules",
                 "%s", status == 0 ? "available" : strerror(-status));
    if (status == 0)
        io_uring_queue_exit(&ring);
}

void check_resources(struct checkup *findings)
{
    bool invariant = arch_counter_is_invariant();
    findings_add(findings, "counter", invariant, FINDING_WARNING,
                 "times are wrong if its rate changes; in a VM, offer the guest 'invtsc'", "%s",
                 invariant ? "invariant" : "not declared invariant");
    double grain = counter_resolution();
    findings_add(findings, "counter-step", grain == 1, FINDING_NOTE,
                 "percentiles move in these steps; for the shortest probes, read the mean",
                 grain == 1 ? "fine" : "the counter advances %.1f ticks at a time", grain);
    check_cpus(findings);
    check_tracing(findings);
    check_io_uring(findings);
}
