#include <string.h>

#include "bench/report/parts.h"
#include "bench/report/plot.h"

#define MAX_ROWS 200
#define BARS_END 620.0
#define WIDTH 760.0
#define HEIGHT 320.0
#define LEFT 64.0
#define RIGHT (WIDTH - 40)
#define TOP 12.0
#define BOTTOM (HEIGHT - 42)
#define MAX_X_LABELS 10
#define LOG_X_RATIO 100 /* a numeric x that spans more gets a logarithmic axis */

struct chart {
    const json_t *spec, *columns, *rows;
    size_t count, series; /* of the rows that are drawn, and of the chart's `values` */
    const json_t *table;
};

bool chart_names(const json_t *table, const char *role, const char *column)
{
    const json_t *names = json_at(json_at(table, "chart"), role);

    return find_text(names, column) < json_array_size(names);
}

/* A row's cell in the column that the chart names at `path`, or NULL. */
static const json_t *cell_at(const struct chart *chart, size_t row, const char *path)
{
    const char *name = json_string_value(json_at(chart->spec, path));
    size_t column = name ? find_text(chart->columns, name) : SIZE_MAX;

    return column < json_array_size(chart->columns)
               ? json_array_get(json_array_get(chart->rows, row), column)
               : NULL;
}

static double value_at(const struct chart *chart, size_t row, const char *role, size_t series)
{
    return figure_of(cell_at(chart, row, phrase_of("%s/%zu", role, series).text));
}

static struct phrase row_name(const struct chart *chart, size_t row)
{
    return phrase_value(json_array_get(json_array_get(chart->rows, row), 0));
}

static const char *series_name(const struct chart *chart, size_t series)
{
    return text_in(json_at(chart->spec, "values"), series);
}

static struct phrase spell(const struct chart *chart, double value)
{
    const char *unit = json_text_at(chart->spec, "unit");

    if (text_is(chart->spec, "unit", "ns") || isnan(value))
        return phrase_duration(value);
    return phrase_of("%s%s%s", phrase_short(value).text, strchr("/%", *unit) ? "" : " ", unit);
}

/* A linear axis includes 0, so that lengths can be compared. */
static struct axis make_axis(struct range range, bool logarithmic, bool of_times, double from,
                             double to)
{
    struct axis axis = {fmin(range.low, 0), range.high > 0 ? range.high * 1.03 : 1, from, to};

    if (logarithmic)
        axis = time_axis(range, from, to);
    axis.spell = of_times ? phrase_time : phrase_short;
    return axis;
}

/* The sum of a row's values, or NAN if one is missing or negative and so cannot be stacked. */
static double stack_height(const struct chart *chart, size_t row)
{
    double sum = 0;

    for (size_t i = 0; i < chart->series; i++)
        sum += value_at(chart, row, "values", i) >= 0 ? value_at(chart, row, "values", i) : NAN;
    return sum;
}

static struct axis value_axis(const struct chart *chart, double from, double to)
{
    static const char *const roles[] = {"values", "low", "high"};
    bool stacked = text_is(chart->spec, "kind", "stacked");
    bool logarithmic = !stacked && json_is_true(json_at(chart->spec, "log"));
    struct range range = EMPTY_RANGE;

    for (size_t row = 0; row < chart->count; row++)
        for (size_t i = 0; i < chart->series * COUNT_OF(roles); i++)
            (logarithmic ? range_add_positive : range_add)(
                &range, stacked
                            ? stack_height(chart, row)
                            : value_at(chart, row, roles[i / chart->series], i % chart->series));
    return make_axis(range, logarithmic, text_is(chart->spec, "unit", "ns"), from, to);
}

struct phrase column_name(const json_t *table, size_t index)
{
    const char *title = text_in(json_at(table, "columns"), index);
    const char *unit = text_in(json_at(table, "units"), index), *last = strrchr(title, ' ');

    return *unit && last && !strcmp(last + 1, unit) ? phrase_of("%.*s", (int)(last - title), title)
                                                    : phrase_of("%s", title);
}

static struct phrase name_of(const struct chart *chart, const char *title)
{
    size_t index = find_text(chart->columns, title);

