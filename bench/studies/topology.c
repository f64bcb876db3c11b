/* Why a context-switch benchmark ran three times as fast with one core a socket. */
#include "bench/studies/common/tables.h"

#define PUBLISHED_VCPUS 8
#define VCPUS_STEP 4     /* two sockets of two-thread cores */
#define SWITCHES 2       /* in one round trip */
#define REST 0           /* the level of a shape that takes up the remaining vCPUs */
#define HARDLY_EVER 0.01 /* in a switch */

enum layout_index {
    SOCKETS,
    PAIRS,
    HALVES,
    HALVES_SMT,
    SHARED,
    SHARED_POLLING,
    FORCED_APART,
    FORCED_TOGETHER,
    NO_TICK_WRITES,
    GUEST_POLLS,
    HOST_SLEEPS,
    NO_HALT_EXITS,
    LAYOUTS
};

static const struct layout {
    uint32_t sockets, cores, threads;
    const char *settings;
    enum layout_index baseline;
    double published; /* UnixBench's score, as Wanpeng Li posted it on 22 January 2018 */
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

static struct phrase shape_of(const struct layout *layout, uint32_t vcpus)
{
    uint32_t rest = vcpus / ((layout->sockets + layout->cores) * layout->threads);

    return phrase_of("%ux%ux%u", layout->sockets ?: rest, layout->cores ?: rest, layout->threads);
}

static int plan(struct study *study, struct error *error)
{
    uint32_t vcpus = topology_vcpus(&study->settings.topology);
    struct study_row *rows = study->rows;

    if (vcpus < PUBLISHED_VCPUS || vcpus % VCPUS_STEP)
        return error_input(error,
                           "--smp: the study's layouts need 8, 12, 16 or more vCPUs in steps of "
                           "%d, not %u; only two of them are ever busy",
                           VCPUS_STEP, vcpus);
    for (const struct layout *layout = layouts; layout < layouts + LAYOUTS; layout++) {
        struct phrase shape = shape_of(layout, vcpus);
        struct study_row row = {
            phrase_of("%s%s%s", shape.text, *layout->settings ? " " : "", layout->settings),
            "sched.pingpong", phrase_of("smp=%s %s", shape.text, layout->settings),
            .baseline = layout == layouts ? NULL : &rows[layout->baseline], .about = layout};

        TRY(study_add(study, row, error));
    }
    rows[FORCED_APART].rival = &rows[SOCKETS];
    rows[FORCED_TOGETHER].rival = &rows[SHARED];
    return 0;
}

static double switches_per_second(const struct study_row *row)
{
    return round(row_figure(row, "metrics/switches_per_second"));
}

static double switch_ns(const struct study_row *row)
{
    return row_median(row) / SWITCHES;
}

static double published(const struct study_row *row)
{
    const struct layout *layout = row->about;
    bool same_size = topology_vcpus(&row->study->settings.topology) == PUBLISHED_VCPUS;

    return same_size && layout->published > 0 ? layout->published : NAN;
}

#define PER_SWITCH(name) "metrics/" name "_per_switch"

static void add_tables(struct study *study)
{
    add_table(study, 0,
              "Context switches, by sockets x cores x threads (published: UnixBench's score on "
              "another machine; Wanpeng Li, linux-kernel, 22 January 2018)",
              COLUMNS({"guest", .text = cell_label}, {"switches/s", .figure = switches_per_second},
                      {"median ns", .figure = switch_ns}, {"against", .text = cell_baseline},
                      {"time", .text = cell_verdict}, {"published", .figure = published}));
    add_table(study, 0, "Events in each switch (the last three are KVM's counts)",
              COLUMNS({"guest", .text = cell_label}, {"remote", PER_SWITCH("remote_wakes")},
                      {"IPIs", PER_SWITCH("ipis")}, {"HLTs", PER_SWITCH("halts")},
                      {"timer writes", PER_SWITCH("timer_writes")},
                      {"HLT exits", PER_SWITCH("halt_exits")}, {"polled", PER_SWITCH("polled")},
                      {"exits", PER_SWITCH("exits")}));
    add_table(study, 0, "Where the time of a switch goes (mean ns)",
              COLUMNS({"guest", .text = cell_label}, {"total", PER_SWITCH("ns")},
                      {"work", PER_SWITCH("work_ns")}, {"IPI", PER_SWITCH("ipi_ns")},
                      {"HLT", PER_SWITCH("halt_ns")}, {"timer", PER_SWITCH("timer_ns")},
                      {"unexplained", PER_SWITCH("unexplained_ns")}));
}

static double percent_of_switch(const struct study_row *row, const char *part)
{
    return 100 * row_figure(row, part) / row_figure(row, PER_SWITCH("ns"));
}

static void conclude_effect(struct study *study)
{
    static const char *const answers[] = {
        [VERDICT_INCONCLUSIVE] = "These runs cannot tell whether this host shows the effect",
        [VERDICT_SAME] = "This host does not show the effect",
        [VERDICT_FASTER] = "This host shows the opposite of the effect",
        [VERDICT_SLOWER] = "This host shows the effect",
    };
    const struct study_row *sockets = &study->rows[SOCKETS], *shared = &study->rows[SHARED];
    struct judgement effect = against_baseline(shared);

    add_conclusion(study, "%s. %s against %s: %s.",
                   effect.tested ? answers[effect.verdict] : "The effect could not be tested",
                   shared->label.text, sockets->label.text, effect.text.text);
    if (!effect.tested)
        return;
    add_conclusion(study,
                   "A switch takes %.0f ns, %.2f IPIs and %.2f HLTs where the vCPUs share a cache, "
                   "and %.0f ns, %.2f IPIs and %.2f HLTs where they do not.",
                   switch_ns(shared), row_figure(shared, PER_SWITCH("ipis")),
                   row_figure(shared, PER_SWITCH("halts")), switch_ns(sockets),
                   row_figure(sockets, PER_SWITCH("ipis")),
                   row_figure(sockets, PER_SWITCH("halts")));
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
    if (!(row_figure(&study->rows[SHARED], PER_SWITCH("polled")) >= HARDLY_EVER))
        study->rows[HOST_SLEEPS].doubt = "no halt ended while the host polled";
    add_tables(study);
    conclude_effect(study);
    conclude_cause(study);
    add_differences(study);
}

const struct study_spec topology_study = {
    .name = "topology",
    .title = "Why does the guest's topology change the cost of a context switch?",
    .defaults = "smp=8 runs=15 time=200ms",
    .quick = "runs=8 time=30ms",
    .probes = {"sched.pingpong"},
    .interprets = {"smp"},
    .plan = plan,
    .conclude = conclude,
};
