/* What a study's conclude() writes with: figures, verdicts, tables and sentences. */
#pragma once

#include "bench/document/fields.h"
#include "bench/studies/common/study.h"

/* Whether a conclusion may rest on the row: it has figures, and no doubt. */
bool row_holds(const struct study_row *row);

/* A number by path, such as "p50" or "metrics/ops_per_second". NAN if it is missing. */
double row_figure(const struct study_row *row, const char *path);

/* The count at `path`, for each operation. */
double row_rate(const struct study_row *row, const char *path);

/* The median of the runs' medians, which is what verdicts are about. */
double row_median(const struct study_row *row);
bool row_warns(const struct study_row *row, const char *code);

/*
 * Declares what a conclusion on the row needs: that `figure` is above `floor`. If it is not, or is
 * unknown, the row is not tested, and `otherwise` says why.
 */
void row_needs(struct study_row *row, double figure, double floor, const char *otherwise);
/* The same for vCPUs that each have a host CPU. */
void row_needs_own_cpus(struct study_row *row);

/* Figures for a sentence. An unknown one says so. */
struct phrase said(const char *format, double value);
#define TIME(ns) (isnan(ns) ? "an unknown time" : phrase_duration(ns).text)
#define PERCENT(value) said("%.0f%%", value).text
#define RATE(value) said("%.2f", value).text

/* How the time of a row differs from that of another. */
struct judgement {
    bool tested;                 /* both rows hold */
    enum change_verdict verdict; /* inconclusive unless it was tested */
    struct change change;
    struct phrase brief; /* for a cell: "+12% slower" */
    struct phrase text;  /* for a sentence: "slower (time +12%, 95% interval +9% to +15%)" */
};

struct judgement against_baseline(const struct study_row *row);
struct judgement against_rival(const struct study_row *row);

/* With no source, a column shows the row's label. NAN and "" leave a cell empty. */
struct study_column {
    const char *title;
    const char *path;
    double (*figure)(const struct study_row *row);
    struct phrase (*text)(const struct study_row *row);
    /* Of the runs' medians or, with a `path`, of that figure of each of a VM group's runs. */
    double (*statistic)(const struct series *runs);
    bool per_operation; /* divides the count at `path` */
    double per;         /* if not zero, divides the figure */
    const char *unit;
    size_t offset; /* the cell is of the row that many after the line's own */
};

#define NS(name)                                                                    \
    .unit = "ns", .title = name " ns" /* in place of the title of a column of times \
                                       */
#define COLUMNS(...) ((const struct study_column[]){__VA_ARGS__, {0}})

struct phrase cell_baseline(const struct study_row *row); /* its label */
struct phrase cell_verdict(const struct study_row *row);  /* against the baseline */

/* For studies whose figure is the work done in a given time: a median would hide the stalls. */
#define THROUGHPUT(title, of_runs, divisor)                               \
    {                                                                     \
        title, "ops_per_second", .statistic = (of_runs), .per = (divisor) \
    }
#define THROUGHPUT_COLUMNS(per)                                                      \
    {"N", .figure = row_run_count}, THROUGHPUT("min", runs_least, per),              \
        THROUGHPUT("max", runs_most, per), THROUGHPUT("median", series_median, per), \
        THROUGHPUT("avg", series_mean, per), THROUGHPUT("stddev", runs_stddev, per)

double row_run_count(const struct study_row *row);
double runs_least(const struct series *runs);
double runs_most(const struct series *runs);
double runs_stddev(const struct series *runs);

/* A table with a line for each row that has all the bits of `tables`. */
void add_table(struct study *study, unsigned tables, const char *title,
               const struct study_column *columns);

/* Gives the latest table `chart`, whose members docs/reference/results.md lists; takes it over. */
void add_chart(struct study *study, json_t *chart);

/* The usual chart: a bar for each row, from the column with this title. */
void add_bars(struct study *study, const char *column, const char *unit);

/* A sentence or short paragraph each. The second says how the set-up differs from the original. */
__attribute__((format(printf, 2, 3))) void add_conclusion(struct study *study, const char *format,
                                                          ...);
__attribute__((format(printf, 2, 3))) void add_difference(struct study *study, const char *format,
                                                          ...);
