#include "bench/trace/reasons.h"

#include "bench/measure/run.h"
#include "bench/stats/distribution.h"

static struct reason *find_reason(struct reasons *reasons, const char *name)
{
    for (size_t i = 0; i < reasons->count; i++)
        if (!strcmp(reasons->all[i].name, name))
            return &reasons->all[i];
    reasons->all[reasons->count].name = name;
    return &reasons->all[reasons->count++];
}

static int follow(struct reasons *reasons, const struct event *event, bool ends_batch)
{
    struct open_exit *open = &reasons->open[event->vcpu];
    struct reason *reason = open->reason;

    if (event->kind == EVENT_EXIT) {
        *open = (struct open_exit){find_reason(reasons, event->exit.reason), event->at};
        open->reason->count++;
        return 0;
    }
    /* The time after a batch is ours, so the exit that ends one has no latency. */
    if (!reason || !(event->kind == EVENT_ENTRY || event->kind == EVENT_LOST || ends_batch))
        return 0;
    open->reason = NULL;
    if (ends_batch && event->returned == EXIT_CALL) {
        reason->count--;
        reasons->doorbells++;
    }
    if (event->kind != EVENT_ENTRY)
        return 0;
    return histogram_add(&reason->latency, event->at - min_u64(open->at, event->at));
}

int reasons_add(struct reasons *reasons, const struct event_batch *batch)
{
    const struct event *last_return = NULL;

    if (reasons->run != batch->run->number)
        memset(reasons->open, 0, batch->run->vm->vcpu_count * sizeof(*reasons->open));
    reasons->run = batch->run->number;
    for (size_t i = 0; i < batch->count; i++) {
        reasons->samples += batch->events[i].kind == EVENT_SAMPLE;
        if (batch->events[i].kind == EVENT_RETURN)
            last_return = &batch->events[i];
    }
    for (size_t i = 0; i < batch->count; i++)
        TRY(follow(reasons, &batch->events[i], &batch->events[i] == last_return));
    return 0;
}

void reasons_free(struct reasons *reasons)
{
    for (size_t i = 0; i < reasons->count; i++)
        histogram_free(&reasons->all[i].latency);
    *reasons = (struct reasons){0};
}

static json_t *reason_json(const struct reason *reason, uint64_t operations,
                           const struct statistics *statistics)
{
    json_t *row =
        json_pack("{ss so so}", "reason", reason->name, "count", json_count(reason->count),
                  "per_op", json_figure((double)reason->count / (double)operations));
    double ns_per_tick = (double)NS_PER_S / (double)statistics->counter_hz;

    return json_finish(
        row, !reason->latency.count ||
                 json_put(row, "latency", distribution_json(&reason->latency, ns_per_tick)));
}

json_t *reasons_json(const struct reasons *reasons, const struct statistics *statistics)
{
    /* The statistics leave out a run that was interrupted, but its exits have been counted. */
    uint64_t operations = max_u64(statistics->operations, reasons->samples * statistics->repeat);
    json_t *rows = json_array();
    bool complete = true;

    for (const struct reason *reason = reasons->all; reason < reasons->all + reasons->count;
         reason++) {
        size_t place = 0;

        while (figure_at(json_array_get(rows, place), "count") > (double)reason->count)
            place++;
        if (reason->count)
            complete &=
                !json_array_insert_new(rows, place, reason_json(reason, operations, statistics));
    }
    return json_finish(rows, complete);
}
