/* What it costs to tell a guest which vCPUs run, and what a TLB shootdown gains from knowing. */
#include "bench/studies/common/tables.h"

#define PUBLISHED_VCPUS 4
#define SIZES 2   /* one vCPU, and several */
#define LONGER 20 /* a shootdown can take a time slice, so those rows get a longer --time */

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

/* Nikunj Dadhania's tests of 6 July 2012, and his cycles for the first three states. */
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

enum scene {
    RUNNING,
    DESCHEDULED,
    OVERCOMMITTED,
    SCENES
};
static const char *const scenes[SCENES] = {"running", "descheduled", "overcommitted"};
static const char *const scene_settings[SCENES] = {"away=0 gap=0", "gap=0", "away=0"};
static const char *const strategies[] = {"ipi", "mail", "upstream"}; /* as enum abi_strategy */

enum table {
    COST = 1,    /* the row with the state off, which the other states' rows follow */
    SEVERAL = 2, /* in the larger VM */
    GAIN = 4,
};

static uint32_t vcpus_of(const struct study_row *row)
{
    return row->tables & SEVERAL ? (uint32_t)study_value(row->study, &vcpus) : 1;
}

static struct phrase heading(const struct study_row *row)
{
    return phrase_of("%s x%u", ((const struct test *)row->about)->name, vcpus_of(row));
}

static int add_test(struct study *study, const struct test *test, bool several, struct error *error)
{
    const struct study_row *off = study_end(study);
    struct study_row row = {
        .one_vm = true, .tables = several ? COST | SEVERAL : COST, .about = test, .study = study};
    /* A lap among vCPUs that share host CPUs takes several time slices. */
    bool crawls = test->alone && vcpus_of(&row) > study->plan->host->allowed.count &&
                  study->quick && !settings_given(&study->settings, "samples");

    row.probe = several || !test->needs_company ? test->probes[!catalogue_find(test->probes[0])]
                                                : test->alone;
    for (enum state state = OFF; state < STATES; state++) {
        row.label = phrase_of("%s %s", heading(&row).text, states[state]);
        row.settings = phrase_of("smp=%u senders=all targets=all vcpu-state=%s %s", vcpus_of(&row),
                                 states[state], crawls ? "samples=1" : "");
        row.baseline = state >= REGISTERED ? off : NULL;
        TRY(study_add(study, row, error));
        row.tables &= SEVERAL;
    }
    return 0;
}

static int add_scene(struct study *study, enum scene scene, struct error *error)
{
    const struct study_row *plain = study_end(study);
    enum abi_strategy judged = scene == DESCHEDULED ? STRATEGY_FLUSH_ON_ENTER : STRATEGY_UPSTREAM;

    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        struct study_row row = {phrase_of("%s %s", scenes[scene], strategies[i]),
                                "flush.shootdown",
                                phrase_of("strategy=%s %s", strategies[i], scene_settings[scene]),
                                .one_vm = scene != OVERCOMMITTED,
                                .baseline = scene != RUNNING && i == judged ? plain : NULL,
                                .tables = GAIN};

        TRY(study_add(study, row, error));
    }
    return 0;
}

static int plan(struct study *study, struct error *error)
{
    struct settings *settings = &study->settings;
    uint32_t shooting = topology_vcpus(&settings->topology);

    if (shooting < 2)
        return error_input(error, "--smp: a shootdown needs at least 2 vCPUs");
    for (size_t size = 0; size < SIZES; size++)
        for (const struct test *test = tests; test < tests + COUNT_OF(tests); test++)
            TRY(add_test(study, test, size, error));
    if (!settings_given(settings, "time"))
        settings->time_ns *= LONGER;
    if (!settings->vms && shooting <= study->plan->host->allowed.count)
        settings->vms = settings->overcommit;
    for (enum scene scene = RUNNING; scene < SCENES; scene++)
        TRY(add_scene(study, scene, error));
    return 0;
}

static struct phrase probe_name(const struct study_row *row)
{
    const struct test *test = row->about;

    return phrase_of("%s", row->probe            ? row->probe
                           : test->needs_company ? "skipped: needs 2 vCPUs"
                                                 : "skipped: x86 only");
}

static struct phrase role(const struct study_row *row)
{
    const struct test *test = row->about;

    return phrase_of("%s", test->reaches_monitor ? "exits to the monitor" : "control");
}

static struct phrase published(const struct study_row *row)
{
    const struct test *test = row->about;
    bool several = row->tables & SEVERAL;
    const char *cycles = test->published[several];

    return phrase_of("%s", cycles && (!several || vcpus_of(row) == PUBLISHED_VCPUS) ? cycles : "");
}

