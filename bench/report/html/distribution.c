#include "bench/report/html/html.h"
#include "bench/report/plot.h"

#define WIDTH 510.0
#define HEIGHT 180.0
#define LEFT 58.0
#define RIGHT (WIDTH - 22)
#define TOP 8.0
#define BOTTOM (HEIGHT - 22)
#define BINS 60
#define BULK 0.99
#define SUM_TOLERANCE 1e-9

struct buckets {
    const json_t *values, *counts;
    size_t size;
    double total;
    double zeroes;      /* samples of 0 ns, which a logarithmic axis has no place for */
    struct range range; /* of the others */
    const char *flaw;   /* why it cannot be drawn, or NULL */
};

static double at(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

static struct buckets read_buckets(const json_t *series)
{
    struct buckets all = {json_at(series, "histogram/values"), json_at(series, "histogram/counts"),
                          .range = EMPTY_RANGE};
    bool sound = json_array_size(all.values) == json_array_size(all.counts);

    all.size = json_array_size(all.values);
    for (size_t i = 0; i < all.size; i++) {
        double value = at(all.values, i), count = at(all.counts, i);

        sound &= count == floor(count) && (!i || value >= at(all.values, i - 1));
        all.total += count;
        all.zeroes += value > 0 ? 0 : count;
        range_add_positive(&all.range, count > 0 ? value : 0);
    }
    if (!sound || isinf(all.total))
        all.flaw = "its histogram is malformed";
    else if (all.total == 0)
        all.flaw = "the file has no histogram of it";
    else if (fabs(figure_at(series, "samples") / all.total - 1) > SUM_TOLERANCE)
        all.flaw = "its histogram does not add up to its samples";
    else if (all.range.low > all.range.high)
        all.flaw = "every sample took 0 ns";
    return all;
}

static void print_bulk(struct printer *out, const struct buckets *all)
{
    const double bin_width = (RIGHT - LEFT) / BINS;
    struct range range = {all->range.low, all->range.low};
    double percents[BINS] = {0}, tallest = 1, seen = 0;
    size_t end = 0;

    for (; end < all->size && seen < BULK * all->total; end++) {
        seen += at(all->counts, end);
        range.high = fmax(range.high, at(all->values, end));
    }

    struct axis x = time_axis(range, LEFT, RIGHT);
    for (size_t i = 0; i < end; i++) {
        size_t bin =
            (size_t)fmin((axis_place(&x, at(all->values, i)) - LEFT) / bin_width, BINS - 1);

        percents[bin] += at(all->values, i) > 0 ? at(all->counts, i) / all->total * 100 : 0;
        tallest = fmax(tallest, percents[bin]);
    }

    struct axis y = {0, tallest, BOTTOM, TOP, false, phrase_percent};
    emit(out, "<figure>");
    svg_begin(out, WIDTH, HEIGHT, "histogram");
    plot_axes(out, &x, &y);
    emit(out, "<path class='fill c0' d='");
    for (size_t i = 0; i < BINS; i++)
        if (percents[i] > 0)
            emit(out, "M%.1f %.1fV%.1fh%.1fV%.1fz", LEFT + (double)i * bin_width, BOTTOM,
                 axis_place(&y, percents[i]), bin_width - 1, BOTTOM);
    emit(out, "'/></svg><figcaption>Share of the samples, up to p99. Time is on a log scale.");
    if (all->zeroes > 0)
        emit(out, " Not drawn: %s of 0 ns.", phrase_number(all->zeroes).text);
    emit(out, "</figcaption></figure>\n");
}

/* From the slowest sample down, so that the smallest shares are exact. */
static void print_tail(struct printer *out, const struct buckets *all, const struct axis *x,
                       const struct axis *y, size_t index)
{
    double slower = 0, drawn = INFINITY;

    emit(out, "<path class='curve c%zu' d='M%.1f %.1f", index % SERIES_COLOURS,
         axis_place(x, all->range.high), BOTTOM);
    for (size_t i = all->size; i-- > 0 && at(all->values, i) > 0;) {
        double place = axis_place(x, at(all->values, i));

        if (at(all->counts, i) == 0)
            continue;
        if (place < drawn - 0.5 && slower > 0) /* steps within half a pixel are merged */
            emit(out, "V%.1fH%.1f", axis_place(y, slower / all->total * 100), place);
        drawn = place < drawn - 0.5 ? place : drawn;
        slower += at(all->counts, i);
    }
    emit(out, "V%.1f'/>", axis_place(y, slower / all->total * 100));
}

static void print_tails(struct printer *out, const json_t *result, const struct buckets *first)
{
    struct range range = first->range;
    double most = first->total;
    size_t index = 0;

    each_member(json_at(result, "series"), name, series) {
        struct buckets other = read_buckets(series);

        if (other.flaw)
            continue;
        range_add_positive(&range, other.range.low);
        range_add_positive(&range, other.range.high);
        most = fmax(most, other.total);
    }

    struct axis x = time_axis(range, LEFT, RIGHT);
    struct axis y = {fmin(log10(50 / most), 0), log10(100), BOTTOM, TOP, true, phrase_percent};
    emit(out, "<figure>");
    svg_begin(out, WIDTH, HEIGHT, "tail");
    plot_axes(out, &x, &y);
    each_member(json_at(result, "series"), name, series) {
        struct buckets other = read_buckets(series);

        index++;
        if (!other.flaw)
            print_tail(out, &other, &x, &y, index);
    }
    print_tail(out, first, &x, &y, 0);
    emit(out, "</svg><figcaption>The tail: the share that took at least this long. Both scales "
              "are logarithmic.</figcaption></figure>\n");
}

void html_distributions(struct printer *out, const json_t *result)
{
    struct buckets all = read_buckets(result);

    if (all.flaw) {
        emit(out, "<p class='soft'>The distribution is not drawn: %s.</p>\n", all.flaw);
        return;
    }
    emit(out, "<div class='figures'>");
    print_bulk(out, &all);
    print_tails(out, result, &all);
    emit(out, "</div>\n");
}
