/* Student's t, for boots, which are too few for a rank test. It assumes normal values. */
#pragma once

#include "bench/stats/series.h"

struct student {
    double difference; /* of the means: after - before */
    double standard_error;
    double stddev; /* of one value */
    size_t degrees;
};

/* Two independent series of equal spread. */
struct student student_apart(const struct series *before, const struct series *after);
/* `differences` has one value for each pair. Whatever both of a pair share drops out. */
struct student student_paired(const struct series *differences);

/* The t that is exceeded, in either direction, with probability `alpha`. */
double student_critical(size_t degrees_of_freedom, double alpha);
/* The reverse: how often chance alone gives so large a difference. */
double student_p_value(size_t degrees_of_freedom, double difference, double standard_error);
