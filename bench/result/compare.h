/*
 * The only path from results to a verdict: compare, sweep and the studies all call
 * compare_pairs(), so they judge the same data alike. See docs/reference/comparing.md.
 */
#pragma once

#include "bench/result/fields.h"
#include "bench/stats/verdict.h"

/* The figures of a result that can be compared. All are costs: more is worse. */
enum compare_metric {
    COMPARE_P50,
    COMPARE_P99,
    COMPARE_MEAN,
    COMPARE_EXITS,       /* in each operation */
    COMPARE_CPU,         /* host CPU time for each operation */
    COMPARE_TIME_PER_OP, /* of a VM group: the run's duration over all its VMs' operations */
};

/* Those that --metric takes, in the order of the enumeration and ended by NULL. */
extern const char *const compare_metric_names[];

struct standard {
    double alpha;      /* the risk of any false alarm in a family of pairs */
    double min_effect; /* in percent */
    double fail_above; /* in percent; NAN for no gate */
    enum compare_metric metric;
    enum design design;
};

#define DEFAULT_STANDARD ((struct standard){DEFAULT_ALPHA, DEFAULT_MIN_EFFECT, NAN, COMPARE_P50})

enum pair_status {
    PAIR_UNMEASURED, /* a side is NULL, skipped or failed, or lacks the metric */
    PAIR_DISPROVEN,  /* judged, but a side's proof is NO, so its figure is of some other path */
    PAIR_JUDGED,
};

/* What stands in the way of a verdict, or of passing the gate. */
enum doubt {
    DOUBT_NONE,
    DOUBT_MISSING,    /* the pair is unmeasured */
    DOUBT_NOISE,      /* more runs or boots can help */
    DOUBT_RESOLUTION, /* they cannot: the step of the measurement is too coarse for the limit */
    DOUBT_TOTALS,     /* a file has the metric only for all its runs together */
    DOUBT_PROOF,      /* the results do not all have the same proof */
    DOUBT_EXITS,      /* an operation takes more exits than it did */
};

struct pair_side {
    /* Set by the caller, and may be NULL. For DESIGN_BOOTS it is a list, with one for each boot. */
    const json_t *result;
    double median; /* of the runs' figures, or the mean of the boots' medians; NAN if unmeasured */
    size_t runs;
    enum proof proof; /* the weakest */
    double exits;     /* in each operation; NAN if unknown */
};

struct result_pair {
    struct pair_side before, after;
    enum pair_status status;
    struct comparison comparison; /* if unmeasured: inconclusive, with a change of NAN */
    double p_adjusted;            /* by Holm's correction */
    enum gate gate;
    enum doubt doubt;
    bool proof_changed;
    bool from_totals;    /* each result gave one figure, as one of them has none for its runs */
    size_t boots_needed; /* on each side, for the gate's limit or else the minimum effect */
};

/*
 * Fills in each pair from its two sides. The pairs are one family: those that were measured share
 * the risk of a false alarm. `host` is the document's, and gives the counter's resolution.
 */
int compare_pairs(struct result_pair *pairs, size_t count, const struct standard *standard,
                  const json_t *host, struct error *error);

/* The side's result from one boot, or NULL past the last. A single result is one boot. */
const json_t *side_result(const struct pair_side *side, size_t boot);

double counter_resolution_ns(const json_t *host);
