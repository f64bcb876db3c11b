/* Whether pause-loop exits, or their paravirtual rivals, help a contended lock. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "bench/studies/common/throughput.h"
#include "bench/trace/timeline.h"
#include "vmm/text.h"

#define DEFAULT_OVERCOMMIT 2
#define MAX_DEFAULT_VCPUS 8
#define THOUSAND 1000.0
#define TRACED "traced"

/* Pause exits count as seen if turning them off removes half the exits, and this far past noise. */
#define DEVIATIONS 4

enum way_index {
    EXITS_ON,
    EXITS_OFF,
    NO_HINT,
    PV_YIELD,
    PV_KICK,
    WAYS
};

static const struct way {
    const char *name, *wait, *settings;
} ways[WAYS] = {
    [EXITS_ON] = {"exits on", "hint", ""},
    [EXITS_OFF] = {"exits off", "hint", "disable-exits=pause"},
    [NO_HINT] = {"no hint", "busy", ""},
    [PV_YIELD] = {"PV yield", "yield", ""},
    [PV_KICK] = {"PV kick", "kick", ""},
};

static const char *const locks[] = {"ticket", "test-and-set"};

/* One lock at one ratio: the rows that are compared with each other. */
#define GROUPS (2 * COUNT_OF(locks))
struct group {
    const char *lock; /* NULL if the user's settings leave it out */
    uint64_t ratio;
    char name[48], labels[WAYS][64];
    const json_t *results[WAYS];
};

static struct group describe_group(const struct inquiry *inquiry, size_t index)
{
    uint64_t high =
        inquiry->settings.overcommit ? inquiry->settings.overcommit : DEFAULT_OVERCOMMIT;
    bool overcommitted = index >= COUNT_OF(locks);
    struct group group = {locks[index % COUNT_OF(locks)], overcommitted ? high : 1};

    text_append(group.name, sizeof(group.name), "%zux %s", (size_t)group.ratio, group.lock);
    for (size_t i = 0; i < WAYS; i++)
        text_append(group.labels[i], sizeof(group.labels[i]), "%s %s", group.name, ways[i].name);
    if (!inquiry_allows(inquiry, "lock", group.lock) || (overcommitted && high == 1))
        group.lock = NULL;
    return group;
}

/* Tracing slows the exits and follows one VM, so it gets a job of its own, outside the tables. */
static int add_traced(struct inquiry *inquiry, struct error *error)
{
    const struct settings asked = inquiry->settings;
    const struct job *first = &inquiry->plan.measurements[0]->job;
    int cpu = first->host_cpus && first->host_cpus[0] >= 0 ? first->host_cpus[0]
                                                           : inquiry->plan.host->allowed.cpus[0];

    inquiry->settings.vms = inquiry->settings.overcommit = 0;

    /* KVM widens the window until the exits cease, and resets it only when vCPUs share a CPU. */
    int status = inquiry_add(
        inquiry, TRACED, "lock.spin", error,
        "clock=kernel smp=2 pin=%d lock=ticket wait=hint hold=5ms think=0 runs=1 samples=16", cpu);
    inquiry->settings = asked;
    return status;
}

static int plan(struct inquiry *inquiry, struct error *error)
{
    struct settings *settings = &inquiry->settings;
    uint64_t cpus = inquiry->plan.host->allowed.count;

    if (settings_parameter(settings, "wait") || settings->disabled_exits & DISABLE_PAUSE)
        return error_input(error, "the study itself varies --set wait and --disable-exits pause; "
                                  "for one way of waiting, use 'exitlab run lock.spin'");
    if (!inquiry_allows(inquiry, "lock", locks[0]) && !inquiry_allows(inquiry, "lock", locks[1]))
        return error_input(error, "the study needs a lock; use ticket or test-and-set");
    if (!settings->topology.sockets)
        settings->topology = topology_flat((uint32_t)max_u64(min_u64(cpus, MAX_DEFAULT_VCPUS), 2));
    if (topology_vcpus(&settings->topology) < 2)
        return error_input(error, "--smp: contention needs at least 2 vCPUs");
    for (size_t index = 0; index < GROUPS; index++) {
        struct group group = describe_group(inquiry, index);

        for (size_t i = 0; group.lock && i < WAYS; i++)
            TRY(inquiry_add(inquiry, group.labels[i], "lock.spin", error,
                            "overcommit=%zu lock=%s wait=%s %s", (size_t)group.ratio, group.lock,
                            ways[i].wait, ways[i].settings));
    }
    return add_traced(inquiry, error);
}

