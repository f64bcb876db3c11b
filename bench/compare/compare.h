/*
 * The only path from results to a verdict: compare, sweep and the studies all call
 * compare_pairs(), so they judge the same data alike. See docs/reference/comparing.md.
 */
#pragma once

#include "bench/compare/metric.h"
#include "bench/compare/verdict.h"
#include "bench/util/proof.h"

struct compare_options {
    double alpha;      /* the risk of any false alarm in a family of pairs */
    double min_effect; /* in percent */
    double fail_above; /* in percent; NAN for no gate */
    enum compare_metric metric;
    enum design design;
    bool ticks;
    bool drifts;     /* nothing shows how far the host drifted between the sides */
    bool alternates; /* the nth boots of the two sides were taken one right after the other */
};

#define DEFAULT_COMPARE_OPTIONS ((struct compare_options){DEFAULT_ALPHA, DEFAULT_MIN_EFFECT, NAN})

/* What stands in the way of a verdict, or of passing the gate. */
enum doubt {
    DOUBT_NONE,
    DOUBT_MISSING,    /* a side is absent, skipped or failed, or lacks the metric */
    DOUBT_NOISE,      /* more runs or boots can help */
    DOUBT_DRIFT,      /* only boots that alternate can */
    DOUBT_RESOLUTION, /* nothing can: the step of the measurement is too coarse for the limit */
    DOUBT_PROOF,      /* a proof is NO, or the results do not all have the same one */
    DOUBT_EXITS,      /* an operation takes more exits than it did */
    DOUBT_UNTESTED,   /* the figures do not answer the question: see `untested` */
};

struct pair_side {
    /* Set by the caller, and may be NULL. For DESIGN_BOOTS it is a list, with one for each boot. */
    const json_t *result;

    struct series values; /* each run's figure, or each boot's median; a temporary */
    double figure;        /* their median, or the mean of the boots'; NAN if unmeasured */
    size_t runs;
    enum proof proof; /* the weakest */
    double exits;     /* in each operation; NAN if unknown */
};

struct result_pair {
    struct pair_side before, after;
    const char *untested; /* why no verdict may be given, or NULL; the caller may set it too */

    enum compare_metric metric;
    struct comparison comparison; /* if unmeasured: inconclusive, with a change of NAN */
    double p_adjusted;            /* by Holm's correction */
    enum gate gate;
    enum doubt doubt;
    bool proof_changed;
    size_t boots_needed; /* on each side, for the gate's limit or else the minimum effect */
};

/*
 * Fills in each pair from its two sides. The pairs are one family: those that were measured share
 * the risk of a false alarm. `host` is the document's, and gives the counter's resolution.
 */
void compare_pairs(struct result_pair *pairs, size_t count, const struct compare_options *options,
                   const json_t *host);

/* Takes back a measured pair's verdict, for a reason that must outlive the pair. */
void pair_not_tested(struct result_pair *pair, const char *reason);

/* The side's result from one boot, or NULL past the last. A single result is one boot. */
const json_t *side_result(const struct pair_side *side, size_t boot);

double counter_resolution_ns(const json_t *host);