    return index < json_array_size(chart->columns) ? column_name(chart->table, index)
                                                   : phrase_of("%s", title);
}

static void print_key(struct printer *out, size_t colour, const char *name)
{
    emit(out, "<span class='key c%zu'></span>%s&ensp; ", colour % SERIES_COLOURS, name);
}

static void add_bar(struct table *table, const struct chart *chart, const struct axis *axis,
                    size_t row, size_t series)
{
    double value = value_at(chart, row, "values", series);

    table_cell(table, series ? "" : row_name(chart, row).text);
    table_cell(table, spell(chart, value).text);
    strip_begin(table, axis, "bar");
    if (axis->logarithmic)
        strip_mark(table->out, axis, phrase_of("fill c%zu", series).text, value);
    else if (!isnan(value))
        strip_span(table->out, axis, phrase_of("bar c%zu", series).text, fmin(value, 0),
                   fmax(value, 0));
    strip_span(table->out, axis, "interval", value_at(chart, row, "low", series),
               value_at(chart, row, "high", series));
    emit(table->out, "</svg>");
    table_end_row(table);
}

static void add_stack(struct table *table, const struct chart *chart, const struct axis *axis,
                      size_t row)
{
    double total = stack_height(chart, row), sum = 0;

    table_cell(table, row_name(chart, row).text);
    table_cell(table, spell(chart, total).text);
    strip_begin(table, axis, "stacked bar");
    for (size_t i = 0; !isnan(total) && i < chart->series; i++) {
        double value = value_at(chart, row, "values", i);

        emit(table->out, "<g><title>%s: %s</title>", series_name(chart, i),
             spell(chart, value).text);
        strip_span(table->out, axis, phrase_of("bar c%zu", i).text, sum, sum + value);
        emit(table->out, "</g>");
        sum += value;
    }
    emit(table->out, "</svg>");
    table_end_row(table);
}

static void print_bars(struct printer *out, const struct chart *chart)
{
    struct axis axis = value_axis(chart, STRIP_FROM, BARS_END);
    struct column columns[] = {{NULL}, {NULL, COLUMN_NUMBER}, {NULL, COLUMN_PLOT}};
    struct table table = {out, columns, COUNT_OF(columns)};

    while (table_pass(&table)) {
        for (size_t row = 0; row < chart->count; row++) {
            if (text_is(chart->spec, "kind", "stacked"))
                add_stack(&table, chart, &axis, row);
            else
                for (size_t i = 0; i < chart->series; i++)
                    add_bar(&table, chart, &axis, row, i);
        }
        strip_labels(&table, &axis);
    }
    emit(out, "<figcaption>");
    for (size_t i = 0; i < chart->series; i++)
        print_key(out, i, name_of(chart, series_name(chart, i)).text);
}

/* The distinct cells of the column named at `path`, as texts in order of first appearance. */
static json_t *distinct(const struct chart *chart, const char *path)
{
    json_t *texts = temporary(json_array());

    for (size_t row = 0; row < chart->count; row++) {
        struct phrase text = phrase_value(cell_at(chart, row, path));

        if (find_text(texts, text.text) == json_array_size(texts))
            json_push(texts, json_text(text.text));
    }
    return texts;
}

struct plane {
    struct axis x, y;
    const json_t *steps; /* the texts along x, evenly spaced; NULL if x is numeric */
};

static void draw_axes(struct printer *out, const struct chart *chart, struct plane *plane)
{
    struct range range = EMPTY_RANGE;

    for (size_t row = 0; row < chart->count; row++) {
        range_add(&range, figure_of(cell_at(chart, row, "x")));
        if (!plane->steps && json_is_string(cell_at(chart, row, "x")))
            plane->steps = distinct(chart, "x");
    }
    plane->x = make_axis(range, range.low > 0 && range.high > LOG_X_RATIO * range.low,
                         text_is(chart->spec, "x_unit", "ns"), LEFT, RIGHT);
    if (plane->steps)
        plane->x = (struct axis){-0.5, (double)json_array_size(plane->steps) - 0.5, LEFT, RIGHT};
    plane->y = value_axis(chart, BOTTOM, TOP);
    svg_begin(out, WIDTH, HEIGHT, "chart");
    plot_axes(out, &plane->x, &plane->y);
    svg_text(out, "mid", (LEFT + RIGHT) / 2, BOTTOM + 2 * LABEL_LINE,
             json_text_at(chart->spec, "x"));
    each_item(plane->steps, i, step)
        if (i % divide_up(json_array_size(plane->steps), MAX_X_LABELS) == 0)
            svg_text(out, "mid", axis_place(&plane->x, (double)i), BOTTOM + LABEL_LINE,
                     text_in(plane->steps, i));
}