static void add_tables(struct study *study)
{
    add_table(
        study, COST, "Cost: the median by vCPU state, in a VM of xN vCPUs",
        COLUMNS({"test", .text = heading}, {"probe", .text = probe_name},
                {states[OFF], .figure = row_median, .unit = "ns"},
                {states[UNREGISTERED], .figure = row_median, .unit = "ns", .offset = UNREGISTERED},
                {states[REGISTERED], .figure = row_median, .unit = "ns", .offset = REGISTERED},
                {states[STEAL_TIME], .figure = row_median, .unit = "ns", .offset = STEAL_TIME}));
    add_table(study, COST,
              "Cost: time against off. The monitor's bookkeeping cannot touch a control "
              "(published: cycles off/unregistered/registered on another machine; Nikunj Dadhania, "
              "linux-kernel, 6 July 2012)",
              COLUMNS({"test", .text = heading}, {"role", .text = role},
                      {states[REGISTERED], .text = cell_verdict, .offset = REGISTERED},
                      {states[STEAL_TIME], .text = cell_verdict, .offset = STEAL_TIME},
                      {"published", .text = published}));
    add_table(
        study, GAIN,
        "Gain: the time of a shootdown whose targets are running, descheduled by the monitor, or "
        "overcommitted on the host (the flush on entry of Dadhania's protocol is a model)",
        COLUMNS({"targets, strategy"}, {NS("p50"), "p50"}, {NS("p90"), "p90"}, {NS("p99"), "p99"},
                {NS("max"), "max"}, {NS("mean"), "mean"}));
    add_bars(study, "mean ns", "ns");
    add_table(
        study, GAIN, "Gain: counts (the last two are KVM's preemption_reported and tlb_flush)",
        COLUMNS({"targets, strategy"}, {"shootdowns", "operations"}, {"IPIs", "guest/ipis_sent"},
                {"avoided", "guest/ipis_avoided"}, {"deferred", "guest/flushes_deferred"},
                {"retries", "guest/retries"}, {"checked", "guest/translations_checked"},
                {"stale", "guest/stale_translations"},
                {"preempted", "counters/preemption_reported"}, {"flushes", "counters/tlb_flush"}));
}

static void conclude_costs(struct study *study)
{
    unsigned controls[VERDICT_SLOWER + 1] = {0}, stolen[VERDICT_SLOWER + 1] = {0};

    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        if (!(row->tables & COST))
            continue;

        const struct test *test = row->about;
        struct judgement ours = against_baseline(row + REGISTERED);
        struct judgement kvms = against_baseline(row + STEAL_TIME);

        controls[ours.verdict] += ours.tested && !test->reaches_monitor;
        stolen[kvms.verdict] += kvms.tested;
        if (test->reaches_monitor && ours.tested)
            add_conclusion(study, "%s with registered state, published %s times an operation: %s.",
                           heading(row).text,
                           RATE(row_rate(row + REGISTERED, "guest/published_exits")),
                           ours.text.text);
    }
    add_conclusion(study,
                   "Controls with registered state: %u same, %u inconclusive, %u changed; any "
                   "change there is the host's noise. Rows with KVM's steal time: %u slower, %u "
                   "faster, %u same, %u inconclusive.",
                   controls[VERDICT_SAME], controls[VERDICT_INCONCLUSIVE],
                   controls[VERDICT_FASTER] + controls[VERDICT_SLOWER], stolen[VERDICT_SLOWER],
                   stolen[VERDICT_FASTER], stolen[VERDICT_SAME], stolen[VERDICT_INCONCLUSIVE]);
}

/* A strategy that deferred nothing sent plain IPIs, so it is given no gain. */
static void conclude_gain(struct study *study, const char *who, enum scene scene,
                          enum abi_strategy strategy)
{
    struct study_row *row =
        study_row(study, phrase_of("%s %s", scenes[scene], strategies[strategy]).text);
    const struct study_row *plain = row->baseline;

    row_needs(row, row_figure(row, "guest/flushes_deferred"), 0,
              "it did not engage, as the sender never found a target marked as not running");

    struct judgement gain = against_baseline(row);

    if (!gain.tested)
        return add_conclusion(study, "%s, with %s targets, was %s.", who, scenes[scene],
                              gain.text.text);
    add_conclusion(
        study,
        "%s deferred %s of the flushes of %s targets, and lost none. Against plain IPIs, "
        "p99 went from %s to %s and the mean from %s to %s: %s.",
        who, PERCENT(100 * row_figure(row, "metrics/deferred_share")), scenes[scene],
        TIME(row_figure(plain, "p99")), TIME(row_figure(row, "p99")),
        TIME(row_figure(plain, "mean")), TIME(row_figure(row, "mean")), gain.text.text);
}

static void conclude(struct study *study)
{
    add_tables(study);
    conclude_costs(study);
    conclude_gain(study, "Dadhania's protocol", DESCHEDULED, STRATEGY_FLUSH_ON_ENTER);
    conclude_gain(study, "The upstream form", OVERCOMMITTED, STRATEGY_UPSTREAM);
    add_difference(study, "Dadhania patched KVM. Here the monitor publishes the state, so it sees "
                          "neither the exits that KVM answers nor the host's preemptions; and KVM "
                          "marks only a preempted vCPU, not one that the monitor holds.");
    add_difference(study, "The flush on entry is a model: no ioctl flushes a guest's TLB, so the "
                          "monitor leaves an order that the guest carries out before it next uses "
                          "the page.");
    add_difference(study, "His pseudo-code clears flush_on_enter at each exit, which can lose a "
                          "flush. Ours does not. To see the loss: exitlab run flush.shootdown "
                          "--set race=enters-and-leaves --set flaw=clear-on-exit");
    add_difference(study, "--smp applies only to the shootdowns, and --vms and --overcommit only "
                          "to the overcommitted ones.");
}