/* Exits that are not our doorbell and that no counter of KVM's explains. */
static double unexplained_exits(const json_t *result)
{
    static const char *const known[] = {"io_exits",   "irq_exits", "halt_exits",
                                        "hypercalls", "pf_taken",  "mmio_exits"};
    const json_t *counters = json_object_get(result, "counters");
    double exits = result_figure(counters, "exits");

    for (size_t i = 0; i < COUNT_OF(known); i++)
        exits -= json_number_at(counters, known[i]);
    return exits < 0 ? 0 : exits;
}

static bool counts_wfe(const json_t *result)
{
    return !isnan(result_figure(result, "counters/wfe_exit_stat"));
}

/* What the rows' exits can be held against. */
struct witness {
    double traced; /* pause exits of the traced VM; NAN without tracepoints */
    bool enabled;  /* by the module's parameters */
};

static bool took_pause_exits(const struct group *group, const struct witness *witness)
{
    double on = unexplained_exits(group->results[EXITS_ON]);
    double off = unexplained_exits(group->results[EXITS_OFF]);

    if (counts_wfe(group->results[EXITS_ON]))
        return result_figure(group->results[EXITS_ON], "counters/wfe_exit_stat") > 0;
    return (isnan(witness->traced) ? witness->enabled : witness->traced > 0) &&
           on - off > fmax(off, DEVIATIONS * sqrt(on + off));
}

/* arm64 cannot turn the trap off for one VM, but a loop with no WFE never takes it. */
static enum way_index without_exits(const struct group *group)
{
    return counts_wfe(group->results[EXITS_ON]) ? NO_HINT : EXITS_OFF;
}

static void add_speeds(struct write_up *write_up, const struct group *group, bool tested,
                       size_t comparisons)
{
    char title[128] = "";

    text_append(title, sizeof(title), "%s: thousands of acquisitions a second, over all VMs",
                group->name);
    add_table(write_up, title, TEXTS("waiting", THROUGHPUT_COLUMNS, "time against exits on"));
    for (enum way_index i = 0; i < WAYS; i++) {
        struct contrast contrast =
            contrast_throughput(write_up, group->results[EXITS_ON], group->results[i], comparisons);

        add_row(write_up, ways[i].name);
        add_throughput(write_up, group->results[i], THOUSAND);
        add_text(write_up, i == EXITS_ON                          ? NULL
                           : i == without_exits(group) && !tested ? "not tested"
                                                                  : contrast.brief);
    }
}

static void add_counts(struct write_up *write_up, const char *label, const json_t *result)
{
    add_row(write_up, label);
    add_figures(write_up, result,
                TEXTS("config/vms", "metrics/fairness", "metrics/vcpu_fairness", "operations",
                      "guest/holder_stalls", "counters/directed_yield_successful"));
    add_number(write_up, counts_wfe(result) ? result_figure(result, "counters/wfe_exit_stat")
                                            : unexplained_exits(result));
}

/* Lists the window and its limits. Returns whether they leave pause exits on. */
static bool add_window(struct write_up *write_up, const struct host *host)
{
    json_t *parameters, *value;
    const char *module, *name;
    bool enabled = false, listed = false;

    json_object_foreach(json_object_get(host->fingerprint, "module_parameters"), module,
                        parameters) {
        json_object_foreach(parameters, name, value) {
            if (fnmatch("ple_*", name, 0) && fnmatch("pause_filter_*", name, 0))
                continue;
            if (!listed)
                add_table(write_up, "The host's window, which starts there and adapts",
                          TEXTS("module", "parameter", "value"));
            listed = true;
            add_row(write_up, module);
            add_text(write_up, name);
            add_text(write_up, json_string_value(value));
            if (!strcmp(name, "ple_gap") || !strcmp(name, "pause_filter_count"))
                enabled = strcmp(json_text_at(parameters, name), "0") != 0;
        }
    }
    return enabled;
}

