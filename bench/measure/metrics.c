#include "bench/measure/metrics.h"

#include <stdlib.h>
#include <string.h>

static size_t place_of(const struct metrics *metrics, const struct metric *metric)
{
    size_t place = 0;

    while (place < metrics->count && metrics->list[place].metric != metric)
        place++;
    return place;
}

static double merged(const struct metric_value *a, const struct metric_value *b)
{
    if (isnan(a->value) || isnan(b->value))
        return NAN;
    switch (a->metric->merge) {
    case MERGE_MEAN:
        return (a->value * (double)a->weight + b->value * (double)b->weight) /
               (double)(a->weight + b->weight);
    case MERGE_MIN:
        return fmin(a->value, b->value);
    case MERGE_MAX:
        return fmax(a->value, b->value);
    default:
        return a->value + b->value;
    }
}

static void merge_text(struct metrics *metrics, struct metric_value *into, const char *text)
{
    enum merge merge = into->metric->merge;
    int order = text && into->text ? strcmp(text, into->text) : 0;

    if ((merge == MERGE_MIN && order < 0) || (merge == MERGE_MAX && order > 0)) {
        free(into->text);
        metrics->incomplete |= !(into->text = strdup(text));
    }
}

/* Takes a copy of `text`, which may be NULL. */
static void add(struct metrics *metrics, struct metric_value value, const char *text)
{
    size_t place = place_of(metrics, value.metric);

    if (place < metrics->count) {
        metrics->list[place].value = merged(&metrics->list[place], &value);
        metrics->list[place].weight += value.weight;
        merge_text(metrics, &metrics->list[place], text);
    } else if (place == MAX_METRICS || (text && !(value.text = strdup(text)))) {
        metrics->incomplete = true;
    } else {
        metrics->list[metrics->count++] = value;
    }
}

void metrics_record(struct metrics *metrics, const struct metric *metric, double value)
{
    add(metrics, (struct metric_value){metric, value, 1}, NULL);
}

void metrics_record_text(struct metrics *metrics, const struct metric *metric, const char *text)
{
    add(metrics, (struct metric_value){metric, NAN, 1}, text);
}

void metrics_merge(struct metrics *into, const struct metrics *from)
{
    into->incomplete |= from->incomplete;
    for (size_t i = 0; i < from->count; i++)
        add(into, from->list[i], from->list[i].text);
}

double metrics_value(const struct metrics *metrics, const struct metric *metric)
{
    size_t place = place_of(metrics, metric);

    return place < metrics->count ? metrics->list[place].value : NAN;
}

const char *metrics_text(const struct metrics *metrics, const struct metric *metric)
{
    size_t place = place_of(metrics, metric);

    return place < metrics->count ? metrics->list[place].text : NULL;
}

void metrics_free(struct metrics *metrics)
{
    while (metrics->count)
        free(metrics->list[--metrics->count].text);
    metrics->incomplete = false;
}

void shares_add(struct shares *shares, double share)
{
    shares->count++;
    shares->sum += share;
    shares->squares += share * share;
}

double shares_fairness(struct shares shares)
{
    return shares.sum * shares.sum / (shares.count * shares.squares);
}
