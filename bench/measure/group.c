#include "bench/measure/group.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bench/measure/command.h"
#include "vmm/threads.h"

#define MIN_TIMED_SAMPLES 8

const struct metric metric_fairness = {"fairness", "share", MERGE_MEAN};
const struct metric metric_overlap = {"overlap", "share", MERGE_MEAN};
const struct metric metric_start_skew = {"start_skew_ns", "ns", MERGE_MEAN};

static struct phase timed_phase(const struct measurement *measurement)
{
    const struct job *job = &measurement->job;
    /* A VM that got its host CPU late must not sample on far past the window. */
    uint64_t fewest = job->vms > 1 ? 1 : MIN_TIMED_SAMPLES;

    if (measurement->samples)
        return (struct phase){.samples = measurement->samples, .timed = true};
    return (struct phase){MAX_SAMPLES, job->settings.time_ns, fewest, true};
}

/* Samples one VM, which is booted first if *run is NULL. The caller closes it. */
static int sample_vm(const struct measurement *measurement, struct barrier *barrier, uint32_t index,
                     struct run **run, struct guest_fault *fault, struct error *error)
{
    if (!*run)
        TRY(run_open(&(struct run){&measurement->job, measurement->observers, barrier, index,
                                   measurement->repeat, .number = measurement->run_count},
                     run, fault, error));
    (*run)->number = measurement->run_count;
    (*run)->timed = timed_phase(measurement);
    return run_sample(*run, error);
}

static struct vm_work work_of(const struct run *run)
{
    return (struct vm_work){run->statistics->operations,
                            run->entered_ns ? run->entered_ns - run->started_ns : 0,
                            run->statistics->timed_ns,
                            metrics_value(&run->statistics->metrics, command_metric(run->job))};
}

/* Rates count from the opening of the window, so that waiting for a host CPU lowers them. */
static void summarise_window(struct run_summary *summary, uint32_t vms)
{
    uint64_t first_end = UINT64_MAX, operations = 0;
    struct shares rates = {0};

    for (const struct vm_work *vm = summary->vms; vm < summary->vms + vms; vm++) {
        summary->start_skew_ns = max_u64(summary->start_skew_ns, vm->entered_ns);
        summary->window_ns = max_u64(summary->window_ns, vm->ended_ns);
        first_end = min_u64(first_end, vm->ended_ns);
        operations += vm->operations;
        shares_add(&rates, (double)vm->operations / (double)vm->ended_ns);
    }
    summary->overlap = (double)(first_end - min_u64(summary->start_skew_ns, first_end)) /
                       (double)summary->window_ns;
    summary->ops_per_second = (double)operations * NS_PER_S / (double)summary->window_ns;
    summary->fairness = shares_fairness(rates);
}

static struct run_summary summarise(const struct statistics *run)
{
    uint64_t cpu_ns = 0;

    for (uint32_t i = 0; i < run->vcpu_count; i++)
        cpu_ns += run->vcpus[i].cpu_ns;
    return (struct run_summary){
        .p50 = statistics_percentile(run, 0, 50),
        .p99 = statistics_percentile(run, 0, 99),
        .mean = histogram_mean(&run->series[0]) * statistics_ns_per_tick(run),
        .cpu_ns = (double)cpu_ns / (double)run->operations,
        .exits = statistics_rate(run, "exits"),
    };
}

/* `run` holds the statistics of all the VMs. */
static int add_run(struct measurement *measurement, struct statistics *run,
                   const struct vm_work *work, struct error *error)
{
    const struct job *job = &measurement->job;
    struct run_summary *runs =
        reallocarray(measurement->runs, measurement->run_count + 1, sizeof(*runs));
    struct run_summary summary = summarise(run);

    if (!runs)
        return error_no_memory(error);
    measurement->runs = runs;
    for (size_t i = 0, kept = 0; i < run->metrics.count && kept < MAX_RUN_METRICS; i++)
        if (run->metrics.list[i].metric->per_run)
            summary.own[kept++] = run->metrics.list[i].value;
    if (job->shared_cpus) {
        if (!(summary.vms = reallocarray(NULL, job->vms, sizeof(*work))))
            return error_no_memory(error);
        memcpy(summary.vms, work, job->vms * sizeof(*work));
        summarise_window(&summary, job->vms);
        run->timed_ns = summary.window_ns;
        metrics_record(&run->metrics, &metric_fairness, summary.fairness);
        metrics_record(&run->metrics, &metric_overlap, summary.overlap);
        metrics_record(&run->metrics, &metric_start_skew, (double)summary.start_skew_ns);
    }
    runs[measurement->run_count++] = summary;
    measurement->repeat = run->repeat;
    if (job->guest->has_vm)
        job->host->counter_hz = run->counter_hz;
    return statistics_merge(measurement->statistics, run, error);
}

/* A group of one needs no thread, barrier or shared memory. */
static int run_alone(struct measurement *measurement, struct error *error)
{
    int status = sample_vm(measurement, NULL, 0, &measurement->warm, &measurement->fault, error);

    if (status == 0) {
        struct vm_work work = work_of(measurement->warm);

        status = add_run(measurement, measurement->warm->statistics, &work, error);
    }
    if (status < 0 || !measurement->keep_warm)
        measurement_close_vm(measurement);
    return status;
}

