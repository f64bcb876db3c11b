#include <string.h>

#include "bench/document/fields.h"
#include "bench/report/parts.h"

#define SPARK_BINS 16
#define BUCKET_ERROR 1.01 /* p99 may lie a little below the value of its bucket */

struct phrase sparkline(const json_t *series)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double low = fmax(figure_at(series, "min"), 1), high = figure_at(series, "p99");
    double bins[SPARK_BINS] = {0}, tallest = 0;
    const json_t *counts = json_at(series, "histogram/counts");
    struct phrase line = {""};

    each_item(json_at(series, "histogram/values"), i, value) {
        double share = log(json_number_value(value) / low) / log(high / low);
        size_t bin = (size_t)fmin(fmax(share * SPARK_BINS, 0), SPARK_BINS - 1);

        if (json_number_value(value) <= high * BUCKET_ERROR)
            bins[bin] += json_number_value(json_array_get(counts, i));
        tallest = fmax(tallest, bins[bin]);
    }
    for (size_t i = 0; tallest > 0 && isfinite(tallest) && i < SPARK_BINS; i++)
        line = phrase_of("%s%s", line.text, blocks[(size_t)ceil(bins[i] / tallest * 8)]);
    return line;
}

/* Each subject, and the families of probes that belong to it. */
static const char *const subjects[][2] = {
    {"Exits", " exit insn "},    {"HLT", " hlt "},          {"IPIs", " ipi "},
    {"TLB", " tlb tlbi flush "}, {"Controls", " control "}, {"Other"},
};

static size_t subject_of(const json_t *result)
{
    const char *probe = json_text_at(result, "probe");
    struct phrase family = phrase_of(" %.*s ", (int)strcspn(probe, "."), probe);
    size_t subject = 0;

    while (subjects[subject][1] && !strstr(subjects[subject][1], family.text))
        subject++;
    return subject;
}

json_t *by_subject(struct printer *out, const json_t *rows)
{
    json_t *groups = temporary(json_object());
    bool mixed = false;

    each_item(on_terminal(out) ? rows : NULL, i, row)
        mixed |= subject_of(row) != subject_of(json_array_get(rows, 0));
    for (size_t subject = 0; subject < COUNT_OF(subjects); subject++)
        each_item(rows, i, row)
            if (subject == (mixed ? subject_of(row) : 0))
                group_add(groups, mixed ? subjects[subject][0] : "", row);
    return groups;
}
