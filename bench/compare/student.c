#include "bench/compare/student.h"

#include <float.h>
#include <math.h>

/* P(|T| < sqrt(degrees) * tan(angle)), which for whole degrees is a finite sum of cosine powers. */
static double central_probability(size_t degrees, double angle)
{
    bool odd = degrees % 2;
    double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
    for (size_t power = odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_critical(size_t degrees_of_freedom, double alpha)
{
    if (degrees_of_freedom == 0)
        return INFINITY;
    double low = 0, high = M_PI_2;
    for (int bit = 0; bit < DBL_MANT_DIG; bit++) {
        double middle = (low + high) / 2;
        if (central_probability(degrees_of_freedom, middle) < 1 - alpha)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)degrees_of_freedom) * tan(high);
}

double student_p_value(size_t degrees_of_freedom, double difference, double standard_error)
{
    double angle = atan2(fabs(difference), standard_error * sqrt((double)degrees_of_freedom));
    return degrees_of_freedom ? fmax(0, 1 - central_probability(degrees_of_freedom, angle)) : 1;
}

static double sum_of_squares(const struct series *series)
{
    double stddev = series_stddev(series);
    return stddev * stddev * (double)(series->count - 1);
}

struct student student_apart(const struct series *before, const struct series *after)
{
    size_t degrees = before->count + after->count - 2;
    double stddev =
        sqrt((sum_of_squares(before) + sum_of_squares(after)) / fmax(1, (double)degrees));

    return (struct student){series_mean(after) - series_mean(before),
                            stddev * sqrt(1 / (double)before->count + 1 / (double)after->count),
                            stddev, degrees};
}

struct student student_paired(const struct series *differences)
{
    double stddev = series_stddev(differences);

    return (struct student){series_mean(differences), stddev / sqrt((double)differences->count),
                            stddev / M_SQRT2, differences->count - 1};
}