static void conclude_group(struct write_up *write_up, const struct group *group, bool tested,
                           size_t comparisons)
{
    const json_t *const *results = group->results;

    if (tested)
        add_conclusion(write_up, "%s, with pause exits against without: %s.", group->name,
                       contrast_throughput(write_up, results[without_exits(group)],
                                           results[EXITS_ON], comparisons)
                           .text);
    for (enum way_index i = PV_YIELD; i < WAYS; i++)
        if (results[i])
            add_conclusion(
                write_up, "%s, %s against spinning: %s.", group->name, ways[i].name,
                result_figure(results[i], "guest/pv_calls") > 0
                    ? contrast_throughput(write_up, results[EXITS_ON], results[i], comparisons).text
                    : "not tested, as no vCPU made the hypercall");
}

static void conclude_witness(struct write_up *write_up, const struct witness *witness, bool wfe)
{
    if (wfe)
        add_conclusion(write_up, "On arm64 the pause exit is the WFE trap, which KVM counts, and "
                                 "takes only while another task wants the host CPU.");
    else if (!isnan(witness->traced))
        add_conclusion(write_up,
                       "KVM's tracepoints saw %.0f pause exits in one VM on one CPU. The "
                       "rows' own are inferred from KVM's count of all exits.",
                       witness->traced);
    else if (witness->enabled)
        add_conclusion(write_up, "Without tracepoints, pause exits are only inferred from KVM's "
                                 "count of all exits. Intel's sees only --mode kernel.");
    else
        add_conclusion(write_up, "KVM's module has no pause-loop exiting here, or has it off.");
}

static void add_differences(struct write_up *write_up)
{
    add_difference(write_up, "The original ran dbench on tmpfs in Linux guests, 8 times 120 s "
                             "after 30 s of warm-up. Here each VM does nothing but take one lock, "
                             "so effects are far larger than in a real workload.");
    add_difference(write_up, "It reloaded the module to change the window. This study changes "
                             "nothing: it turns the exits off for single VMs. Save a result file "
                             "under each window, and join them with 'exitlab compare'.");
    add_difference(write_up,
                   "Published, for another machine (Raghavendra K T, linux-kernel, 15 October "
                   "2012), with a window of 4k, of 16k and with none: 5461, 5455 and 5418 at 1x; "
                   "3133, 3088 and 3097 at 2x; standard deviations from 33 to 93.");
}

static void write_up_ple(const struct inquiry *inquiry, struct write_up *write_up)
{
    struct witness witness = {timeline_exit_count(result_labelled(write_up, TRACED), "pause*"),
                              add_window(write_up, inquiry->plan.host)};
    struct group groups[GROUPS];
    size_t count = 0, comparisons = 0;
    char untested[256] = "";

    for (size_t index = 0; index < GROUPS; index++) {
        struct group group = describe_group(inquiry, index);

        for (size_t i = 0; i < WAYS; i++)
            comparisons += (group.results[i] = result_labelled(write_up, group.labels[i])) && i;
        if (group.lock)
            groups[count++] = group;
    }
    for (const struct group *group = groups; group < groups + count; group++) {
        bool tested = took_pause_exits(group, &witness);

        add_speeds(write_up, group, tested, max_u64(comparisons, 1));
        conclude_group(write_up, group, tested, max_u64(comparisons, 1));
        if (!tested)
            text_append(untested, sizeof(untested), "%s%s", *untested ? ", " : "", group->name);
    }
    add_table(write_up,
              "Fairness between VMs and between vCPUs (1 is even), and counts over all runs",
              TEXTS("row", "VMs", "VM fair", "vCPU fair", "acquired", "holder stalls", "yields",
                    "other exits"));
    for (const struct group *group = groups; group < groups + count; group++)
        for (size_t i = 0; i < WAYS; i++)
            if (group->results[i])
                add_counts(write_up, group->labels[i], group->results[i]);
    if (*untested)
        add_conclusion(write_up,
                       "The study could not test PLE, as no pause exit could be shown, in: %s.",
                       untested);
    conclude_witness(write_up, &witness, counts_wfe(result_labelled(write_up, TRACED)));
    add_differences(write_up);
}

const struct study ple_study = {
    .name = "ple",
    .title = "Do pause-loop exits help a contended spinlock?",
    .defaults = "runs=10 time=500ms warm-up=100ms",
    .quick = "runs=8 time=50ms warm-up=5ms",
    .probes = {"lock.spin"},
    .plan = plan,
    .write_up = write_up_ple,
};
