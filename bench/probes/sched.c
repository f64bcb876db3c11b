/* Context switches under a model of the guest's scheduler. */
#include "bench/probes/rows.h"

#define SWITCHES 2 /* in one round trip */

static const struct parameter placement = {
    "placement", "where a woken task runs: as the model decides, or forced together or apart",
    CHOICES_OF(ABI_PLACEMENTS), .fallback = "model"};
static const struct parameter idle = {"idle", "what a vCPU does without a task",
                                      CHOICES_OF(ABI_IDLES), .fallback = "halt"};
static const struct parameter nohz = {"nohz", "stop the tick on going idle, and restart it after",
                                      CHOICES("off", "on"), .fallback = "on"};
static const struct parameter work = {
    "work",
    "a task's busy time in each turn, in place of a pipe's system calls",
    PARAMETER_TIME,
    "1us",
    0,
    NS_PER_S};

/* What the guest should conclude. It is never told: the evidence checks what it found out. */
static bool apart(const struct job *job)
{
    struct position ping = topology_position(&job->vm.topology, job->roles[0].vcpu);
    struct position pong = topology_position(&job->vm.topology, job->roles[1].vcpu);
    uint64_t rule = job_value(job, &placement);

    if (rule != PLACE_BY_MODEL)
        return rule == PLACE_APART;
    /* With no L3, the last level is a core's L2. */
    return ping.socket == pong.socket && ping.die == pong.die &&
           (!job->vm.topology.hides_l3 || (ping.cluster == pong.cluster && ping.core == pong.core));
}

static bool together(const struct job *job)
{
    return !apart(job);
}

static bool halts(const struct job *job)
{
    return apart(job) && job_value(job, &idle) == IDLE_HALT;
}

static bool never_halts(const struct job *job)
{
    return !halts(job);
}

static bool halts_with_exits(const struct job *job)
{
    return halts(job) && job_halts_with_exits(job);
}

static bool halts_without_exits(const struct job *job)
{
    return halts(job) && job_halts_without_exits(job);
}

static bool has_timer(const struct job *job)
{
    return !job_value(job, &nohz) || arch_need_timer.met(job);
}

static const struct need need_timer = {"a deadline timer, or --set nohz=off", has_timer};

static double switch_ns(const struct result *result)
{
    return histogram_mean(&result->statistics->series[0]) *
           statistics_ns_per_tick(result->statistics) / SWITCHES;
}

static double switches_per_second(const struct result *result)
{
    return NS_PER_S / switch_ns(result);
}

/* The parts are means, so that they add up. They join two vCPUs' counters, which must agree. */
static double part_ns(const struct result *result, enum abi_counter ticks)
{
    const struct statistics *statistics = result->statistics;

    if (statistics->clocks_differ || statistics->guest[COUNTER_CLOCK_REVERSALS])
        return NAN;
    return (double)statistics->guest[ticks] / (double)statistics->operations *
           statistics_ns_per_tick(statistics) / SWITCHES;
}

static double ipi_ns(const struct result *result)
{
    return part_ns(result, COUNTER_IPI_TICKS);
}

static double halt_ns(const struct result *result)
{
    return part_ns(result, COUNTER_HALT_TICKS);
}

static double timer_ns(const struct result *result)
{
    return part_ns(result, COUNTER_TIMER_TICKS);
}

static double work_ns(const struct result *result)
{
    return isnan(ipi_ns(result)) ? NAN : (double)job_value(result->job, &work);
}

static double unexplained_ns(const struct result *result)
{
    return switch_ns(result) - work_ns(result) - ipi_ns(result) - halt_ns(result) -
           timer_ns(result);
}

#define PER_SWITCH(name, counter)                                                 \
    {                                                                             \
        name "_per_switch", "count", .source = (counter), .scale = 1.0 / SWITCHES \
    }

static const struct metric metrics[] = {
    PER_SWITCH("remote_wakes", "guest.handovers"),
    PER_SWITCH("ipis", "guest.ipis_sent"),
    PER_SWITCH("halts", "guest.halts"),
    PER_SWITCH("timer_writes", "guest.timer_writes"),
    PER_SWITCH("halt_exits", "kvm." ARCH_HALT_EXITS),
    PER_SWITCH("polled", "kvm.halt_successful_poll"),
    PER_SWITCH("exits", "exits"),
    {"switches_per_second", "1/s", .derive = switches_per_second},
    {"ns_per_switch", "ns", .derive = switch_ns},
    {"ipi_ns_per_switch", "ns", .derive = ipi_ns},
    {"halt_ns_per_switch", "ns", .derive = halt_ns},
    {"timer_ns_per_switch", "ns", .derive = timer_ns},
    {"work_ns_per_switch", "ns", .derive = work_ns},
    {"unexplained_ns_per_switch", "ns", .derive = unexplained_ns},
    {0},
};

#define MISPLACED "the guest did not place the tasks as its topology calls for"

const struct probe sched_probes[] = {
    {"sched.pingpong", "a token's round trip between two tasks, under a model of Linux's scheduler",
     .reads_caches = true, .path = PATH_MAY_HALT | PATH_IPI, .series = {"round_trip", "wake_up"},
     .two_clocks = 1U << 1, .parameters = {&parameter_target, &placement, &idle, &nohz, &work},
     .needs = {&need_timer}, .metrics = metrics,
     .evidence = CLAIMS(
         EXACTLY("guest.handovers", SWITCHES, MISPLACED, WITH(apart, "the tasks apart")),
         EXACTLY("guest.handovers", 0, MISPLACED, WITH(together, "the tasks together")),
         EXACTLY("guest.ipis_sent", 0, "IPIs were sent",
                 WITH(never_halts, "the tasks together, or an idle that polls")),
         AT_LEAST("guest.interrupts", SWITCHES, CLAIM_FAILS, "the halts were not ended by IPIs",
                  WITH(halts, "the tasks apart and idle=halt")),
         AT_LEAST("kvm." ARCH_HALT_EXITS, SWITCHES, CLAIM_WARNS,
                  TOO_SOON "; try --set work=100us" ARCH_OR_HALTS_STAY,
                  WITH(halts_with_exits, "the tasks apart and idle=halt")),
         NO_HALT_EXITS(halts_without_exits, "idle=halt and --disable-exits hlt"))},
    {0},
};
