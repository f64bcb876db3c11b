/* Context switches under a model of the guest's scheduler. */
#include "bench/measure/probes.h"
#include "bench/measure/result.h"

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
    struct position ping = topology_position(&job->vm.topology, job->members[0].vcpu);
    struct position pong = topology_position(&job->vm.topology, job->members[1].vcpu);
    uint64_t rule = job_value(job, "placement", PLACE_BY_MODEL);

    if (rule != PLACE_BY_MODEL)
        return rule == PLACE_APART;
    return ping.socket == pong.socket && ping.die == pong.die;
}

static bool together(const struct job *job)
{
    return !apart(job);
}

static bool halts(const struct job *job)
{
    return apart(job) && job_value(job, "idle", IDLE_HALT) == IDLE_HALT;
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
    return !job_value(job, "nohz", 0) || arch_need_timer.met(job);
}

static const struct need need_timer = {"a deadline timer, or --set nohz=off", has_timer};

/* The parts are means, so that they add up. They join two vCPUs' counters, which must agree. */
static bool add_time_account(const struct job *job, json_t *metrics, double switch_ns)
{
    static const char *const parts[][2] = {{"guest.ipi_ticks", "ipi_ns_per_switch"},
                                           {"guest.halt_ticks", "halt_ns_per_switch"},
                                           {"guest.timer_ticks", "timer_ns_per_switch"}};
    double work_ns = (double)job_value(job, "work", 0);
    double rest = switch_ns - work_ns;

    if (job->findings.clocks_differ || job->findings.tallies[COUNTER_CLOCK_REVERSALS])
        return true;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        double ns = job_rate(job, parts[i][0]) * job_ns_per_tick(job) / SWITCHES;

        rest -= ns;
        if (!json_put(metrics, parts[i][1], json_figure(ns)))
            return false;
    }
    return json_put(metrics, "work_ns_per_switch", json_figure(work_ns)) &&
           json_put(metrics, "unexplained_ns_per_switch", json_figure(rest));
}

static bool add_switch_metrics(const struct job *job, json_t *result)
{
    static const char *const counts[][2] = {{"guest.handovers", "remote_wakes_per_switch"},
                                            {"guest.ipis_sent", "ipis_per_switch"},
                                            {"guest.halts", "halts_per_switch"},
                                            {"guest.timer_writes", "timer_writes_per_switch"},
                                            {"kvm." ARCH_HALT_EXITS, "halt_exits_per_switch"},
                                            {"kvm.halt_successful_poll", "polled_per_switch"},
                                            {"exits", "exits_per_switch"}};
    json_t *metrics = json_object_get(result, "metrics");
    double switch_ns = json_number_at(result, "mean") / SWITCHES;

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        double rate = job_rate(job, counts[i][0]) / SWITCHES;

        if (!isnan(rate) && !json_put(metrics, counts[i][1], json_figure(rate)))
            return false;
    }
    return json_put(metrics, "switches_per_second", json_figure(NS_PER_S / switch_ns)) &&
           json_put(metrics, "ns_per_switch", json_figure(switch_ns)) &&
           add_time_account(job, metrics, switch_ns);
}

#define MISPLACED "the guest did not place the tasks as its topology calls for"

const struct probe sched_probes[] = {
    {"sched.pingpong", "a token's round trip between two tasks, under a model of Linux's scheduler",
     .series = {"round_trip", "wake_up"}, .two_clocks = 1U << 1,
     .parameters = {&parameter_target, &placement, &idle, &nohz, &work}, .needs = {&need_timer},
     .conclude = add_switch_metrics,
     .evidence = {EXACTLY("guest.handovers", SWITCHES, MISPLACED, .applies = apart),
                  EXACTLY("guest.handovers", 0, MISPLACED, .applies = together),
                  EXACTLY("guest.ipis_sent", 0, "IPIs were sent", .applies = never_halts),
                  {"guest.interrupts", NEARLY *SWITCHES, INFINITY, REQUIRED,
                   "the halts were not ended by IPIs", .applies = halts},
                  {"kvm." ARCH_HALT_EXITS, NEARLY *SWITCHES, INFINITY, EXPECTED,
                   "some wake-ups came before the halt; try --set work=100us" ARCH_OR_HALTS_STAY,
                   .applies = halts_with_exits},
                  {"kvm." ARCH_HALT_EXITS, 0, 0, EXPECTED,
                   "this host takes halt exits although it agreed to disable them",
                   .applies = halts_without_exits}}},
    {0},
};