/* With --kernel: Linux's own shootdowns, with and without KVM's paravirtual flush on offer. */
static int add_ratio(struct study *study, uint64_t ratio, uint64_t vms, struct error *error)
{
    const struct study_row *withheld = study_end(study);

    study->settings.vms = vms;
    for (int offered = 0; offered <= 1; offered++) {
        struct phrase setting = phrase_of("pv-flush=%s", offered ? "on" : "off");
        struct study_row row = {phrase_of("%zux %s", (size_t)ratio, setting.text),
                                "linux.shootdown",
                                phrase_of("overcommit=%zu %s", (size_t)ratio, setting.text),
                                .baseline = offered ? withheld : NULL};

        TRY(study_add(study, row, error));
    }
    return 0;
}

/* The overcommitted rows have several VMs, so that a target can be preempted beside its sender. */
static int plan_linux(struct study *study, struct error *error)
{
    uint64_t ratio = study->settings.overcommit, vms = study->settings.vms;

    if (settings_parameter(&study->settings, "pv-flush"))
        return error_input(error, "the study itself varies --set pv-flush; leave it out");
    if (topology_vcpus(&study->settings.topology) < 2)
        return error_input(error, "--smp: a shootdown needs at least 2 vCPUs");
    if (ratio > 1)
        TRY(add_ratio(study, 1, 1, error));
    return add_ratio(study, ratio, vms ?: ratio, error);
}

static double ipis(const struct study_row *row)
{
    return row_figure(row, "metrics/shootdowns_per_op");
}

static void conclude_linux_gain(struct study *study, struct study_row *row)
{
    const struct study_row *plain = row->baseline;

    row_needs(row, row_figure(row, "counters/preemption_reported"), 0,
              "KVM never marked a vCPU as preempted");
    row_needs(row, row_rate(row, "counters/tlb_flush") - row_rate(plain, "counters/tlb_flush"), 0,
              "the guest left no flush to KVM");

    struct judgement gain = against_baseline(row);
    add_conclusion(study, "'%s' against '%s': %s.", row->label.text, plain->label.text,
                   gain.text.text);
    if (gain.tested)
        add_conclusion(study,
                       "There, IPIs for a shootdown went from %s to %s, p99 from %s to %s, and the "
                       "mean from %s to %s.",
                       RATE(ipis(plain)), RATE(ipis(row)), TIME(row_figure(plain, "p99")),
                       TIME(row_figure(row, "p99")), TIME(row_figure(plain, "mean")),
                       TIME(row_figure(row, "mean")));
}

static void conclude_linux(struct study *study)
{
    for (struct study_row *row = study->rows; row < study_end(study); row++)
        if (row->baseline)
            conclude_linux_gain(study, row);
    add_table(study, 0, "A shootdown in Linux, by overcommit",
              COLUMNS({"row"}, {NS("p50"), "p50"}, {NS("p99"), "p99"}, {NS("max"), "max"},
                      {NS("mean"), "mean"}, {"time against off", .text = cell_verdict}));
    add_bars(study, "mean ns", "ns");
    add_table(study, 0, "Counts (the last two are KVM's preemption_reported and tlb_flush)",
              COLUMNS({"row"}, {"shootdowns", "operations"}, {"IPIs", "guest/tlb_shootdowns"},
                      {"preempted", "counters/preemption_reported"},
                      {"flushes", "counters/tlb_flush"}));
    add_difference(study, "This is the form that Linux and KVM have today, which spares only "
                          "preempted vCPUs their IPI. Nikunj Dadhania's protocol, and its cost to "
                          "every exit, are in the study without --kernel.");
    add_difference(study, "The verdict is on the time for each shootdown over all VMs, since a "
                          "median hides the waits for a preempted vCPU. --vms applies only to the "
                          "overcommitted rows.");
}

static const struct study_spec pv_flush_on_linux = {
    .name = "pv-flush",
    .title = "What does a paravirtual TLB flush gain?",
    .defaults = "smp=2 overcommit=2 runs=8 time=1s",
    .quick = "runs=5 time=200ms",
    .probes = {"linux.shootdown"},
    .interprets = {"overcommit"},
    .metric = COMPARE_WORK,
    .plan = plan_linux,
    .conclude = conclude_linux,
};

const struct study_spec pv_flush_study = {
    .name = "pv-flush",
    .title = "What does a paravirtual TLB flush cost every exit, and what does it gain?",
    .defaults = "smp=2 overcommit=2 gap=4ms runs=15 time=30ms",
    .quick = "runs=7 time=3ms",
    .parameters = {&vcpus},
    .probes = {"flush.shootdown"},
    .interprets = {"smp", "vms"},
    .on_linux = &pv_flush_on_linux,
    .model = "a shootdown of ours stands in for Linux's",
    .plan = plan,
    .conclude = conclude,
};
