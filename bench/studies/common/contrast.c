/* Whether two of a study's results differ, in words. */
#include "bench/result/fields.h"
#include "bench/stats/verdict.h"
#include "bench/studies/common/write_up.h"
#include "vmm/text.h"

double result_median(const json_t *result)
{
    struct series series;
    struct error error;

    if (result_series(result, &series, &error) < 0)
        return NAN;

    double median = series_median(&series);
    series_free(&series);
    return median;
}

static int compare_results(const json_t *before, const json_t *after, size_t comparisons,
                           struct comparison *comparison, struct error *error)
{
    double tick = result_figure(before, "max") / result_figure(before, "ticks/max") /
                  result_figure(before, "repeat");
    struct criteria criteria = {DEFAULT_ALPHA, comparisons, DEFAULT_MIN_EFFECT,
                                isfinite(tick) ? tick : 0};
    struct series first = {0}, second = {0};
    int status = result_series(before, &first, error);

    if (status == 0)
        status = result_series(after, &second, error);
    if (status == 0)
        status = compare_series(&first, &second, &criteria, comparison, error);
    series_free(&first);
    series_free(&second);
    return status;
}

struct contrast contrast_results(struct write_up *write_up, const json_t *before,
                                 const json_t *after, size_t comparisons)
{
    static const enum effect effects[] = {[VERDICT_INCONCLUSIVE] = EFFECT_UNDECIDED,
                                          [VERDICT_SAME] = EFFECT_NONE,
                                          [VERDICT_FASTER] = EFFECT_FASTER,
                                          [VERDICT_SLOWER] = EFFECT_SLOWER};
    struct comparison found = {0};
    struct error error;

    if (compare_results(before, after, comparisons, &found, &error) < 0) {
        write_up->complete &= error.code != -ENOMEM;
        return (struct contrast){EFFECT_UNMEASURED, NAN, "not measured", "not measured"};
    }

    struct contrast contrast = {effects[found.verdict], found.change.estimate};
    const char *word = verdict_name(found.verdict);

    text_append(contrast.brief, sizeof(contrast.brief), "%+.0f%% %s", contrast.percent, word);
    text_append(contrast.text, sizeof(contrast.text), "%s (time %+.0f%%, ", word, contrast.percent);
    if (found.runs_needed)
        text_append(contrast.text, sizeof(contrast.text), "needs --runs %zu)", found.runs_needed);
    else
        text_append(contrast.text, sizeof(contrast.text), "%.0f%% interval %+.0f%% to %+.0f%%)",
                    100 * (1 - DEFAULT_ALPHA), found.change.low, found.change.high);
    return contrast;
}
