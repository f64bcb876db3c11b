/* Halting and waking. */
#include <stdlib.h>

#include "bench/probes/rows.h"
#include "bench/util/durations.h"
#include "vmm/clock.h"
#include "vmm/memory.h"

#define IDLE_SERIES 1 /* from going idle to running again */

static const struct parameter idle = {
    "idle",
    "how long a vCPU is idle before its wake-up: a time, a range (20us-500us) or @FILE",
    PARAMETER_TIME,
    "50us",
    0,
    NS_PER_S,
    .varies = true,
    .variant_of = &parameter_idle};

static int configure(struct job *job, struct error *error)
{
    (void)error;
    if (durations_vary(job_text(job, &idle)))
        job->vm.arena_bytes = align_up(MAX_DURATIONS * sizeof(uint64_t), ABI_PAGE_BYTES);
    return 0;
}

/* Each run starts further on, so that short runs together cover a long file. */
static void write_table(const struct run *run, const struct durations *times)
{
    const struct vm *vm = run->vm;
    uint64_t *table = (uint64_t *)vm->arena.host;
    uint64_t *count =
        memory_at(vm, image_symbol(&vm->image, "param_", "idle_count", ""), sizeof(*count));
    size_t first = run->number * times->count / run->job->settings.runs;

    for (size_t i = 0; i < times->count; i++)
        table[i] = ns_to_ticks(times->ns[(first + i) % times->count], vm->counter_hz);
    *count = times->count;
}

static int prepare(struct run *run, struct error *error)
{
    struct durations times;

    if (!run->job->vm.arena_bytes)
        return 0;

    int status = durations_load(idle.name, job_text(run->job, &idle), idle.max, &times, error);
    if (status == 0)
        write_table(run, &times);
    free(times.ns);
    return status;
}

static const struct metric host_cpu = {"host_cpu_percent", "percent", MERGE_MEAN};

/*
 * The share of its idle periods for which a vCPU's thread had a CPU. Our doorbells lie outside
 * those periods, and the thread never sleeps in one. Time that it spent preempted is no saving, so
 * it cannot have been off the CPU for longer than KVM let it sleep.
 */
static int note_host_cpu(struct run *run, struct error *error)
{
    struct statistics *statistics = run->statistics;
    const struct histogram *periods = &statistics->series[IDLE_SERIES];
    double idle_ns =
        histogram_mean(periods) * (double)periods->count * statistics_ns_per_tick(statistics);
    double off_ns = 0;

    (void)error;
    for (uint32_t i = 0; i < run->job->busy; i++)
        if (run->job->roles[i].records)
            off_ns += fmax((double)statistics->timed_ns - (double)statistics->vcpus[i].cpu_ns, 0);
    off_ns = fmin(off_ns, statistics_count(statistics, "kvm.halt_wait_ns"));
    metrics_record(&statistics->metrics, &host_cpu, 100 * fmax(1 - off_ns / idle_ns, 0));
    return 0;
}

#define IDLES .configure = configure, .prepare = prepare, .after_run = note_host_cpu

const struct probe hlt_probes[] = {
    {"hlt.timer", "how late a halted vCPU's timer interrupt is", .path = PATH_HALT | PATH_TIMER,
     .series = {"lateness", "idle_period"}, IDLES,
     .parameters = {&parameter_senders, &idle, &parameter_split}, .needs = {&arch_need_timer},
     .in_default_set = true, .kind = OPERATION_TIMER,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), HALTS(),
                        {"guest.clock_reversals", 0, 0, CLAIM_WARNS,
                         "some timers fired early, and count as on time"})},
    {"hlt.wake", "from another vCPU's IPI to the halted vCPU's handler",
     .path = PATH_HALT | PATH_IPI | PATH_UNICAST, .series = {"one_way", "idle_period"}, IDLES,
     .parameters = {&parameter_target, &idle, &parameter_split}, .in_default_set = true,
     .kind = OPERATION_AT_TARGET, .two_clocks = 1U << 0,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), HALTS())},
    {"hlt.poll", "from another vCPU's store to a vCPU that polls in place of halting",
     .path = PATH_SHARED_MEMORY, .series = {"one_way", "idle_period"}, IDLES,
     .parameters = {&parameter_target, &idle}, .kind = OPERATION_AT_TARGET, .two_clocks = 1U << 0,
     .evidence = CLAIMS(EXACTLY("guest.handovers", 1, "wake-ups were lost or duplicated"),
                        EXACTLY("guest.interrupts", 0, "the vCPU was interrupted"),
                        {"kvm." ARCH_HALT_EXITS, 0, 0, CLAIM_WARNS, "the vCPU halted"})},
    {0},
};
