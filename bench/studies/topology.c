/* Why a context-switch benchmark ran three times as fast with one core a socket. */
#include <elf.h>

#include "bench/document/fields.h"
#include "bench/studies/common/tables.h"
#include "bench/studies/topology/settling.h"
#include "vmm/linux/arch.h"

#define PUBLISHED_VCPUS 8
#define VCPUS_STEP 4 /* two sockets of two-thread cores */
#define REST 0
#define HARDLY_EVER 0.01 /* in a switch */
#define MOSTLY 50        /* percent of the round trips */

static const struct parameter which = {
    "layouts", "all six guests, or only a socket for each vCPU against one socket for all",
    CHOICES("all", "extremes"), .fallback = "all"};

enum layout_index {
    SOCKETS,
    PAIRS,
    HALVES,
    HALVES_SMT,
    SHARED,
    SHARED_POLLING, /* the last of Li's */
    FORCED_APART,
    FORCED_TOGETHER,
    NO_TICK_WRITES,
    GUEST_POLLS,
    HOST_SLEEPS,
    NO_HALT_EXITS,
    LAYOUTS
};

/* The guests of Wanpeng Li's table of 22 January 2018, and the controls that the model adds. */
static const struct layout {
    uint32_t sockets, cores, threads; /* a zero takes up the remaining vCPUs */
    const char *settings;
    enum layout_index baseline;
    double published; /* UnixBench's score */
} layouts[LAYOUTS] = {
    [SOCKETS] = {REST, 1, 1, "", SOCKETS, 382036},
    [PAIRS] = {REST, 2, 1, "", SOCKETS, 132480},
    [HALVES] = {2, REST, 1, "", SOCKETS, 128032},
    [HALVES_SMT] = {2, REST, 2, "", SOCKETS, 131767},
    [SHARED] = {1, REST, 2, "", SOCKETS, 132742},
    [SHARED_POLLING] = {1, REST, 2, "idle=poll nohz=off", SHARED, 331471},
    [FORCED_APART] = {REST, 1, 1, "placement=apart", SHARED},
    [FORCED_TOGETHER] = {1, REST, 2, "placement=together", SOCKETS},
    [NO_TICK_WRITES] = {1, REST, 2, "nohz=off", SHARED},
    [GUEST_POLLS] = {1, REST, 2, "idle=poll", SHARED},
    [HOST_SLEEPS] = {1, REST, 2, "halt-poll=0", SHARED},
    [NO_HALT_EXITS] = {1, REST, 2, "disable-exits=hlt", SHARED},
};

/* Refuses a number of vCPUs that some layout cannot have. */
static int layouts_check(const struct study *study, struct error *error)
{
    uint32_t vcpus = topology_vcpus(&study->settings.topology);

    if (vcpus < PUBLISHED_VCPUS || vcpus % VCPUS_STEP)
        return error_input(error,
                           "--smp: the study's layouts need 8, 12, 16 or more vCPUs in steps of "
                           "%d, not %u; only two of them are ever busy",
                           VCPUS_STEP, vcpus);
    return 0;
}

/* For the study's number of vCPUs, such as "1x4x2". */
static struct phrase layout_shape(const struct study *study, const struct layout *layout)
{
    uint32_t rest = topology_vcpus(&study->settings.topology) /
                    ((layout->sockets + layout->cores) * layout->threads);

    return phrase_of("%ux%ux%u", layout->sockets ?: rest, layout->cores ?: rest, layout->threads);
}

static struct phrase layout_label(const struct study *study, const struct layout *layout)
{
    return phrase_of("%s%s%s", layout_shape(study, layout).text, *layout->settings ? " " : "",
                     layout->settings);
}

