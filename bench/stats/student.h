/*
 * Student's t with a pooled deviation: for the lines under ministat's `x + *` table, and for boots,
 * which are too few for a rank test. It assumes normal values of equal spread.
 */
#pragma once

#include "bench/stats/series.h"

struct student {
    double difference; /* of the means: after - before */
    double margin;     /* the interval is difference +/- margin; infinite for two single runs */
    double pooled_stddev;
    double standard_error; /* of the difference */
    bool differs;          /* the interval leaves out 0 */
};

/* Two-sided: `alpha` is 0.05 for 95% confidence. */
struct student student_test(const struct series *before, const struct series *after, double alpha);

/* The t that is exceeded, in either direction, with probability `alpha`. */
double student_critical(size_t degrees_of_freedom, double alpha);

/* The reverse: how often chance alone gives so large a difference. */
double student_p_value(size_t degrees_of_freedom, double difference, double standard_error);
