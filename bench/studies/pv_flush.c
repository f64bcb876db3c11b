/* What it costs to tell a guest which vCPUs run, and what a TLB shootdown gains from knowing. */
#include <inttypes.h>

#include "bench/result/fields.h"
#include "bench/studies/common/study.h"

#define PUBLISHED_VCPUS 4
#define SIZES 2          /* one vCPU, and several */
#define LONGER_WINDOW 20 /* a shootdown can take a time slice, so those rows get more --time */

static const struct parameter vcpus = {"vcpus",
                                       "the cost table's larger VM; --smp is the shootdowns'",
                                       PARAMETER_COUNT,
                                       "4",
                                       2,
                                       TOPOLOGY_MAX_VCPUS};

enum state {
    OFF,
    UNREGISTERED,
    REGISTERED,
    STEAL_TIME,
    STATES
};
static const char *const states[STATES] = {"off", "unregistered", "registered", "steal-time"};

/* The tests of Nikunj Dadhania's mail of 6 July 2012, and its cycles for the first three states. */
static const struct test {
    const char *name;
    const char *probes[2]; /* the first that this architecture has */
    const char *published[SIZES];
    bool reaches_monitor, needs_company;
    const char *alone; /* another probe for a single vCPU */
} tests[] = {
    {"cpuid", {"exit.sysreg", "exit.cpuid"}, {"2135/2188/2449", "2136/2165/2424"}},
    {"vmcall", {"exit.hypercall"}, {"2026/2048/2306", "2028/2025/2276"}},
    {"mov_from_cr8", {"exit.cr8-read"}, {"12/12/12", "12/12/12"}},
    {"mov_to_cr8", {"exit.cr8-write"}, {"19/19/19", "19/19/19"}},
    {"inl_from_pmtimer",
     {"exit.pm-timer", "exit.mmio-read"},
     {"18093/16580/18578", "25574/25191/23044"},
     .reaches_monitor = true},
    {"ipi", {"ipi.halted"}, {NULL, "31997/33683/34564"}, .needs_company = true},
    {"ple-round-robin",
     {"lock.round-robin"},
     {"16/16/15", "6282/6150/6433"},
     .needs_company = true,
     .alone = "control.token"},
};
#define COST_ROWS (COUNT_OF(tests) * SIZES)

enum scene {
    RUNNING,
    DESCHEDULED,
    OVERCOMMITTED,
    SCENES
};
static const char *const scenes[SCENES] = {"running", "descheduled", "overcommitted"};
static const char *const strategies[] = {"ipi", "mail", "upstream"}; /* as enum abi_strategy */

#define COMPARISONS (COST_ROWS * 2 + 2) /* two states of each row, and the two gains */

struct cost_row {
    const struct test *test;
    uint64_t vcpus;
    const char *probe, *missing; /* one or the other */
    const char *published;
    struct phrase heading;
};

static struct phrase label_of(const char *first, const char *second)
{
    return phrase_of("%s %s", first, second);
}

static struct cost_row cost_row(const struct inquiry *inquiry, size_t index)
{
    const struct test *test = &tests[index % COUNT_OF(tests)];
    size_t size = index / COUNT_OF(tests);
    struct cost_row row = {test, size ? inquiry_value(inquiry, &vcpus) : 1,
                           test->probes[!catalogue_find(test->probes[0])], "skipped: x86 only"};

    if (!size && test->needs_company) {
        row.probe = test->alone;
        row.missing = "skipped: needs 2 vCPUs";
    }
    if (!size || row.vcpus == PUBLISHED_VCPUS)
        row.published = test->published[size];
    row.heading = phrase_of("%s x%" PRIu64, test->name, row.vcpus);
    return row;
}

static int plan_costs(struct inquiry *inquiry, struct error *error)
{
    for (size_t i = 0; i < COST_ROWS; i++) {
        struct cost_row row = cost_row(inquiry, i);
        /* A lap among vCPUs that share host CPUs takes several time slices. */
        bool crawls = row.test->alone && row.vcpus > inquiry->plan.host->allowed.count;

        for (enum state state = OFF; row.probe && state < STATES; state++)
            TRY(inquiry_add(inquiry, label_of(row.heading.text, states[state]).text, row.probe,
                            error, "smp=%" PRIu64 " senders=all targets=all vcpu-state=%s %s",
                            row.vcpus, states[state], crawls && inquiry->quick ? "samples=1" : ""));
    }
    return 0;
}

