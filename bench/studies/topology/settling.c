#include "bench/studies/topology/settling.h"

#include <stdlib.h>

#include "bench/measure/workload.h"
#include "bench/studies/common/tables.h"
#include "vmm/clock.h"

#define AGREEING_PHASES 3
#define MAX_PHASES 10
#define AGREEMENT 0.25 /* the widest spread of the share of round trips on one CPU */

static const struct metric settled = {"settled", "flag", MERGE_MIN, METRIC_INTEGER};
static const struct metric settled_share = {"settled_share", "share", MERGE_MEAN};
static const struct metric settling_ns = {"settling_ns", "ns", MERGE_MAX, METRIC_INTEGER};

/* One more untimed phase, as long as a timed one. */
static int watch_phase(struct run *run, double *share, struct error *error)
{
    const uint64_t *counts = ((const struct workload *)run->guest_state)->counted.counters;
    uint64_t together = counts[COUNTER_SAME_CPU], handovers = counts[COUNTER_HANDOVERS];
    struct phase phase = run->timed;

    phase.timed = false;
    TRY(run_phase(run, phase, error));
    *share = SWITCHES * (double)(counts[COUNTER_SAME_CPU] - together) /
             (double)(counts[COUNTER_HANDOVERS] - handovers);
    return 0;
}

static bool latest_agree(const double *shares, size_t count)
{
    double least = INFINITY, most = -INFINITY;

    if (count < AGREEING_PHASES)
        return false;
    for (size_t i = count - AGREEING_PHASES; i < count; i++) {
        least = fmin(least, shares[i]);
        most = fmax(most, shares[i]);
    }
    return most - least <= AGREEMENT;
}

static int settle(void *context, struct run *run, struct error *error)
{
    struct metrics *metrics = &run->statistics->metrics;
    uint64_t warm_up_began_ns = run->started_ns;
    double shares[MAX_PHASES];
    size_t count = 0;

    (void)context;
    do {
        TRY(watch_phase(run, &shares[count++], error));
    } while (count < MAX_PHASES && !latest_agree(shares, count));
    metrics_record(metrics, &settled, latest_agree(shares, count));
    metrics_record(metrics, &settled_share, shares[count - 1]);
    metrics_record(metrics, &settling_ns, (double)(monotonic_ns() - warm_up_began_ns));
    return 0;
}

int settling_attach(const struct study_row *row, struct error *error)
{
    struct observer *observer = malloc(sizeof(*observer));

    if (!observer)
        return error_no_memory(error);
    *observer = (struct observer){.context = observer, .warmed_up = settle, .release = free};
    measurement_observe(row->measurement, observer);
    return 0;
}

bool is_steady(const struct study_row *row)
{
    double drift =
        row_figure(row, "metrics/same_cpu_share") - row_figure(row, "metrics/settled_share");

    return row_figure(row, "metrics/settled") > 0 && fabs(drift) <= AGREEMENT &&
           !row_warns(row, "placement-unsteady");
}
