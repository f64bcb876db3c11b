#include "bench/studies/common/tables.h"

#include <stdarg.h>
#include <string.h>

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
    struct scratch scratch = {0};
    struct series runs =
        series_of_list(&scratch, json_at(row->result, path ? "crowd" : "runs"), path);
    double value = runs.count ? statistic(&runs) : NAN;

    return scratch_close(&scratch) ? value : NAN;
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

bool row_warns(const struct study_row *row, const char *code)
{
    each_item(json_at(row->result, "warning_codes"), i, each)
        if (!strcmp(json_string_value(each), code))
            return true;
    return false;
}

static struct judgement judge(const struct study_row *before, const struct study_row *after,
                              const struct result_pair *pair)
{
    const struct comparison *found = &pair->comparison;
    const struct change *change = &found->change;
    const char *word = verdict_name(found->verdict);

    if (pair->status == PAIR_UNMEASURED)
        return (struct judgement){.brief = {"not measured"}, .text = {"not measured"}};
    if (before->doubt || after->doubt)
        return (struct judgement){
            .brief = {"not tested"},
            .text = phrase_of("not tested, as %s", after->doubt ?: before->doubt)};

    struct phrase certainty = found->runs_needed
                                  ? phrase_of("needs --runs %zu", found->runs_needed)
                                  : phrase_of("%.0f%% interval %+.0f%% to %+.0f%%",
                                              100 * (1 - DEFAULT_ALPHA), change->low, change->high);
    return (struct judgement){
        true, found->verdict, *change, phrase_of("%+.0f%% %s", change->estimate, word),
        phrase_of("%s (time %+.0f%%, %s)", word, change->estimate, certainty.text)};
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
    return json_figure(column->unit > 0 ? value / column->unit : value);
}

/* Returns the value, which `list` now owns, or NULL. */
static json_t *append(struct study *study, json_t *list, json_t *value)
{
    if (json_push(list, value))
        return value;
    study->complete = false;
    return NULL;
}

void add_table(struct study *study, unsigned tables, const char *title,
               const struct study_column *columns)
{
    study->table = append(study, json_at(study->report, "tables"),
                          json_pack("{ss s[] s[]}", "title", title, "columns", "rows"));
    for (const struct study_column *column = columns; column->title; column++)
        append(study, json_at(study->table, "columns"), json_text(column->title));
    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        if ((row->tables & tables) != tables)
            continue;

        json_t *line = append(study, json_at(study->table, "rows"), json_array());
        for (const struct study_column *column = columns; column->title; column++)
            append(study, line, cell(row + column->offset, column));
    }
}

void add_chart(struct study *study, json_t *chart)
{
    study->complete &= json_put(study->table, "chart", chart);
}

void add_bars(struct study *study, const char *column, const char *unit)
{
    add_chart(study, json_pack("{ss s[s] ss}", "kind", "bars", "values", column, "unit", unit));
}

void add_conclusion(struct study *study, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    append(study, json_at(study->report, "conclusion"), json_vsprintf(format, values));
    va_end(values);
}

void add_difference(struct study *study, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    append(study, json_at(study->report, "differences"), json_vsprintf(format, values));
    va_end(values);
}
