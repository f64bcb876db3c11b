/* Rafael Aquini's yield test, and the flush that his patch keeps local, in Linux. */
#include "bench/studies/common/tables.h"
#include "bench/studies/linux/specs.h"

#define PUBLISHED_SWITCHES 32000

enum table {
    YIELD = 1,
    FLUSH = 2,
};

static int plan(struct study *study, struct error *error)
{
    uint32_t others = topology_vcpus(&study->settings.topology) - 1;
    struct study_row yield = {{"yield"}, "linux.yield", .tables = YIELD};
    struct study_row one = {{"shootdown x1"}, "linux.shootdown", {"targets=1"}, .tables = FLUSH};
    struct study_row all = {phrase_of("shootdown x%u", others),
                            "linux.shootdown",
                            {"targets=all"},
                            .baseline = &study->rows[1],
                            .tables = FLUSH};

    if (!others)
        return error_input(error, "--smp: a shootdown needs at least 2 vCPUs");
    TRY(study_add(study, yield, error));
    TRY(study_add(study, one, error));
    return others > 1 ? study_add(study, all, error) : 0;
}

/* A sample is a round, in which each thread yields once. */
static double switch_ns(const struct study_row *row)
{
    return row_median(row) / row_figure(row, "config/yielders");
}

static double published_test_ns(const struct study_row *row)
{
    return PUBLISHED_SWITCHES * switch_ns(row);
}

static void conclude(struct study *study)
{
    const struct study_row *yield = &study->rows[0], *one = &study->rows[1];

    for (struct study_row *row = study->rows; row < study_end(study); row++)
        if (row_warns(row, "shared-cpu") && row != yield)
            row->doubt = "its vCPUs share a host CPU";
    add_table(study, YIELD, "Threads that yield to each other on one CPU",
              COLUMNS({"row", .text = cell_label}, {"threads", "config/yielders"},
                      {"switch ns", .figure = switch_ns},
                      {"32,000 switches ns", .figure = published_test_ns},
                      {"exits a round", "metrics/exits_per_op"}));
    add_table(study, FLUSH, "Taking a page away from threads on xN other CPUs",
              COLUMNS({"row", .text = cell_label}, {"median ns", .figure = row_median},
                      {"p99 ns", "p99"}, {"IPIs", "metrics/ipis_per_op"},
                      {"exits", "metrics/exits_per_op"}, {"time", .text = cell_verdict}));
    if (row_holds(yield))
        add_conclusion(study, "In the yield test a switch takes %.0f ns.", switch_ns(yield));
    if (row_holds(one))
        add_conclusion(study, "A flush that reaches one other CPU takes %.0f ns and %.2f IPIs.",
                       row_median(one), row_figure(one, "metrics/ipis_per_op"));
    if (one + 1 < study_end(study))
        add_conclusion(study, "'%s' against '%s': %s.", one[1].label.text, one->label.text,
                       against_baseline(one + 1).text.text);
    add_conclusion(study, "One kernel gives no break-even. Save a result file with and without the "
                          "patch, and join them with 'exitlab compare'.");
    add_difference(study,
                   "Published, for 32 bare arm64 cores (Rafael Aquini, linux-kernel, 3 March "
                   "2020): about 32,000 switches took 0.12304 s without the patch, and "
                   "0.12595 s with it. Here Linux is a guest.");
}

const struct study_spec tlbi_on_linux = {
    .name = "tlbi",
    .title = "Does it pay to keep a TLB invalidation local, at a price for each task switch?",
    .defaults = "smp=4 runs=10 time=200ms",
    .quick = "runs=5 time=50ms",
    .probes = {"linux.yield", "linux.shootdown"},
    .plan = plan,
    .conclude = conclude,
};
