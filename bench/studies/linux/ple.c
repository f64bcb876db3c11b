/* Pause-loop exits and paravirtual spinlocks, for a spinlock of Linux's own. */
#include "bench/studies/common/pause_exits.h"
#include "bench/studies/common/tables.h"
#include "bench/studies/linux/specs.h"
#include "vmm/arch.h"

#define THOUSAND 1000.0

enum way {
    EXITS_ON,
    EXITS_OFF,
    PV_SPINLOCKS,
    WAYS
};

/* Where KVM has no paravirtual spinlocks, there are none to withhold or to offer. */
static int add_ratio(struct study *study, uint64_t ratio, struct error *error)
{
    static const char *const names[WAYS] = {"exits on", "exits off", "PV spinlocks"};
    const struct study_row *exits_on = study_end(study);

    for (enum way way = EXITS_ON; way < WAYS; way++) {
        struct study_row row = {
            phrase_of("%zux %s", (size_t)ratio, names[way]),
            ARCH_NO_PV_SPINLOCKS || way != PV_SPINLOCKS ? "linux.lock" : NULL,
            phrase_of("overcommit=%zu %s %s", (size_t)ratio,
                      ARCH_NO_PV_SPINLOCKS && way != PV_SPINLOCKS ? "pv-spinlocks=off" : "",
                      way == EXITS_OFF ? "disable-exits=pause" : ""),
            .baseline = way == EXITS_ON ? NULL : exits_on};

        TRY(study_add(study, row, error));
    }
    return 0;
}

static int plan(struct study *study, struct error *error)
{
    const struct settings *settings = &study->settings;

    if (settings_parameter(settings, "pv-spinlocks") || settings->disabled_exits & DISABLE_PAUSE)
        return error_input(error, "the study itself varies --set pv-spinlocks and --disable-exits "
                                  "pause; for one way of waiting, use 'exitlab run linux.lock'");
    TRY(choose_contenders(study, error));
    TRY(add_ratio(study, 1, error));
    return settings->overcommit > 1 ? add_ratio(study, settings->overcommit, error) : 0;
}

static void conclude(struct study *study)
{
    bool enabled = add_pause_parameters(study);

    for (struct study_row *group = study->rows; group < study_end(study); group += WAYS) {
        if (!took_pause_exits(&group[EXITS_ON], &group[EXITS_OFF], enabled))
            group[EXITS_OFF].doubt = "no pause exit could be shown";
        if (row_figure(&group[PV_SPINLOCKS], "counters/hypercalls") == 0)
            group[PV_SPINLOCKS].doubt = "no vCPU made a hypercall to kick another";
        for (const struct study_row *row = &group[EXITS_OFF]; row < group + WAYS; row++)
            if (row->probe)
                add_conclusion(study, "'%s' against '%s': %s.", row->label.text, group->label.text,
                               against_baseline(row).text.text);
    }
    add_bars(study,
             add_table(study, 0,
                       "Thousands of acquisitions a second by each VM's timed thread, over all VMs",
                       COLUMNS({"waiting", .text = cell_label}, THROUGHPUT_COLUMNS(THOUSAND),
                               {"time against exits on", .text = cell_verdict})),
             "median", "k/s");
    add_table(study, ROW_MEASURED, "Fairness between VMs (1 is even), and counts over all runs",
              COLUMNS({"row", .text = cell_label}, {"VMs", "config/vms"},
                      {"VM fair", "metrics/fairness"}, {"acquired", "guest/lock_acquisitions"},
                      {"hypercalls", "counters/hypercalls"},
                      {"yields", "counters/directed_yield_successful"},
                      {"other exits", .figure = pause_exits}));
    add_ple_differences(study);
}

const struct study_spec ple_on_linux = {
    .name = "ple",
    .title = "Do pause-loop exits help a contended spinlock?",
    .defaults = "overcommit=2 runs=8 time=1s warm-up=200ms",
    .quick = "runs=5 time=100ms warm-up=20ms",
    .probes = {"linux.lock"},
    .interprets = {"overcommit"},
    .metric = COMPARE_TIME_PER_OP,
    .plan = plan,
    .conclude = conclude,
};