/* A row without a figure breaks the line, so that no line suggests what was not measured. */
static void draw_line(struct printer *out, const struct chart *chart, const struct plane *plane,
                      const char *group, size_t series)
{
    double last_x = NAN, last_y = NAN;

    for (size_t row = 0; row < chart->count; row++) {
        const json_t *cell = cell_at(chart, row, "x");
        double at = plane->steps ? (double)find_text(plane->steps, phrase_value(cell).text)
                                 : figure_of(cell);
        double value = value_at(chart, row, "values", series);
        double low = value_at(chart, row, "low", series),
               high = value_at(chart, row, "high", series);
        double x = axis_place(&plane->x, at), y = axis_place(&plane->y, value);
        bool drawn = !isnan(at + value) && (value > 0 || !plane->y.logarithmic);

        if (strcmp(phrase_value(cell_at(chart, row, "group")).text, group) != 0)
            continue;
        if (drawn && !isnan(last_x) && text_is(chart->spec, "kind", "lines"))
            emit(out, "<path class='curve' d='M%.1f %.1fL%.1f %.1f'/>", last_x, last_y, x, y);
        if (drawn && low <= high)
            emit(out, "<path class='band' d='M%.1f %.1fV%.1f'/>", x, axis_place(&plane->y, low),
                 axis_place(&plane->y, high));
        if (drawn)
            emit(out,
                 "<circle class='fill' cx='%.1f' cy='%.1f' r='4'><title>%s: %s</title></circle>", x,
                 y, row_name(chart, row).text, spell(chart, value).text);
        last_x = drawn ? x : NAN;
        last_y = y;
    }
}

static void print_lines(struct printer *out, const struct chart *chart)
{
    const json_t *groups = distinct(chart, "group");
    size_t lines = json_array_size(groups) * chart->series;
    struct plane plane = {0};

    draw_axes(out, chart, &plane);
    for (size_t i = 0; i < lines; i++) {
        emit(out, "<g class='c%zu'>", i % SERIES_COLOURS);
        draw_line(out, chart, &plane, text_in(groups, i / chart->series), i % chart->series);
        emit(out, "</g>");
    }
    emit(out, "</svg><figcaption>");
    for (size_t i = 0; i < lines; i++) {
        const char *group = text_in(groups, i / chart->series);
        const char *name =
            *group && chart->series == 1 ? "" : series_name(chart, i % chart->series);

        print_key(out, i, phrase_of("%s %s", group, name_of(chart, name).text).text);
    }
}

void print_chart(struct printer *out, const json_t *table)
{
    size_t rows = json_array_size(json_at(table, "rows"));
    struct chart chart = {json_at(table, "chart"),
                          json_at(table, "columns"),
                          json_at(table, "rows"),
                          min_u64(rows, MAX_ROWS),
                          min_u64(json_array_size(json_at(table, "chart/values")), SERIES_COLOURS),
                          .table = table};

    if (out->syntax != SYNTAX_HTML || !chart.count || !chart.series)
        return;
    emit(out, "<figure class='chart'>");
    (text_is(chart.spec, "kind", "lines") || text_is(chart.spec, "kind", "points")
         ? print_lines
         : print_bars)(out, &chart);
    if (json_at(chart.spec, "low/0"))
        emit(out, "Intervals: %s to %s. ", name_of(&chart, json_text_at(chart.spec, "low/0")).text,
             name_of(&chart, json_text_at(chart.spec, "high/0")).text);
    emit(out, "%s</figcaption></figure>\n",
         json_is_true(json_at(chart.spec, "log")) ? "The scale is logarithmic." : "");
    print_left_out(out, chart.count, rows, "rows");
}
