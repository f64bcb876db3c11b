/* Workloads of a real kernel, in a Linux guest or on the host. Their code is in guest/linux/. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/measure/command.h"
#include "bench/measure/host_process.h"
#include "bench/measure/linux_guest.h"
#include "bench/measure/nodes.h"
#include "bench/measure/workload.h"
#include "bench/probes/linux/exec.h"
#include "bench/probes/rows.h"
#include "vmm/arch.h"
#include "vmm/linux/arch.h"

#define SWITCHES 2               /* in one round trip */
#define KERNEL_BYTES (128 * MIB) /* of a guest's memory, which a chain cannot have */
#define UNSTEADY_SHARE 0.25

static const struct parameter host_page = {"host-page", "the host's backing of the guest's memory",
                                           CHOICES("base", "huge"), .fallback = "huge",
                                           .variant_of = &parameter_host_page};
static const struct parameter pv_flush = {"pv-flush",
                                          "off withholds the paravirtual TLB flush from the guest",
                                          CHOICES("off", "on"), .fallback = "on"};
static const struct parameter pv_spinlocks = {
    "pv-spinlocks", "off withholds the kick that paravirtual spinlocks need", CHOICES("off", "on"),
    .fallback = "on"};
static const struct parameter tasks = {
    "tasks", "where the two run: as the scheduler decides, or forced together or apart",
    CHOICES_OF(LINUX_PLACEMENTS), .fallback = "scheduler"};
static const struct parameter unmap = {"unmap", "the call that takes the page away",
                                       CHOICES_OF(LINUX_UNMAPPINGS), .fallback = "madvise"};
static const struct parameter yielders = {
    "yielders", "how many threads take turns", PARAMETER_COUNT, "2", 2, 1024};
static const struct parameter chain = {"chain",         "the memory that it chases through",
                                       PARAMETER_BYTES, "32M",
                                       ABI_PAGE_BYTES,  256 * GIB};
static const struct parameter loads = {"loads", "loads in one sample", PARAMETER_COUNT, "1024", 1,
                                       1 << 20};
static const struct parameter chain_page = {
    "chain-page", "the pages with which the workload's own kernel maps the chain",
    CHOICES("base", "huge"), .fallback = "base"};

static bool in_guest(const struct job *job)
{
    return job_value(job, &parameter_on) == ON_GUEST;
}

static const struct guest_kind *choose_kind(const struct job *job)
{
    return in_guest(job) ? &linux_guest : &host_process;
}

static int withhold(struct job *job, const struct parameter *parameter, unsigned feature,
                    struct error *error)
{
    if (job_value(job, parameter))
        return 0;
    job->vm.arch_features |= feature;
    return feature ? 0
                   : error_unsupported(error, "KVM has no %s to withhold on this architecture",
                                       parameter->name);
}

static int configure(struct job *job, struct error *error)
{
    if (job_value(job, &tasks) == TASKS_APART && job->busy < 2)
        return error_unsupported(error, "needs at least 2 vCPUs for tasks=apart; raise --smp");
    if (!in_guest(job))
        return 0;

    job->vm.huge_host_pages = job_value(job, &host_page);
    TRY(withhold(job, &pv_flush, ARCH_NO_PV_FLUSH, error));
    return withhold(job, &pv_spinlocks, ARCH_NO_PV_SPINLOCKS, error);
}

static int write_setup(struct run *run, struct error *error)
{
    const struct job *job = run->job;
    struct linux_setup *setup = &((struct workload *)run->guest_state)->setup;

    (void)error;
    setup->idle_ns = job_value(job, &parameter_idle);
    setup->threads = job_value(job, &yielders);
    setup->chain_bytes = job_value(job, &chain);
    setup->huge_pages = job_value(job, &chain_page);
    setup->placement = job_value(job, &tasks);
    setup->unmapping = job_value(job, &unmap);
    return 0;
}

static const struct metric guest_kernel = {"guest_kernel", .type = METRIC_TEXT,
                                           .section = "config"};
static const struct metric kernel_settings = {"kernel_settings", .type = METRIC_TEXT,
                                              .section = ""};

