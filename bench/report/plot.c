#include "bench/report/plot.h"

#define STRIP_MIDDLE (STRIP_HEIGHT / 2)
#define MAX_TICKS 7
#define LEAST_MARGIN 0.025 /* in decades: equal values still get an axis that can be read */
#define MARGIN_SHARE 0.02
#define LABEL_GAP 6.0
#define LABEL_DROP 4.0 /* centres a label on its line */

struct ticks {
    double values[MAX_TICKS + 1];
    size_t count;
};

void svg_begin(struct printer *out, double width, double height, const char *description)
{
    emit(out, "<svg role='img' aria-label='%s' width='%.0f' height='%.0f' viewBox='0 0 %.0f %.0f'>",
         description, width, height, width, height);
}

void svg_text(struct printer *out, const char *look, double x, double y, const char *text)
{
    emit(out, "<text class='%s' x='%.1f' y='%.1f'>%s</text>", look, x, y, text);
}

void key_cell(struct table *table, size_t colour, const char *name)
{
    bool html = table->out->syntax == SYNTAX_HTML;

    table_cell(table, html ? "" : name);
    if (html)
        emit(table->out, "<span class='key c%zu'></span>%s", colour % SERIES_COLOURS, name);
}

void print_left_out(struct printer *out, size_t shown, size_t count, const char *things)
{
    if (count > shown)
        emit(out, "<p class='soft'>These are the first %zu of %zu %s.</p>\n", shown, count, things);
}

void range_add(struct range *range, double value)
{
    *range = (struct range){fmin(range->low, value), fmax(range->high, value)};
}

struct range range_of_runs(const json_t *result)
{
    struct range range = EMPTY_RANGE;

    each_item(json_at(result, "runs"), i, run)
        range_add(&range, json_number_value(run));
    return range;
}

void range_add_positive(struct range *range, double value)
{
    range_add(range, value > 0 ? value : NAN);
}

struct axis time_axis(struct range range, double from, double to)
{
    if (range.low > range.high)
        range = (struct range){1, 1};

    double low = log10(range.low), high = log10(range.high);
    double margin = fmax(LEAST_MARGIN, MARGIN_SHARE * (high - low));
    return (struct axis){low - margin, high + margin, from, to, true, phrase_time};
}

static double axis_share(const struct axis *axis, double value)
{
    return ((axis->logarithmic ? log10(value) : value) - axis->low) / (axis->high - axis->low);
}

double axis_place(const struct axis *axis, double value)
{
    return axis->from + fmin(fmax(axis_share(axis, value), 0), 1) * (axis->to - axis->from);
}

static void add_tick(struct ticks *ticks, const struct axis *axis, double value)
{
    const double rounding = 1e-9;
    double share = axis_share(axis, value);

    if (share >= -rounding && share <= 1 + rounding && ticks->count < COUNT_OF(ticks->values))
        ticks->values[ticks->count++] = value;
}

/* The least of 1, 2 or 5 times a power of ten that cuts the span into few enough pieces. */
static double round_step(double span)
{
    double least = span / MAX_TICKS, power = pow(10, floor(log10(least)));

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static struct ticks axis_ticks(const struct axis *axis)
{
    static const double within_decade[] = {1, 2, 5};
    double span = axis->high - axis->low;
    bool evenly = !axis->logarithmic || span < log10(5);
    double low = axis->logarithmic && evenly ? pow(10, axis->low) : axis->low;
    double high = axis->logarithmic && evenly ? pow(10, axis->high) : axis->high;
    double step = evenly ? round_step(high - low) : ceil(span / MAX_TICKS);
    size_t multiples = !evenly && span < 2 ? COUNT_OF(within_decade) : 1;
    struct ticks ticks = {0};

    for (int i = 0; i <= MAX_TICKS + 1; i++) {
        double at = (floor(low / step) + i) * step;

        for (size_t k = 0; k < multiples; k++)
            add_tick(&ticks, axis, evenly ? at : within_decade[k] * pow(10, at));
    }
    return ticks;
}

/* Lines across the plot at round values, from `start` to `end` in pixels. */
static void axis_grid(struct printer *out, const struct axis *axis, bool vertical, double start,
                      double end)
{
    struct ticks ticks = axis_ticks(axis);

    emit(out, "<path class='grid' d='");
    for (size_t i = 0; i < ticks.count; i++) {
        double at = axis_place(axis, ticks.values[i]);

        if (vertical)
            emit(out, "M%.1f %.1fH%.1f", start, at, end);
        else
            emit(out, "M%.1f %.1fV%.1f", at, start, end);
    }
    emit(out, "'/>");
}

static void axis_labels(struct printer *out, const struct axis *axis, bool vertical, double at)
{
    struct ticks ticks = axis_ticks(axis);

    for (size_t i = 0; i < ticks.count; i++) {
        double place = axis_place(axis, ticks.values[i]);

        svg_text(out, vertical ? "end" : "mid", vertical ? at : place,
                 vertical ? place + LABEL_DROP : at, axis->spell(ticks.values[i]).text);
    }
}

void plot_axes(struct printer *out, const struct axis *x, const struct axis *y)
{
    axis_grid(out, y, true, x->from, x->to);
    axis_labels(out, y, true, x->from - LABEL_GAP);
    if (!x->spell)
        return;
    axis_grid(out, x, false, y->to, y->from);
    axis_labels(out, x, false, y->from + LABEL_LINE);
}

void strip_begin(struct table *table, const struct axis *axis, const char *description)
{
    table_styled(table, "strip", "");
    svg_begin(table->out, axis->to + STRIP_FROM, STRIP_HEIGHT, description);
    axis_grid(table->out, axis, false, 0, STRIP_HEIGHT);
}

void strip_span(struct printer *out, const struct axis *axis, const char *look, double low,
                double high)
{
    if (low <= high)
        emit(out, "<path class='%s' d='M%.1f %.1fH%.1f'/>", look, axis_place(axis, low),
             STRIP_MIDDLE, axis_place(axis, high));
}

void strip_mark(struct printer *out, const struct axis *axis, const char *look, double value)
{
    double share = axis_share(axis, value);

    if (share >= 0 && share <= 1)
        emit(out, "<circle class='%s' cx='%.1f' cy='%.1f' r='4'><title>%s</title></circle>", look,
             axis_place(axis, value), STRIP_MIDDLE, axis->spell(value).text);
}

void strip_labels(struct table *table, const struct axis *axis)
{
    for (size_t i = 0, shown = 0; table->out->syntax == SYNTAX_HTML && i < table->count; i++) {
        if (table->columns[i].kind != COLUMN_PLOT) {
            shown += !table->columns[i].hidden;
            continue;
        }
        emit(table->out, "<tr class='axis'><td colspan='%zu'></td><td class='strip'>", shown);
        svg_begin(table->out, axis->to + STRIP_FROM, STRIP_HEIGHT, "axis");
        axis_labels(table->out, axis, false, STRIP_MIDDLE + LABEL_DROP);
        emit(table->out, "</svg></td>");
    }
}