static int add_layout(struct study *study, const struct layout *layout, struct error *error)
{
    bool on_linux = study_boots_linux(study);
    struct study_row row = {
        layout_label(study, layout), study->spec->probes[0],
        phrase_of("smp=%s %s", layout_shape(study, layout).text, on_linux ? "" : layout->settings),
        .baseline = study_row(study, layout_label(study, &layouts[layout->baseline]).text),
        .about = layout};

    if (on_linux && *layout->settings) /* arm64 has another name for idle=poll */
        row.append = arch_linux.machine == EM_AARCH64 ? "nohlt nohz=off" : layout->settings;
    TRY(study_add(study, row, error));
    return on_linux ? settling_attach(study_end(study) - 1, error) : 0;
}

static int plan(struct study *study, struct error *error)
{
    struct study_row *rows = study->rows;

    TRY(layouts_check(study, error));
    for (enum layout_index i = SOCKETS; i < LAYOUTS; i++)
        TRY(add_layout(study, &layouts[i], error));
    rows[FORCED_APART].rival = &rows[SOCKETS];
    rows[FORCED_TOGETHER].rival = &rows[SHARED];
    return 0;
}

static double switch_ns(const struct study_row *row)
{
    return row_median(row) / SWITCHES;
}

static double published_score(const struct study_row *row)
{
    const struct layout *layout = row->about;
    bool same_size = topology_vcpus(&row->study->settings.topology) == PUBLISHED_VCPUS;

    return same_size && layout->published > 0 ? layout->published : NAN;
}

/* Like the published score, these grow with speed. */
static double switches_per_second(const struct study_row *row)
{
    return round(SWITCHES * NS_PER_S / row_figure(row, "mean"));
}

static double rate_of_run(const struct study_row *row, double (*pick)(const struct series *runs))
{
    struct series runs = series_of_list(json_at(row->result, "run_figures/mean"), NULL);

    return runs.count ? round(SWITCHES * NS_PER_S / pick(&runs)) : NAN;
}

static double slowest_run(const struct study_row *row)
{
    return rate_of_run(row, runs_most);
}

static double fastest_run(const struct study_row *row)
{
    return rate_of_run(row, runs_least);
}

static void add_speeds(struct study *study)
{
    add_table(study, 0,
              "Context switches, by sockets x cores x threads (published: UnixBench's score on "
              "another machine; Wanpeng Li, linux-kernel, 22 January 2018)",
              COLUMNS({"guest"}, {"switches/s", .figure = switches_per_second},
                      {NS("median"), .figure = switch_ns}, {"against", .text = cell_baseline},
                      {"time", .text = cell_verdict}, {"published", .figure = published_score},
                      {"slowest run", .figure = slowest_run},
                      {"fastest run", .figure = fastest_run}));
    add_chart(study, json_pack("{ss s[s] s[s] s[s] ss}", "kind", "bars", "values", "switches/s",
                               "low", "slowest run", "high", "fastest run", "unit", "/s"));
}

/* Says whether `shared`, against its baseline, shows Li's effect. */
static void conclude_effect(struct study *study, const struct study_row *shared)
{
    static const char *const answers[] = {
        [VERDICT_INCONCLUSIVE] = "These runs cannot tell whether this host shows the effect",
        [VERDICT_SAME] = "This host does not show the effect",
        [VERDICT_FASTER] = "This host shows the opposite of the effect",
        [VERDICT_SLOWER] = "This host shows the effect",
    };
    struct judgement effect = against_baseline(shared);

    add_conclusion(study, "%s. %s against %s: %s.",
                   effect.tested ? answers[effect.verdict] : "The effect could not be tested",
                   shared->label.text, shared->baseline->label.text, effect.text.text);
}

#define PER_SWITCH(name) "metrics/" name "_per_switch"