static int finish_run(struct run *run, struct error *error)
{
    const char *kernel = ((const struct workload *)run->guest_state)->kernel;
    size_t first_line = strcspn(kernel, "\n");

    if (run->vm)
        metrics_record_text(&run->statistics->metrics, &guest_kernel,
                            phrase_of("%.*s", (int)first_line, kernel).text);
    if (run->vm && topology_nodes(&run->job->vm.topology) > 1)
        nodes_record(run);
    metrics_record_text(&run->statistics->metrics, &kernel_settings,
                        kernel + first_line + !!kernel[first_line]);
    return workload_add_counts(run, error);
}

static const struct metric least_together = {"same_cpu_share_min", "share", MERGE_MIN};
static const struct metric most_together = {"same_cpu_share_max", "share", MERGE_MAX};

static int finish_pipe(struct run *run, struct error *error)
{
    TRY(finish_run(run, error));

    double share = statistics_rate(run->statistics, "guest.same_cpu");
    metrics_record(&run->statistics->metrics, &least_together, share);
    metrics_record(&run->statistics->metrics, &most_together, share);
    return 0;
}

static void warn_of_placement(struct result *result)
{
    double least = metrics_value(&result->metrics, &least_together);
    double most = metrics_value(&result->metrics, &most_together);

    if (most - least > UNSTEADY_SHARE)
        add_warning(&result->warnings, "placement-unsteady",
                    "the tasks shared a CPU for %.0f%% of one run and %.0f%% of another, so the "
                    "figures mix two paths; use --warm-up, or --set tasks=together or apart",
                    100 * least, 100 * most);
}

static int configure_chase(struct job *job, struct error *error)
{
    uint64_t bytes = job_value(job, &chain), needed = bytes + bytes / 16 + KERNEL_BYTES;

    job->repeat = job_value(job, &loads);
    if (in_guest(job) && !settings_given(&job->settings, "memory"))
        job->settings.memory_bytes = max_u64(job->settings.memory_bytes, align_up(needed, MIB));
    if (in_guest(job) && needed > job->settings.memory_bytes)
        return error_input(error, "the chain does not fit the guest; use --memory %zuM or more",
                           (size_t)divide_up(needed, MIB));
    return configure(job, error);
}

static int finish_chase(struct run *run, struct error *error)
{
    if (run->vm)
        TRY(note_host_pages(run, error));
    return finish_run(run, error);
}

static int configure_exec(struct job *job, struct error *error)
{
    job->batch_limit = 1;
    if (!job->settings.samples && !settings_given(&job->settings, "time"))
        job->settings.samples = 1;
    return configure(job, error);
}

static int prepare_exec(struct run *run, struct error *error)
{
    TRY(exec_open_counters(run, error));
    return write_setup(run, error);
}

static int finish_exec(struct run *run, struct error *error)
{
    TRY(finish_run(run, error));
    return exec_record(run, error);
}

static bool polls_when_idle(const struct job *job)
{
    return strstr(job->settings.append, "idle=poll") || strstr(job->settings.append, "nohlt");
}

/* An idle CPU that polls, or waits in MWAIT as the host's mostly do, needs no IPI to wake it. With
 * direct SGIs, KVM lets the guest keep its WFI. */
static bool halts_with_exits(const struct job *job)
{
    bool direct_sgis = arch_linux.machine == EM_AARCH64 && job->acceleration.posts_interrupts;

    return in_guest(job) && !polls_when_idle(job) && !direct_sgis &&
           !(job->vm.disabled_exits & (DISABLE_HLT | DISABLE_MWAIT));
}

static bool halts_without_exits(const struct job *job)
{
    return in_guest(job) && job->vm.disabled_exits & DISABLE_HLT;
}

static bool apart_with_halts(const struct job *job)
{
    return job_value(job, &tasks) == TASKS_APART && halts_with_exits(job);
}

/* A host that is itself a VM may flush by hypercall, which nothing here counts. */
static bool flushes_in_outer_vm(const struct job *job)
{
    return ARCH_FLUSHES_BY_IPI && !in_guest(job) && job->host->kind.nested;
}

/* The paravirtual flush sends no IPI to a preempted vCPU, and under overcommit it is meant to. */
static bool flushes_by_ipi(const struct job *job)
{
    bool overcommitted = job->shared_cpus && job->vms * job->busy > job->shared_cpus;

    return ARCH_FLUSHES_BY_IPI && !flushes_in_outer_vm(job) &&
           !(overcommitted && in_guest(job) && job_value(job, &pv_flush));
}

