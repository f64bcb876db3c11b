#include "bench/probes/linux/exec.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bench/measure/arch.h"
#include "bench/measure/command.h"
#include "bench/measure/workload.h"
#include "bench/trace/arch.h"
#include "bench/trace/tracepoints.h"
#include "bench/util/text.h"

#define RATE(name)                                            \
    {                                                         \
        name "_per_second", "1/s", MERGE_SUM, .per_run = true \
    }

/* A counter that this architecture's KVM lacks leaves its cause unknown, and in the rest. */
static const struct cause {
    struct metric rate;
    const char *source;
    bool is_exit;
} causes[] = {
    {RATE("exits"), "exits"},
    {RATE("halt_exits"), "kvm." ARCH_HALT_EXITS, true},
    {RATE("irq_exits"), "kvm.irq_exits", true},
    {RATE("fault_exits"), "kvm.pf_taken", true},
    {RATE("hypercall_exits"), "kvm." ARCH_HYPERCALL_EXITS, true},
    {RATE("wfe_exits"), "kvm.wfe_exit_stat", true},
    {RATE("halts_polled"), "kvm.halt_successful_poll"},
    {RATE("halts_slept"), "kvm.halt_wakeup"},
    {RATE("ipis"), "guest.ipis"},
    {RATE("shootdowns"), "guest.tlb_shootdowns"},
};

static const struct metric register_exits = RATE(ARCH_REGISTER_EXITS);
static const struct metric unnamed_exits = RATE("unnamed_exits");
static const struct metric host_cores = {"host_cores", "cores", MERGE_SUM, .per_run = true};

static const struct metric exit_status = {"exit_status", "status", MERGE_MAX, METRIC_INTEGER};
static const struct metric output_bytes = {"output_bytes", "bytes", MERGE_MAX, METRIC_INTEGER};
static const struct metric output = {"output", .type = METRIC_TEXT, .section = ""};
static const struct metric least_output = {"", NULL, MERGE_MIN, METRIC_TEXT, .hidden = true};
static const struct metric most_output = {"", NULL, MERGE_MAX, METRIC_TEXT, .hidden = true};
static const struct metric left_behind = {"", NULL, MERGE_MAX, METRIC_TEXT, .hidden = true};

/* run->probe_state has a descriptor for each vCPU, or is NULL. */
int exec_open_counters(struct run *run, struct error *error)
{
    if (!run->vm)
        return 0;

    int *fds = run->probe_state = calloc(run->vm->vcpu_count, sizeof(*fds));

    if (!fds)
        return error_no_memory(error);
    for (uint32_t i = 0; i < run->vm->vcpu_count; i++)
        fds[i] = tracepoints_count_exits(run->vm->vcpus[i].thread_id,
                                         arch_register_exit_filter(run->job->host->kind.backend));
    return 0;
}

void exec_switch_counters(struct run *run, bool on)
{
    const int *fds = run->probe_state;

    for (uint32_t i = 0; fds && i < run->vm->vcpu_count; i++)
        if (fds[i] >= 0)
            ioctl(fds[i], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void exec_close_counters(struct run *run)
{
    int *fds = run->probe_state;

    for (uint32_t i = 0; fds && i < run->vm->vcpu_count; i++)
        close_if_open(fds[i]);
    free(fds);
}

static double count_register_exits(const struct run *run)
{
    const int *fds = run->probe_state;
    double all = fds ? 0 : NAN;
    uint64_t count;

    for (uint32_t i = 0; fds && i < run->vm->vcpu_count; i++)
        all += read(fds[i], &count, sizeof(count)) == sizeof(count) ? (double)count : NAN;
    return all;
}

/* Every run records the same metrics in the same order, known or not. */
static void record_causes(struct run *run)
{
    struct statistics *statistics = run->statistics;
    double seconds = (double)statistics->timed_ns / NS_PER_S, cpu_ns = 0;
    double registers = count_register_exits(run), named = fmax(registers, 0);

    for (const struct cause *cause = causes; cause < causes + COUNT_OF(causes); cause++) {
        double count = statistics_count(statistics, cause->source);

        metrics_record(&statistics->metrics, &cause->rate, count / seconds);
        named += cause->is_exit ? fmax(count, 0) : 0;
    }

    double rest = statistics_count(statistics, "exits") - named;

    metrics_record(&statistics->metrics, &register_exits, registers / seconds);
    metrics_record(&statistics->metrics, &unnamed_exits, rest < 0 ? 0 : rest / seconds);
    for (uint32_t i = 0; i < statistics->vcpu_count; i++)
        cpu_ns += (double)statistics->vcpus[i].cpu_ns;
    metrics_record(&statistics->metrics, &host_cores, cpu_ns / (double)statistics->timed_ns);
}

int exec_record(struct run *run, struct error *error)
{
    const struct workload *workload = run->guest_state;
    const char *left = workload->counted.left;
    struct metrics *metrics = &run->statistics->metrics;
    char *text;

    if (*run->job->command->shared.pattern)
        metrics_record(metrics, command_metric(run->job), workload->figure);
    record_causes(run);
    metrics_record_text(metrics, &left_behind,
                        phrase_of("%.*s", (int)sizeof(workload->counted.left), left).text);
    TRY(workload_ask(run, ORDER_OUTPUT, 0, error));

    int status = workload_check_command(run, &text, error);

    metrics_record(metrics, &exit_status, 0);
    metrics_record(metrics, &output_bytes, (double)workload->reply.count);
    metrics_record_text(metrics, &output, text);
    metrics_record_text(metrics, &least_output, text);
    metrics_record_text(metrics, &most_output, text);
    free(text);
    return status;
}

const char *exec_other_output(const struct result *result)
{
    const struct metrics *metrics = &result->statistics->metrics;
    const char *first = metrics_text(metrics, &output) ?: "";
    const char *other = metrics_text(metrics, &least_output) ?: "";

    other = strcmp(other, first) ? other : metrics_text(metrics, &most_output) ?: "";
    return strcmp(other, first) ? other : NULL;
}

void exec_conclude(struct result *result)
{
    struct phrase name = phrase_of("%s", metrics_text(&result->metrics, &left_behind) ?: "");

    make_printable(name.text);
    if (metrics_value(&result->metrics, &output_bytes) > LINUX_OUTPUT_BYTES)
        add_warning(&result->warnings, "output-cut",
                    "only the last %llu KiB of the output are kept", LINUX_OUTPUT_BYTES / KIB);
    if (*name.text)
        add_warning(&result->warnings, "processes-left",
                    "the command left processes running, such as '%s', which were killed 2 s after "
                    "its end and are not timed; have it wait for them",
                    name.text);
}