static void add_tables(struct study *study)
{
    add_speeds(study);
    add_table(study, 0, "Events in each switch (the last three are KVM's counts)",
              COLUMNS({"guest"}, {"remote", PER_SWITCH("remote_wakes")},
                      {"IPIs", PER_SWITCH("ipis")}, {"HLTs", PER_SWITCH("halts")},
                      {"timer writes", PER_SWITCH("timer_writes")},
                      {"HLT exits", PER_SWITCH("halt_exits")}, {"polled", PER_SWITCH("polled")},
                      {"exits", PER_SWITCH("exits")}));
    add_table(study, 0, "Where the time of a switch goes, on average",
              COLUMNS({"guest"}, {"total", PER_SWITCH("ns"), .unit = "ns"},
                      {"work", PER_SWITCH("work_ns"), .unit = "ns"},
                      {"IPI", PER_SWITCH("ipi_ns"), .unit = "ns"},
                      {"HLT", PER_SWITCH("halt_ns"), .unit = "ns"},
                      {"timer", PER_SWITCH("timer_ns"), .unit = "ns"},
                      {"unexplained", PER_SWITCH("unexplained_ns"), .unit = "ns"}));
    add_chart(study, json_pack("{ss s[sssss] ss}", "kind", "stacked", "values", "work", "IPI",
                               "HLT", "timer", "unexplained", "unit", "ns"));
}

static double percent_of_switch(const struct study_row *row, const char *part)
{
    return 100 * row_figure(row, part) / row_figure(row, PER_SWITCH("ns"));
}

static void conclude_parts(struct study *study)
{
    const struct study_row *sockets = &study->rows[SOCKETS], *shared = &study->rows[SHARED];

    struct judgement price = against_baseline(shared);

    /* The model is built to move tasks apart, so only what that costs is a finding. */
    add_conclusion(study, "Tasks on two vCPUs (%s) against tasks on one (%s): %s.",
                   shared->label.text, sockets->label.text, price.text.text);
    if (!price.tested)
        return;
    add_conclusion(
        study,
        "A switch takes %s, %s IPIs and %s HLTs where the vCPUs share a cache, and %s, %s "
        "IPIs and %s HLTs where they do not.",
        TIME(switch_ns(shared)), RATE(row_figure(shared, PER_SWITCH("ipis"))),
        RATE(row_figure(shared, PER_SWITCH("halts"))), TIME(switch_ns(sockets)),
        RATE(row_figure(sockets, PER_SWITCH("ipis"))),
        RATE(row_figure(sockets, PER_SWITCH("halts"))));
    if (!isnan(row_figure(shared, PER_SWITCH("unexplained_ns"))))
        add_conclusion(study,
                       "Of a switch in %s, the IPI accounts for %.0f%%, the halt for %.0f%% and "
                       "the timer for %.0f%%; %.0f%% is unexplained.",
                       shared->label.text, percent_of_switch(shared, PER_SWITCH("ipi_ns")),
                       percent_of_switch(shared, PER_SWITCH("halt_ns")),
                       percent_of_switch(shared, PER_SWITCH("timer_ns")),
                       percent_of_switch(shared, PER_SWITCH("unexplained_ns")));
}

/* Placement is the cause if changing it alone, within either layout, brings the effect about. */
static void conclude_cause(struct study *study)
{
    const struct study_row *rows = study->rows;
    struct judgement apart = against_rival(&rows[FORCED_APART]);
    struct judgement together = against_rival(&rows[FORCED_TOGETHER]);
    bool follows = apart.verdict == VERDICT_SLOWER && together.verdict == VERDICT_FASTER;

    add_conclusion(study, "%s. Forced apart in %s: %s. Forced together in %s: %s.",
                   follows ? "The cost follows the tasks' placement, in either layout"
                           : "The controls do not show that placement decides the cost",
                   rows[SOCKETS].label.text, apart.text.text, rows[SHARED].label.text,
                   together.text.text);
    add_conclusion(study, "Li's remedy, %s: %s.", layouts[SHARED_POLLING].settings,
                   against_baseline(&rows[SHARED_POLLING]).text.text);
}

