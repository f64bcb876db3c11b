/* Each run's median, a column for each result, as `ministat -C COLUMN` reads them. */
#include <stdlib.h>

#include "bench/report/formats.h"
#include "bench/result/fields.h"

struct column {
    const json_t *result;
    size_t runs, place;
};

/* ministat cannot see an empty cell, so the columns that end early must come last. */
static int by_length(const void *left, const void *right)
{
    const struct column *a = left, *b = right;

    if (a->runs != b->runs)
        return a->runs > b->runs ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

bool write_ministat(FILE *out, const json_t *document, const struct style *style)
{
    const json_t *results = json_object_get(document, "results");
    size_t count = json_array_size(results);
    struct column *columns = calloc(count + 1, sizeof(*columns));

    (void)style;
    if (!columns)
        return false;
    for (size_t i = 0; i < count; i++) {
        const json_t *result = json_array_get(results, i);

        columns[i] = (struct column){result, result_run_count(result), i};
    }
    qsort(columns, count, sizeof(*columns), by_length);
    for (size_t i = 0; i < count; i++) {
        fputs(columns[i].runs ? phrase_of("# column %zu, ns: ", i + 1).text : "# no runs: ", out);
        print_text_line(out, result_title(columns[i].result).text);
    }
    for (size_t run = 0; run < columns[0].runs; run++) {
        for (size_t i = 0; run < columns[i].runs; i++) {
            const json_t *runs = json_object_get(columns[i].result, "runs");

            fprintf(out, "%s%s", i ? "\t" : "", phrase_value(json_array_get(runs, run)).text);
        }
        fputc('\n', out);
    }
    free(columns);
    return true;
}