static bool flushes_by_broadcast(const struct job *job)
{
    (void)job;
    return !ARCH_FLUSHES_BY_IPI;
}

/* Only those during the first thread's calls are counted, so the time is that of its calls. */
static double acquisitions_per_second(const struct result *result)
{
    const struct statistics *statistics = result->statistics;
    double ns = histogram_mean(&statistics->series[0]) * statistics_ns_per_tick(statistics);

    return statistics_rate(statistics, "guest.lock_acquisitions") * NS_PER_S / ns *
           result->job->vms;
}

#define RATE(name, counter)                          \
    {                                                \
        name, "count", .source = counter, .scale = 1 \
    }
#define COMMON_METRICS                                                                    \
    RATE("ipis_per_op", "guest.ipis"), RATE("shootdowns_per_op", "guest.tlb_shootdowns"), \
        RATE("timer_interrupts_per_op", "guest.timer_interrupts"),                        \
        RATE("switches_per_op", "guest.context_switches"),                                \
        RATE("halt_exits_per_op", "kvm." ARCH_HALT_EXITS),                                \
        RATE("polled_per_op", "kvm.halt_successful_poll")

static const struct metric metrics[] = {COMMON_METRICS, {0}};
static const struct metric exec_metrics[] = {
    COMMON_METRICS,
    {"other_output", .type = METRIC_TEXT, .section = "", .derive_text = exec_other_output},
    {0}};
static const struct metric pipe_metrics[] = {
    COMMON_METRICS, {"same_cpu_share", "share", .source = "guest.same_cpu", .scale = 1}, {0}};
static const struct metric lock_metrics[] = {
    COMMON_METRICS, {"acquisitions_per_second", "1/s", .derive = acquisitions_per_second}, {0}};

#define WORKLOAD(...)     \
    .guest = choose_kind, \
    .parameters = {&parameter_on, &host_page, &pv_flush, &pv_spinlocks, __VA_ARGS__}
#define PLAIN \
    .prepare = write_setup, .configure = configure, .after_run = finish_run, .metrics = metrics

#define HALTS_STAY NO_HALT_EXITS(halts_without_exits, "--disable-exits hlt")
#define IDLE_CPU_HALTS                                                       \
    COUNTED_BY_KVM(ARCH_HALT_EXITS, TOO_SOON IDLE_LONGER ARCH_OR_HALTS_STAY, \
                   WITH(halts_with_exits, "a guest that halts")),            \
        HALTS_STAY