static void add_differences(struct study *study)
{
    const struct settings *settings = &study->settings;

    add_difference(study, "The guest is not Linux. Its scheduler is a model of one rule: a woken "
                          "task moves to an idle CPU only if that shares the last-level cache. "
                          "Li's question has no answer on file; the rule is our reading of it.");
    add_difference(study, "A fixed busy time (--set work) stands for the pipe's system calls and "
                          "Linux's own switch. It sets the ratio between the rows, so compare "
                          "differences in ns, and not our ratios with the published ones.");
    add_difference(study, "Only two vCPUs take part, and the tick is programmed but never due. "
                          "The original ran Linux 3.15-rc3 as both host and guest.");
    if (settings_given(settings, "smp"))
        add_difference(study, "--smp gives only the number of vCPUs; each row has its own shape.");
    for (size_t i = 0; i < settings->assignment_count; i++)
        add_difference(study, "Rows that do not say otherwise have %s=%s.",
                       settings->assignments[i].key, settings->assignments[i].value);
}

static void conclude(struct study *study)
{
    struct study_row *rows = study->rows;

    row_needs(&rows[HOST_SLEEPS], row_figure(&rows[SHARED], PER_SWITCH("polled")), HARDLY_EVER,
              "no halt ended while the host polled");
    /* A vCPU that polls takes the time of whichever shares its host CPU. */
    row_needs_own_cpus(&rows[SHARED_POLLING]);
    row_needs_own_cpus(&rows[GUEST_POLLS]);
    row_needs_own_cpus(&rows[NO_HALT_EXITS]);
    add_tables(study);
    conclude_parts(study);
    conclude_cause(study);
    add_differences(study);
}

/* With --kernel: Wanpeng Li's six guests, on the real scheduler. */
static int plan_linux(struct study *study, struct error *error)
{
    bool extremes = study_value(study, &which);

    if (!study_allows(study, "on", "guest"))
        return error_input(error, "the study varies a guest's topology; leave out --set on");
    if (!extremes)
        TRY(layouts_check(study, error));
    else if (topology_vcpus(&study->settings.topology) % 2)
        return error_input(error, "--smp: cores of two threads need an even number of vCPUs");
    for (enum layout_index i = SOCKETS; i <= SHARED_POLLING; i++)
        if (!extremes || i == SOCKETS || i == SHARED)
            TRY(add_layout(study, &layouts[i], error));
    return 0;
}

static double together(const struct study_row *row)
{
    return 100 * row_figure(row, "metrics/same_cpu_share");
}

static double ipis(const struct study_row *row)
{
    return row_figure(row, "metrics/ipis_per_op") / SWITCHES;
}

/* The model's rule: a woken task moves to an idle CPU only if that shares the last-level cache. */
static double model_together(const struct study_row *row)
{
    return row->about == &layouts[SOCKETS] ? 100 : 0;
}

/* Each move then costs an IPI and a halt, unless idle CPUs poll. */
static double model_ipis(const struct study_row *row)
{
    return row->about != &layouts[SOCKETS] && row->about != &layouts[SHARED_POLLING];
}

static struct phrase steadiness(const struct study_row *row)
{
    double seconds = row_figure(row, "metrics/settling_ns") / NS_PER_S;

    return !row->result     ? (struct phrase){""}
           : is_steady(row) ? phrase_of("after %.1f s", seconds)
                            : (struct phrase){"no"};
}

static void add_linux_tables(struct study *study)
{
    add_speeds(study);

    add_table(study, 0,
              "Round trips on one CPU, and events in each switch, beside what the model predicts",
              COLUMNS({"guest"}, {"one CPU %", .figure = together},
                      {"model %", .figure = model_together}, {"IPIs", .figure = ipis},
                      {"HLT exits", "metrics/halt_exits_per_op", .per = SWITCHES},
                      {"model, each", .figure = model_ipis}, {"steady", .text = steadiness}));
    add_chart(study, json_pack("{ss s[ss] ss}", "kind", "bars", "values", "one CPU %", "model %",
                               "unit", "%"));
}