static void *block_of(const struct group *group, uint32_t index)
{
    return group->blocks + index * statistics_block_bytes(group->measurement->job.busy);
}

void group_drive_vm(struct group *group, uint32_t index)
{
    struct guest_fault fault = {0};
    struct run *run = NULL;
    struct error error;
    bool first_to_fail = false;

    if (sample_vm(group->measurement, &group->barrier, index, &run, &fault, &error) == 0) {
        statistics_copy_to_block(block_of(group, index), run->statistics);
        group->work[index] = work_of(run);
    } else {
        if (error.kind != ERROR_CANCELLED)
            error_prefix(&error, "VM %u", index);
        first_to_fail = barrier_fail(&group->barrier, &error);
    }
    run_close(run, &fault);
    if (first_to_fail)
        group->fault = fault;
}

struct controller {
    struct group *group;
    uint32_t index;
    pthread_t thread;
};

static void *control(void *argument)
{
    struct controller *controller = argument;

    group_drive_vm(controller->group, controller->index);
    return NULL;
}

static void start_threads(struct group *group)
{
    const struct job *job = &group->measurement->job;
    struct controller *controllers = calloc(job->vms, sizeof(*controllers));
    struct error error;
    uint32_t started = 0;

    for (; controllers && started < job->vms; started++) {
        struct controller *next = &controllers[started];

        *next = (struct controller){group, started};
        if ((errno = thread_start(&next->thread, -1, job->host->kick_signal, control, next)))
            break;
    }
    if (started < job->vms) {
        error_format_errno(&error, "cannot start the thread of VM %u (check ulimit -u and -v)",
                           started);
        barrier_fail(&group->barrier, &error);
    }
    while (started)
        pthread_join(controllers[--started].thread, NULL);
    free(controllers);
}

/* Every VM must time the same number of operations in a sample, so one decides beforehand. */
static int choose_repeat(struct measurement *measurement, struct error *error)
{
    struct job pilot = measurement->job;
    struct run *run = NULL;

    pilot.settings.warm_up_ns = 0;
    TRY(run_open(&(struct run){&pilot, .timed = timed_phase(measurement)}, &run,
                 &measurement->fault, error));

    int status = run_warm_up(run, error);
    measurement->repeat = status < 0 ? 0 : run->repeat;
    run_close(run, &measurement->fault);
    return status;
}

void measurements_share_repeat(struct measurement *const *measurements, size_t count)
{
    struct error left_to_its_runs;
    uint64_t most = 0;

    for (size_t i = 0; i < count; i++) {
        struct measurement *each = measurements[i];

        if (each->status == RESULT_OK && !each->job.repeat && !each->job.probe->guest &&
            choose_repeat(each, &left_to_its_runs) == 0)
            most = max_u64(most, each->repeat);
    }
    for (size_t i = 0; i < count; i++)
        if (measurements[i]->repeat && !measurements[i]->job.repeat)
            measurements[i]->repeat = most;
}

static int merge_vms(const struct group *group, struct statistics *run, struct error *error)
{
    uint64_t paused_ns = 0;

    for (uint32_t i = 0; i < group->measurement->job.vms; i++) {
        const struct statistics *vm = block_of(group, i);

        if (!group->work[i].ended_ns)
            return error_failed(error, ECHILD, "VM %u ended without a report", i);
        TRY(statistics_merge(run, vm, error));
        paused_ns = max_u64(paused_ns, vm->paused_ns);
    }
    run->paused_ns = paused_ns; /* a pause holds up all the VMs at once */
    return add_run(group->measurement, run, group->work, error);
}

static int run_together(struct group *group, struct error *error)
{
    struct measurement *measurement = group->measurement;
    const struct job *job = &measurement->job;

    TRY(barrier_open(&group->barrier, job->vms, job->host->cancel_fd, error));
    (measurement->start_vms ? measurement->start_vms : start_threads)(group);
    if (group->barrier.failed) {
        measurement->fault = group->fault;
        *error = group->barrier.error;
        return error_negative(error->code);
    }

    struct statistics *run = statistics_new(job->busy);
    int status = run ? merge_vms(group, run, error) : error_no_memory(error);
    statistics_free(run);
    return status;
}

int group_run(struct measurement *measurement, struct error *error)
{
    const struct job *job = &measurement->job;
    size_t head =
        align_up(sizeof(struct group) + job->vms * sizeof(struct vm_work), ABI_CACHE_LINE);
    size_t bytes = head + job->vms * statistics_block_bytes(job->busy);

    if (job->vms == 1 && !measurement->start_vms)
        return run_alone(measurement, error);
    if (measurement->observers && job->vms > 1)
        return error_unsupported(error, "only one VM can be traced at a time; leave out --vms "
                                        "and --overcommit");
    host_end_fingerprint(job->host);
    if (!measurement->repeat)
        TRY(choose_repeat(measurement, error));

    struct group *group = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (group == MAP_FAILED)
        return error_errno(error, "cannot map the reports of %u VMs", job->vms);
    group->measurement = measurement;
    group->work = (struct vm_work *)(group + 1);
    group->blocks = (unsigned char *)group + head;

    int status = run_together(group, error);
    barrier_close(&group->barrier);
    munmap(group, bytes);
    return status;
}
