/* Linux's own TLB shootdowns, with and without KVM's paravirtual flush on offer. */
#include "bench/studies/common/tables.h"
#include "bench/studies/linux/specs.h"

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
static int plan(struct study *study, struct error *error)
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

static void conclude_gain(struct study *study, struct study_row *row)
{
    const struct study_row *plain = row->baseline;

    if (!row->doubt && row_figure(row, "counters/preemption_reported") == 0)
        row->doubt = "KVM never marked a vCPU as preempted";
    if (!row->doubt && row_rate(row, "counters/tlb_flush") <= row_rate(plain, "counters/tlb_flush"))
        row->doubt = "the guest left no flush to KVM";

    struct judgement gain = against_baseline(row);
    add_conclusion(study, "'%s' against '%s': %s.", row->label.text, plain->label.text,
                   gain.text.text);
    if (gain.tested)
        add_conclusion(study,
                       "There, IPIs for a shootdown went from %.3f to %.3f, p99 from %.0f ns to "
                       "%.0f ns, and the mean from %.0f ns to %.0f ns.",
                       ipis(plain), ipis(row), row_figure(plain, "p99"), row_figure(row, "p99"),
                       row_figure(plain, "mean"), row_figure(row, "mean"));
}

static void conclude(struct study *study)
{
    for (struct study_row *row = study->rows; row < study_end(study); row++)
        if (row->baseline)
            conclude_gain(study, row);
    add_bars(study,
             add_table(study, 0, "A shootdown in Linux, by overcommit",
                       COLUMNS({"row", .text = cell_label}, {"p50 ns", "p50"}, {"p99 ns", "p99"},
                               {"max ns", "max"}, {"mean ns", "mean"},
                               {"time against off", .text = cell_verdict})),
             "mean ns", "ns");
    add_table(study, 0, "Counts (the last two are KVM's preemption_reported and tlb_flush)",
              COLUMNS({"row", .text = cell_label}, {"shootdowns", "operations"},
                      {"IPIs", "guest/tlb_shootdowns"},
                      {"preempted", "counters/preemption_reported"},
                      {"flushes", "counters/tlb_flush"}));
    add_difference(study, "This is the form that Linux and KVM have today, which spares only "
                          "preempted vCPUs their IPI. Nikunj Dadhania's protocol, and its cost to "
                          "every exit, are in the study without --kernel.");
    add_difference(study, "The verdict is on the time for each shootdown over all VMs, since a "
                          "median hides the waits for a preempted vCPU. --vms applies only to the "
                          "overcommitted rows.");
}

const struct study_spec pv_flush_on_linux = {
    .name = "pv-flush",
    .title = "What does a paravirtual TLB flush gain?",
    .defaults = "smp=2 overcommit=2 runs=8 time=1s",
    .quick = "runs=5 time=200ms",
    .probes = {"linux.shootdown"},
    .interprets = {"overcommit"},
    .metric = COMPARE_TIME_PER_OP,
    .plan = plan,
    .conclude = conclude,
};