static const char *placement_found(const struct study_row *sockets, const struct study_row *shared)
{
    double most = fmax(row_figure(sockets, "metrics/settled_share"),
                       row_figure(sockets, "metrics/same_cpu_share_max"));

    if (together(sockets) <= MOSTLY)
        return 100 * most > MOSTLY
                   ? "Linux stacked the tasks where the model does, but only at times"
                   : "Linux did not stack the tasks where the model does";
    if (together(shared) >= MOSTLY)
        return "Linux stacked the tasks in both layouts, unlike the model";
    return ipis(sockets) < ipis(shared)
               ? "As the model predicts, Linux stacked the tasks where no cache is shared, and "
                 "sent fewer IPIs"
               : "Linux stacked the tasks where no cache is shared, but sent no fewer IPIs";
}

static struct phrase timed_shares(const struct study_row *row)
{
    double least = round(100 * row_figure(row, "metrics/same_cpu_share_min"));
    double most = round(100 * row_figure(row, "metrics/same_cpu_share_max"));

    return least < most ? phrase_of("%.0f%% to %.0f%%", least, most) : phrase_of("%.0f%%", most);
}

static void conclude_linux(struct study *study)
{
    const struct study_row *shared = study_row(study, layout_label(study, &layouts[SHARED]).text);
    const struct study_row *sockets = shared->baseline;

    if (shared + 1 < study_end(study))
        row_needs_own_cpus(study_end(study) - 1);
    if (row_holds(sockets) && row_holds(shared) &&
        !isnan(together(sockets) + together(shared) + ipis(sockets) + ipis(shared)))
        add_conclusion(
            study,
            "%s. In %s the tasks shared a CPU for %.0f%% of the timed round trips, with %.2f IPIs "
            "a switch; in %s for %.0f%%, with %.2f.",
            placement_found(sockets, shared), sockets->label.text, together(sockets), ipis(sockets),
            shared->label.text, together(shared), ipis(shared));
    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        if (!row->result || is_steady(row))
            continue;
        row->doubt = "the tasks' placement had no steady state";
        add_conclusion(study,
                       "There was no steady state in %s. The share on one CPU was %.0f%% when the "
                       "warm-up ended, and %s while it was timed.",
                       row->label.text, 100 * row_figure(row, "metrics/settled_share"),
                       timed_shares(row).text);
    }
    add_linux_tables(study);
    conclude_effect(study, shared);
    if (shared + 1 < study_end(study))
        add_conclusion(study, "Li's remedy, %s: %s.", layouts[SHARED_POLLING].settings,
                       against_baseline(shared + 1).text.text);
    add_difference(study, "The original ran UnixBench on Linux 3.15-rc3, as both host and guest. "
                          "Here two processes pass a token over pipes in the same way, and nothing "
                          "else runs in the guest.");
    add_difference(study,
                   "Each boot warms up for %.3g s, and then until the placement stays the same. "
                   "Linux can keep new tasks apart for several seconds before it stacks them, "
                   "which a short --warm-up takes for a steady state.",
                   (double)study->settings.warm_up_ns / NS_PER_S);
    if (settings_given(&study->settings, "smp"))
        add_difference(study, "--smp gives only the number of vCPUs; each row has its own shape.");
}

static const struct study_spec topology_on_linux = {
    .name = "topology",
    .title = "Why does the guest's topology change the cost of a context switch?",
    .defaults = "smp=8 runs=6 warm-up=8s time=1s",
    .quick = "runs=1",
    .parameters = {&which},
    .probes = {"linux.pipe"},
    .interprets = {"smp"},
    .metric = COMPARE_P50,
    .plan = plan_linux,
    .conclude = conclude_linux,
};

const struct study_spec topology_study = {
    .name = "topology",
    .title = "Why does the guest's topology change the cost of a context switch?",
    .defaults = "smp=8 runs=15 time=200ms",
    .quick = "runs=8 time=30ms",
    .probes = {"sched.pingpong"},
    .interprets = {"smp"},
    .on_linux = &topology_on_linux,
    .model = "a scheduler of ours with one rule stands in for Linux's",
    .metric = COMPARE_P50,
    .plan = plan,
    .conclude = conclude,
};
