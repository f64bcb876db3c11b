/* What a watch's counts prove, each with the command that would settle the rest. */
#include "bench/watch/watch.h"

#define NOTABLE_SHARE 0.2  /* of the process's CPU time */
#define NOTABLE_CORES 0.01 /* below this, nothing is worth a change */
#define MANY_A_SECOND 1000

static bool is_notable(const json_t *summary, double cores)
{
    return cores >= fmax(NOTABLE_CORES, NOTABLE_SHARE * figure_at(summary, "cores/total"));
}

static void advise_on_halts(const json_t *summary, json_t *advice)
{
    double polling = figure_at(summary, "cores/polling"),
           never = figure_at(summary, "halts/never_waited");
    double waited = figure_at(summary, "halts/polled") + figure_at(summary, "halts/slept");

    if (is_notable(summary, polling))
        json_push(
            advice,
            json_sprintf(
                "Halt polling takes %.2f cores. For what a lower halt_poll_ns would save and "
                "cost, add -o watch.json, then: exitlab study halt-poll --set idle=@watch.json",
                polling));
    if (never > waited && never / figure_at(summary, "seconds") > MANY_A_SECOND)
        json_push(advice,
                  json_string(
                      "Most halts return at once, as an event is already pending, so halt_poll_ns "
                      "cannot help them. A halt that waits takes: exitlab run hlt.wake"));
}

static void advise_on_exits(const json_t *summary, json_t *advice)
{
    each_item(json_at(summary, "exits"), i, row) {
        const char *detail = json_text_at(row, "detail"), *probe = json_text_at(row, "probe");
        double cores = figure_at(row, "cores");

        if (!is_notable(summary, cores) || text_is(row, "probe", "hlt.wake"))
            continue;
        json_push(advice,
                  json_sprintf("%s%s%s takes %.2f cores, at %.0f exits a second.%s%s%s",
                               json_text_at(row, "reason"), *detail ? " " : "", detail, cores,
                               figure_at(row, "per_second"),
                               *probe ? " For the least that one costs here: exitlab run " : "",
                               probe, *probe ? " --breakdown" : ""));
    }
}

static void advise_on_threads(const json_t *summary, json_t *advice)
{
    double others = figure_at(summary, "cores/other_threads"),
           waiting = figure_at(summary, "cores/run_queue");
    double guest = figure_at(summary, "cores/guest");
    bool stacked = false;

    each_item(json_at(summary, "placement"), i, vcpu)
        stacked |= json_is_true(json_at(vcpu, "shares_cpu"));
    if (is_notable(summary, others))
        json_push(
            advice,
            json_sprintf(
                "Threads that are no vCPU take %.2f cores, so look at the monitor's devices and "
                "timers, with 'top -H -p %.0f'. An I/O thread's round trip takes: exitlab run "
                "io.roundtrip",
                others, figure_at(summary, "pid")));
    if (is_notable(summary, waiting))
        json_push(advice, json_sprintf("vCPUs wait %.2f cores' worth for a host CPU%s. For what "
                                       "that does to a guest's locks: "
                                       "exitlab sweep lock.spin --smp 2 --vary=overcommit={1,2}",
                                       waiting, stacked ? ", and some share one" : ""));
    if (!json_array_size(advice) && is_notable(summary, guest))
        json_push(
            advice,
            json_sprintf(
                "The guest's own code takes %.2f cores, so look inside it. For what virtualisation "
                "adds to a program: exitlab overhead -- COMMAND",
                guest));
}

void watch_advise(json_t *summary)
{
    json_t *advice = json_array();

    advise_on_halts(summary, advice);
    advise_on_exits(summary, advice);
    advise_on_threads(summary, advice);
    json_put(summary, "advice", advice);
}