static int plan_scene(struct inquiry *inquiry, enum scene scene, const char *settings,
                      struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(strategies); i++)
        TRY(inquiry_add(inquiry, label_of(scenes[scene], strategies[i]).text, "flush.shootdown",
                        error, "strategy=%s %s", strategies[i], settings));
    return 0;
}

/* --vms and --overcommit are for the last scene alone. */
static int plan(struct inquiry *inquiry, struct error *error)
{
    struct settings *settings = &inquiry->settings;
    uint64_t vms = settings->vms, overcommit = settings->overcommit;
    uint32_t shooting = topology_vcpus(&settings->topology);

    if (shooting < 2)
        return error_input(error, "--smp: a shootdown needs at least 2 vCPUs");
    settings->vms = settings->overcommit = 0;
    TRY(plan_costs(inquiry, error));
    settings->time_ns *= LONGER_WINDOW;
    TRY(plan_scene(inquiry, RUNNING, "away=0 gap=0", error));
    TRY(plan_scene(inquiry, DESCHEDULED, "gap=0", error));
    settings->overcommit = overcommit;
    settings->vms = vms || shooting > inquiry->plan.host->allowed.count ? vms : overcommit;
    return plan_scene(inquiry, OVERCOMMITTED, "away=0", error);
}

static const json_t *result_of(const struct write_up *write_up, const char *first,
                               const char *second)
{
    return result_labelled(write_up, label_of(first, second).text);
}

static void add_costs(const struct inquiry *inquiry, struct write_up *write_up)
{
    add_table(write_up, "Cost: median ns by vCPU state, in a VM of xN vCPUs",
              TEXTS("test", "probe", states[OFF], states[UNREGISTERED], states[REGISTERED],
                    states[STEAL_TIME]));
    for (size_t i = 0; i < COST_ROWS; i++) {
        struct cost_row row = cost_row(inquiry, i);

        add_row(write_up, row.heading.text);
        add_text(write_up, row.probe ? row.probe : row.missing);
        for (enum state state = OFF; state < STATES; state++)
            add_number(write_up,
                       result_median(result_of(write_up, row.heading.text, states[state])));
    }
}

static struct contrast against_off(struct write_up *write_up, const struct cost_row *row,
                                   enum state state)
{
    return contrast_results(write_up, result_of(write_up, row->heading.text, states[OFF]),
                            result_of(write_up, row->heading.text, states[state]), COMPARISONS);
}

static void judge_costs(const struct inquiry *inquiry, struct write_up *write_up)
{
    unsigned controls[EFFECT_SLOWER + 1] = {0}, stolen[EFFECT_SLOWER + 1] = {0};

    add_table(
        write_up,
        "Cost: time against off. The monitor's bookkeeping cannot touch a control (published: "
        "cycles off/unregistered/registered on another machine; Nikunj Dadhania, "
        "linux-kernel, 6 July 2012)",
        TEXTS("test", "role", states[REGISTERED], states[STEAL_TIME], "published"));
    for (size_t i = 0; i < COST_ROWS; i++) {
        struct cost_row row = cost_row(inquiry, i);
        struct contrast ours = against_off(write_up, &row, REGISTERED);
        struct contrast kvms = against_off(write_up, &row, STEAL_TIME);

        add_row(write_up, row.heading.text);
        add_text(write_up, row.test->reaches_monitor ? "exits to the monitor" : "control");
        add_text(write_up, ours.brief);
        add_text(write_up, kvms.brief);
        add_text(write_up, row.published);
        controls[ours.effect] += !row.test->reaches_monitor;
        stolen[kvms.effect]++;
        if (row.test->reaches_monitor && ours.effect != EFFECT_UNMEASURED)
            add_conclusion(write_up,
                           "%s with registered state, published %.2f times an operation: %s.",
                           row.heading.text,
                           result_rate(result_of(write_up, row.heading.text, states[REGISTERED]),
                                       "guest/published_exits"),
                           ours.text);
    }
    add_conclusion(
        write_up,
        "Controls with registered state: %u same, %u inconclusive, %u changed; any change "
        "there is the host's noise. Rows with KVM's steal time: %u slower, %u faster, %u "
        "same, %u inconclusive.",
        controls[EFFECT_NONE], controls[EFFECT_UNDECIDED],
        controls[EFFECT_FASTER] + controls[EFFECT_SLOWER], stolen[EFFECT_SLOWER],
        stolen[EFFECT_FASTER], stolen[EFFECT_NONE], stolen[EFFECT_UNDECIDED]);
}

