#include "bench/studies/common/tables.h"

#include <stdarg.h>
#include <string.h>

#include "bench/document/fields.h"

bool row_holds(const struct study_row *row)
{
    return row->result && !row->doubt;
}

double row_figure(const struct study_row *row, const char *path)
{
    return figure_at(row->result, path);
}

double row_rate(const struct study_row *row, const char *path)
{
    return row_figure(row, path) / row_figure(row, "operations");
}

/* A statistic of the runs' medians or, with a path, of that figure of each of a VM group's runs. */
static double over_runs(const struct study_row *row, const char *path,
                        double (*statistic)(const struct series *))
{
    struct series runs = series_of_list(json_at(row->result, path ? "crowd" : "runs"), path);

    return runs.count ? statistic(&runs) : NAN;
}

double row_median(const struct study_row *row)
{
    return over_runs(row, NULL, series_median);
}

double row_run_count(const struct study_row *row)
{
    return (double)result_run_count(row->result);
}

double runs_least(const struct series *runs)
{
    return runs->values[0];
}

double runs_most(const struct series *runs)
{
    return runs->values[runs->count - 1];
}

double runs_stddev(const struct series *runs)
{
    return runs->count > 1 ? series_stddev(runs) : NAN;
}

void row_needs(struct study_row *row, double figure, double floor, const char *otherwise)
{
    if (row->doubt || figure > floor)
        return;
    row->doubt = isnan(figure) ? "this host lacks the counts that would prove it" : otherwise;
}

bool row_warns(const struct study_row *row, const char *code)
{
    const json_t *codes = json_at(row->result, "warning_codes");

    return find_text(codes, code) < json_array_size(codes);
}

void row_needs_own_cpus(struct study_row *row)
{
    if (row_warns(row, "shared-cpu"))
        row->doubt = "its vCPUs share a host CPU";
}

struct phrase said(const char *format, double value)
{
    return isnan(value) ? (struct phrase){"(unknown)"} : phrase_of(format, value);
}

static struct judgement judge(const struct study_row *before, const struct study_row *after,
                              const struct result_pair *pair)
{
    const struct comparison *found = &pair->comparison;
    const struct change *change = &found->change;
    const char *word = verdict_name(found->verdict);

    if (pair->doubt == DOUBT_MISSING)
        return (struct judgement){.brief = {"not measured"}, .text = {"not measured"}};

    const char *doubt = after->doubt ?: before->doubt ?: pair->untested;

    if (doubt)
        return (struct judgement){.brief = {"not tested"},
                                  .text = phrase_of("not tested: %s", doubt)};

    struct phrase estimate = phrase_change(change->estimate);
    struct phrase certainty =
        found->runs_needed
            ? phrase_of("needs --runs %zu", found->runs_needed)
            : phrase_of("%.0f%% interval %s", 100 * (1 - after->study->judging.alpha),
                        phrase_interval(change->low, change->high).text);

    return (struct judgement){
        true, found->verdict, *change, phrase_of("%s %s", estimate.text, word),
        phrase_of("%s (%s %s, %s)", word, pair->metric == COMPARE_SCORE ? "figure" : "time",
                  estimate.text, certainty.text)};
}

struct judgement against_baseline(const struct study_row *row)
{
    return judge(row->baseline, row, row->against_baseline);
}

struct judgement against_rival(const struct study_row *row)
{
    return judge(row->rival, row, row->against_rival);
}

struct phrase cell_baseline(const struct study_row *row)
{
    return row->baseline ? row->baseline->label : (struct phrase){""};
}

struct phrase cell_verdict(const struct study_row *row)
{
    return row->baseline ? against_baseline(row).brief : (struct phrase){""};
}

static json_t *cell(const struct study_row *row, const struct study_column *column)
{
    if (!column->path && !column->figure && !column->statistic) {
        struct phrase text = column->text ? column->text(row) : row->label;

        return *text.text ? json_text(text.text) : json_null();
    }

    double value = column->figure          ? column->figure(row)
                   : column->statistic     ? over_runs(row, column->path, column->statistic)
                   : column->per_operation ? row_rate(row, column->path)
                                           : row_figure(row, column->path);
    return json_figure(column->per > 0 ? value / column->per : value);
}

void add_table(struct study *study, unsigned tables, const char *title,
               const struct study_column *columns)
{
    study->table =
        json_pack("{so s[] s[] s[]}", "title", json_text(title), "columns", "units", "rows");
    json_push(json_at(study->report, "tables"), study->table);
    for (const struct study_column *column = columns; column->title; column++) {
        json_push(json_at(study->table, "columns"), json_text(column->title));
        json_push(json_at(study->table, "units"), json_string(column->unit ?: ""));
    }
    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        if ((row->tables & tables) != tables)
            continue;

        json_t *line = json_array();

        for (const struct study_column *column = columns; column->title; column++)
            json_push(line, cell(row + column->offset, column));
        json_push(json_at(study->table, "rows"), line);
    }
}

void add_chart(struct study *study, json_t *chart)
{
    json_put(study->table, "chart", chart);
}

void add_bars(struct study *study, const char *column, const char *unit)
{
    add_chart(study, json_pack("{ss s[s] ss}", "kind", "bars", "values", column, "unit", unit));
}

void add_conclusion(struct study *study, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    json_push(json_at(study->report, "conclusion"), json_vsprintf(format, values));
    va_end(values);
}

void add_difference(struct study *study, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    json_push(json_at(study->report, "differences"), json_vsprintf(format, values));
    va_end(values);
}