const struct probe linux_probes[] = {
    {"linux.pipe", "a token's round trip between two processes, over pipes",
     WORKLOAD(&parameter_all_targets, &tasks), .kind = OPERATION_TASK, .prepare = write_setup,
     .configure = configure, .after_run = finish_pipe, .conclude = warn_of_placement,
     .metrics = pipe_metrics, .path = PATH_MAY_HALT | PATH_IPI,
     .evidence =
         CLAIMS(EXACTLY("guest.handovers", SWITCHES, "the token did not make every round trip"),
                AT_LEAST("guest.context_switches", SWITCHES, CLAIM_WARNS,
                         "the token often came back before its sender slept"),
                EXACTLY("guest.same_cpu", 1, "the tasks were not kept together",
                        WITH_CHOICE(&tasks, TASKS_TOGETHER, "tasks=together")),
                {"guest.same_cpu", 0, 0, CLAIM_WARNS, "the tasks shared a host CPU; change --pin",
                 WITH_CHOICE(&tasks, TASKS_APART, "tasks=apart")},
                AT_LEAST("guest.ipis", SWITCHES, CLAIM_WARNS, TOO_SOON ", and needed no IPI",
                         WITH(apart_with_halts, "tasks=apart in a guest that halts")),
                HALTS_STAY)},
    {"linux.futex", "from FUTEX_WAKE to the thread that slept on another CPU",
     WORKLOAD(&parameter_target, &parameter_idle), PLAIN, .two_clocks = 1U << 0,
     .path = PATH_HALT | PATH_IPI,
     .evidence = CLAIMS(EXACTLY("guest.handovers", 1, "not every call woke the thread"),
                        AT_LEAST("guest.context_switches", 1, CLAIM_WARNS,
                                 "the thread often had not left its CPU" IDLE_LONGER),
                        AT_LEAST("guest.ipis", 1, CLAIM_WARNS, TOO_SOON ", and needed no IPI",
                                 WITH(halts_with_exits, "a guest that halts")),
                        IDLE_CPU_HALTS)},
    {"linux.sleep", "how late clock_nanosleep() returns, with no timer slack",
     WORKLOAD(&parameter_idle), PLAIN, .path = PATH_HALT | PATH_TIMER,
     .evidence = CLAIMS(AT_LEAST("guest.timer_interrupts", 1, CLAIM_WARNS,
                                 "too few of the CPU's own timer interrupts were counted"),
                        AT_LEAST("guest.context_switches", 1, CLAIM_WARNS,
                                 "the deadline had often passed already" IDLE_LONGER),
                        IDLE_CPU_HALTS)},
    {"linux.membarrier", "membarrier() with a thread running on each of the other CPUs",
     WORKLOAD(&parameter_targets), PLAIN, .path = PATH_IPI,
     .evidence =
         CLAIMS(AT_LEAST("guest.call_ipis", 1, CLAIM_WARNS,
                         "some threads were not running, and needed no IPI", .per_target = true))},
    {"linux.shootdown", "taking a page away with a thread running on each of the other CPUs",
     WORKLOAD(&parameter_targets, &unmap), PLAIN,
     .path = PATH_FLUSH | (ARCH_FLUSHES_BY_IPI ? PATH_IPI : 0),
     .evidence = CLAIMS(
         EXACTLY("guest.pages_revoked", 1, "the page was not taken away every time"),
         AT_LEAST("guest.tlb_shootdowns", 1, CLAIM_WARNS,
                  "some CPUs were flushed without an IPI: by the paravirtual flush, by "
                  "INVLPGB, or because their thread was not running",
                  .per_target = true, WITH(flushes_by_ipi, "flushes by IPI alone, as on x86")),
         AT_LEAST("kvm.remote_tlb_flush", 1, CLAIM_WARNS, "the outer hypervisor flushed nothing",
                  WITH(flushes_in_outer_vm, "on=host, where the host is a VM")),
         {"guest.call_ipis", 0, 1 - NEARLY, CLAIM_WARNS,
          "IPIs were sent, although the hardware should broadcast the flush", .per_target = true,
          WITH(flushes_by_broadcast, "broadcast flushes, as on arm64")})},
    {"linux.yield", "one round of threads that yield to each other on one CPU", WORKLOAD(&yielders),
     PLAIN, .path = PATH_GUEST,
     .evidence =
         CLAIMS(AT_LEAST("guest.context_switches", 2, CLAIM_FAILS, "the threads did not switch"))},
    {"linux.lock", "a system call that takes a kernel spinlock, for which the other CPUs contend",
     WORKLOAD(&parameter_targets), .prepare = write_setup, .configure = configure,
     .after_run = finish_run, .metrics = lock_metrics, .path = PATH_SHARED_MEMORY,
     .evidence =
         CLAIMS({"guest.lock_acquisitions", 1, INFINITY, CLAIM_FAILS, "the lock was not taken"},
                {"guest.handovers", 0.25, INFINITY, CLAIM_WARNS,
                 "the lock was mostly uncontended: the other threads were seldom running"})},
    {"linux.chase", "one load in a random chain of pointers, in a process",
     WORKLOAD(&chain, &loads, &chain_page), .prepare = write_setup, .configure = configure_chase,
     .after_run = finish_chase, .conclude = warn_of_host_pages, .metrics = metrics,
     .path = PATH_GUEST,
     .evidence = CLAIMS(EXACTLY("guest.links_checked", 1, "the chase went astray"))},
    {"linux.exec", "your own command, from its start to the end of its last process",
     WORKLOAD(&parameter_all_targets, &parameter_program, &parameter_args, &parameter_ram),
     .kind = OPERATION_TASK, .configure = configure_exec, .prepare = prepare_exec,
     .on_timing = exec_switch_counters, .after_run = finish_exec, .release = exec_close_counters,
     .conclude = exec_conclude, .metrics = exec_metrics, .path = PATH_GUEST | PATH_KERNEL,
     .evidence = CLAIMS(
         {"guest.programs_passed", 1, 1, CLAIM_FAILS, "the command did not run to its end"})},
    {0},
};