static void add_shootdowns(struct write_up *write_up, const char *const *paths)
{
    for (enum scene scene = RUNNING; scene < SCENES; scene++) {
        for (size_t i = 0; i < COUNT_OF(strategies); i++) {
            add_row(write_up, label_of(scenes[scene], strategies[i]).text);
            add_figures(write_up, result_of(write_up, scenes[scene], strategies[i]), paths);
        }
    }
}

static void add_gains(struct write_up *write_up)
{
    add_table(write_up,
              "Gain: ns for a shootdown whose targets are running, descheduled by the monitor, or "
              "overcommitted on the host (the mail's flush on entry is a model)",
              TEXTS("targets, strategy", "p50", "p90", "p99", "max", "mean"));
    add_shootdowns(write_up, TEXTS("p50", "p90", "p99", "max", "mean"));
    add_table(write_up, "Gain: counts (the last two are KVM's preemption_reported and tlb_flush)",
              TEXTS("targets, strategy", "shootdowns", "IPIs", "avoided", "deferred", "retries",
                    "checked", "stale", "preempted", "flushes"));
    add_shootdowns(write_up, TEXTS("operations", "guest/ipis_sent", "guest/ipis_avoided",
                                   "guest/flushes_deferred", "guest/retries",
                                   "guest/translations_checked", "guest/stale_translations",
                                   "counters/preemption_reported", "counters/tlb_flush"));
}

/* A strategy that deferred nothing sent plain IPIs, so it is given no gain. */
static void conclude_gain(struct write_up *write_up, const char *who, enum scene scene,
                          enum abi_strategy strategy)
{
    const json_t *plain = result_of(write_up, scenes[scene], strategies[STRATEGY_IPI]);
    const json_t *result = result_of(write_up, scenes[scene], strategies[strategy]);

    if (!plain || !result)
        add_conclusion(write_up, "%s was not measured; see the notes.", who);
    else if (result_figure(result, "guest/flushes_deferred") == 0)
        add_conclusion(write_up,
                       "%s did not engage: with %s targets, the sender never found one marked as "
                       "not running. Its gain could not be tested here.",
                       who, scenes[scene]);
    else
        add_conclusion(write_up,
                       "%s deferred %.0f%% of the flushes of %s targets, and lost none. Against "
                       "plain IPIs, p99 went from %.0f to %.0f ns and the mean from %.0f to %.0f "
                       "ns; the median: %s.",
                       who, 100 * result_figure(result, "metrics/deferred_share"), scenes[scene],
                       result_figure(plain, "p99"), result_figure(result, "p99"),
                       result_figure(plain, "mean"), result_figure(result, "mean"),
                       contrast_results(write_up, plain, result, COMPARISONS).text);
}

static void write_up_pv_flush(const struct inquiry *inquiry, struct write_up *write_up)
{
    add_costs(inquiry, write_up);
    judge_costs(inquiry, write_up);
    add_gains(write_up);
    conclude_gain(write_up, "The mail's protocol", DESCHEDULED, STRATEGY_MAIL);
    conclude_gain(write_up, "The upstream form", OVERCOMMITTED, STRATEGY_UPSTREAM);
    add_difference(write_up,
                   "The mail patched KVM. Here the monitor publishes the state, so it "
                   "sees neither the exits that KVM answers nor the host's preemptions; "
                   "and KVM marks only a preempted vCPU, not one that the monitor holds.");
    add_difference(write_up,
                   "The flush on entry is a model: no ioctl flushes a guest's TLB, so the "
                   "monitor leaves an order that the guest carries out before it next "
                   "uses the page.");
    add_difference(write_up,
                   "The mail's pseudo-code clears flush_on_enter at each exit, which can "
                   "lose a flush. Ours does not. To see the loss: exitlab run "
                   "flush.shootdown --set race=enters-and-leaves --set flaw=clear-on-exit");
}

const struct study pv_flush_study = {
    .name = "pv-flush",
    .title = "What does a paravirtual TLB flush cost every exit, and what does it gain?",
    .defaults = "smp=2 overcommit=2 gap=4ms runs=15 time=30ms",
    .quick = "runs=7 time=3ms",
    .parameters = {&vcpus},
    .probes = {"flush.shootdown"},
    .plan = plan,
    .write_up = write_up_pv_flush,
};
