#include "bench/compare/causes.h"

#include "bench/document/allocate.h"

#define NOTABLE_PERCENT 20
#define NOTABLE_RATE 5 /* a second; less than that explains nothing */

const struct cause causes[] = {
    {"exits_per_second", "exits"},
    {"halt_exits_per_second", "halt exits", true},
    {"msr_write_exits_per_second", "MSR writes", true},
    {"sysreg_exits_per_second", "system registers", true},
    {"irq_exits_per_second", "host interrupts", true},
    {"fault_exits_per_second", "page faults", true},
    {"hypercall_exits_per_second", "hypercalls", true},
    {"wfe_exits_per_second", "WFE exits", true},
    {"unnamed_exits_per_second", "unnamed exits", true},
    {"halts_polled_per_second", "halts that polled"},
    {"halts_slept_per_second", "halts that slept"},
    {"ipis_per_second", "IPIs"},
    {"shootdowns_per_second", "TLB shootdowns"},
    {"host_cores", "host CPU, in cores"},
    {0},
};

/* A cause is judged as any figure is: as the runs of a result. */
static json_t *as_result(const json_t *result, const struct cause *cause)
{
    return temporary(json_pack("{ss s{sO?}}", "status", "ok", "run_figures", "mean",
                               json_at(json_at(result, "run_figures"), cause->metric)));
}

json_t *changed_causes(const json_t *before, const json_t *after, double alpha)
{
    const struct compare_options options = {alpha, NOTABLE_PERCENT, NAN, COMPARE_MEAN};
    json_t *changed = json_array();

    for (const struct cause *cause = causes; cause->metric; cause++) {
        struct result_pair pair = {{as_result(before, cause)}, {as_result(after, cause)}};
        bool is_rate = cause[1].metric;

        compare_pairs(&pair, 1, &options, NULL);
        if (pair.comparison.runs_needed)
            return json_finish(changed, false);
        if (pair.comparison.verdict >= VERDICT_FASTER &&
            (!is_rate || fabs(pair.after.figure - pair.before.figure) >= NOTABLE_RATE))
            json_push(changed, json_pack("{ss so so}", "cause", cause->title, "before",
                                         json_figure(pair.before.figure), "after",
                                         json_figure(pair.after.figure)));
    }
    return changed;
}
