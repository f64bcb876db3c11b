/* Why a context-switch benchmark ran three times as fast with one core a socket. */
#include "bench/studies/common/layouts.h"
#include "bench/studies/common/tables.h"
#include "bench/studies/linux/specs.h"

#define HARDLY_EVER 0.01 /* in a switch */

static int plan(struct study *study, struct error *error)
{
    struct study_row *rows = study->rows;

    TRY(layouts_check(study, error));
    for (const struct layout *layout = layouts; layout < layouts + LAYOUTS; layout++) {
        struct study_row row = {
            layout_label(study, layout), "sched.pingpong",
            phrase_of("smp=%s %s", layout_shape(study, layout).text, layout->settings),
            .baseline = layout == layouts ? NULL : &rows[layout->baseline], .about = layout};

        TRY(study_add(study, row, error));
    }
    rows[FORCED_APART].rival = &rows[SOCKETS];
    rows[FORCED_TOGETHER].rival = &rows[SHARED];
    return 0;
}

#define PER_SWITCH(name) "metrics/" name "_per_switch"

static void add_tables(struct study *study)
{
    add_speeds(study);
    add_table(study, 0, "Events in each switch (the last three are KVM's counts)",
              COLUMNS({"guest", .text = cell_label}, {"remote", PER_SWITCH("remote_wakes")},
                      {"IPIs", PER_SWITCH("ipis")}, {"HLTs", PER_SWITCH("halts")},
                      {"timer writes", PER_SWITCH("timer_writes")},
                      {"HLT exits", PER_SWITCH("halt_exits")}, {"polled", PER_SWITCH("polled")},
                      {"exits", PER_SWITCH("exits")}));

    json_t *parts =
        add_table(study, 0, "Where the time of a switch goes (mean ns)",
                  COLUMNS({"guest", .text = cell_label}, {"total", PER_SWITCH("ns")},
                          {"work", PER_SWITCH("work_ns")}, {"IPI", PER_SWITCH("ipi_ns")},
                          {"HLT", PER_SWITCH("halt_ns")}, {"timer", PER_SWITCH("timer_ns")},
                          {"unexplained", PER_SWITCH("unexplained_ns")}));
    add_chart(study, parts,
              json_pack("{ss s[sssss] ss}", "kind", "stacked", "values", "work", "IPI", "HLT",
                        "timer", "unexplained", "unit", "ns"));
}

static double percent_of_switch(const struct study_row *row, const char *part)
{
    return 100 * row_figure(row, part) / row_figure(row, PER_SWITCH("ns"));
}

static void conclude_parts(struct study *study)
{
    const struct study_row *sockets = &study->rows[SOCKETS], *shared = &study->rows[SHARED];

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
    if (conclude_effect(study, &study->rows[SHARED]))
        conclude_parts(study);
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
    .on_linux = &topology_on_linux,
    .model = "a scheduler of ours with one rule stands in for Linux's",
    .plan = plan,
    .conclude = conclude,
};
