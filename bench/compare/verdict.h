/*
 * From two series to a verdict, and from verdicts to the gate of `compare --fail-above`.
 *
 * A claim of change and a claim of no change each need evidence; what has neither is inconclusive.
 *
 *   slower, faster  the test is significant at alpha / comparisons, and the change is past the
 *                   minimum effect
 *   same            the whole interval lies within the minimum effect
 *
 * Only the first is corrected for the number of comparisons. Any one false alarm spoils a report,
 * so their chances add up; but "nothing changed" needs every interval to agree, the guilty one
 * included, so its risk is that of one interval.
 */
#pragma once

#include "bench/compare/ranks.h"

enum change_verdict {
    VERDICT_INCONCLUSIVE,
    VERDICT_SAME,
    VERDICT_FASTER, /* better: a cost fell, or a score rose */
    VERDICT_SLOWER,
};

const char *verdict_name(enum change_verdict verdict);

#define DEFAULT_ALPHA 0.05
#define DEFAULT_MIN_EFFECT 5.0

#define MIN_BOOTS 6 /* of both sides together: one against five, or three against three */

/* What the unit of evidence is. Each has its own test. */
enum design {
    DESIGN_RUNS,   /* a fresh VM */
    DESIGN_BOOTS,  /* a file, so that the drift between boots is part of the error */
    DESIGN_ROUNDS, /* a pair of runs from one round; valid however often it is looked at */
};

struct comparison {
    /* Set by a test. */
    enum design design;
    /* The estimate is of the two sides' figures. The interval is for 1 - alpha, and holds it. */
    struct change change;
    double shown;   /* the change that must be past a limit: the estimate, or less */
    double p_value; /* not corrected */
    double least_p; /* the lowest p-value that so few runs could give */
    double noise;   /* of boots: their deviation within a side, in percent */
    double drift;   /* what allow_for_drift() added, in percent */

    /* Set by decide(). */
    enum change_verdict verdict;
    double step;           /* as in the criteria; the interval is wider by this much */
    bool higher_is_better; /* likewise */
    bool significant;      /* after correction */
    size_t runs_needed;    /* on each side, if no outcome of so few could be significant; else 0 */
};

/* A side's figure is its median, and for boots its mean. */
struct comparison test_runs(const struct series *before, const struct series *after, double alpha);
/* `differences` is NULL unless the sides' boots alternated; then it has after - before of each. */
struct comparison test_boots(const struct series *before, const struct series *after,
                             const struct series *differences, double alpha);
/* `ratios` has after / before of each round. */
struct comparison test_rounds(const struct series *before, const struct series *after,
                              const struct series *ratios, double alpha);

/*
 * For sides that were measured at different times, with nothing to show how far the host drifted
 * meanwhile. The spread within the sides stands in for that, and widens the interval.
 */
void allow_for_drift(struct comparison *comparison, const struct series *before,
                     const struct series *after);

struct criteria {
    double alpha;       /* in (0, 1): the risk of any false alarm among all comparisons */
    size_t comparisons; /* how many share that risk: all of them, or holm_remaining() */
    double min_effect;  /* in percent */
    /*
     * The step in which runs were measured, in percent, or 0. A coarse counter makes runs agree
     * perfectly while it hides a change of up to one step, or makes a whole step out of a tiny one.
     */
    double step;
    bool higher_is_better;
};

/* Turns the outcome of a test into a verdict. Call it once. */
void decide(struct comparison *comparison, const struct criteria *criteria);

/* False if every change within the interval is too near `limit` for the step to tell the side. */
bool more_runs_can_help(const struct comparison *comparison, double limit);

/*
 * The boots on each side that find a change of twice `limit` percent nine times in ten. 0 if the
 * noise is unknown, or the step hides such a change.
 */
size_t boots_needed(const struct comparison *comparison, const struct criteria *criteria,
                    double limit);

/* Holm's correction: adjusted[i] is the least alpha at which p_values[i] is significant. */
void holm_adjust(const double *p_values, size_t count, double *adjusted);

/*
 * How many of the adjusted values are not significant; at least 1. With this as
 * criteria.comparisons, decide() finds significant just what Holm's procedure does.
 */
size_t holm_remaining(const double *adjusted, size_t count, double alpha);

enum gate {
    GATE_UNDECIDED, /* also right for a result that is missing, skipped or failed on one side */
    GATE_PASS,
    GATE_FAIL,
};

/*
 * Fails a significant slowdown of more than `limit` percent. Passes only if the interval rules
 * one out, from enough runs to have failed. The verdict plays no part: "same" may hide more than a
 * tight limit allows, and "inconclusive" may be in doubt only about how much faster it got.
 */
enum gate gate_check(const struct comparison *comparison, double limit);

/* Combines two gates: one failure fails, and passing takes both. */
enum gate gate_worse(enum gate a, enum gate b);

const char *gate_name(enum gate gate);
