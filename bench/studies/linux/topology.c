/* Wanpeng Li's six guests, on the real scheduler. */
#include <elf.h>

#include "bench/studies/common/layouts.h"
#include "bench/studies/common/tables.h"
#include "bench/studies/linux/settling.h"
#include "bench/studies/linux/specs.h"
#include "vmm/linux/arch.h"

#define MOSTLY 50 /* percent of the round trips */

static const struct parameter which = {
    "layouts", "all six guests, or only a socket for each vCPU against one socket for all",
    CHOICES("all", "extremes"), .fallback = "all"};

static int add_layout(struct study *study, const struct layout *layout, struct error *error)
{
    struct study_row row = {
        layout_label(study, layout), "linux.pipe",
        phrase_of("smp=%s", layout_shape(study, layout).text),
        .baseline = study_row(study, layout_label(study, &layouts[layout->baseline]).text),
        .about = layout};

    if (*layout->settings) /* arm64 has another name for idle=poll */
        row.append = arch_linux.machine == EM_AARCH64 ? "nohlt nohz=off" : layout->settings;
    TRY(study_add(study, row, error));
    return settling_attach(study_end(study) - 1, error);
}

static int plan(struct study *study, struct error *error)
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

static void add_tables(struct study *study)
{
    add_speeds(study);

    json_t *events = add_table(
        study, 0,
        "Round trips on one CPU, and events in each switch, beside what the model predicts",
        COLUMNS({"guest", .text = cell_label}, {"one CPU %", .figure = together},
                {"model %", .figure = model_together}, {"IPIs", .figure = ipis},
                {"HLT exits", "metrics/halt_exits_per_op", .unit = SWITCHES},
                {"model, each", .figure = model_ipis}, {"steady", .text = steadiness}));

    add_chart(
        study, events,
        json_pack("{ss s[ss] ss}", "kind", "bars", "values", "one CPU %", "model %", "unit", "%"));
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

static void conclude(struct study *study)
{
    const struct study_row *shared = study_row(study, layout_label(study, &layouts[SHARED]).text);
    const struct study_row *sockets = shared->baseline;

    if (row_holds(sockets) && row_holds(shared))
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
    add_tables(study);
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

const struct study_spec topology_on_linux = {
    .name = "topology",
    .title = "Why does the guest's topology change the cost of a context switch?",
    .defaults = "smp=8 runs=6 warm-up=8s time=1s",
    .quick = "runs=1",
    .parameters = {&which},
    .probes = {"linux.pipe"},
    .interprets = {"smp"},
    .plan = plan,
    .conclude = conclude,
};
