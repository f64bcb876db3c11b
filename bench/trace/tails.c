#include "bench/trace/tails.h"

#include <string.h>

#include "bench/util/json.h"

static void count_exit(struct incident *incident, const char *reason)
{
    incident->exits++;
    for (size_t i = 0; i < REASONS_KEPT; i++) {
        if (!incident->reasons[i].count)
            incident->reasons[i].name = reason;
        if (!strcmp(incident->reasons[i].name, reason)) {
            incident->reasons[i].count++;
            return;
        }
    }
}

/* A sample ends only after its vCPUs are back on a CPU, so the switches in are enough to count. */
static void count_switch(struct incident *incident, const struct event *sample,
                         const struct event *back)
{
    incident->migrations += back->thread.migrated;
    incident->preemptions += back->thread.preempted;
    incident->sleeps += !back->thread.preempted;
    if (back->thread.preempted)
        incident->preempted_ticks += back->at - max_u64(back->thread.since, sample->at);
}

static void keep_if_slow(struct tails *tails, const struct incident *incident)
{
    size_t place = tails->count;

    for (; place > 0 && tails->slowest[place - 1].ticks < incident->ticks; place--)
        if (place < SLOWEST_KEPT)
            tails->slowest[place] = tails->slowest[place - 1];
    if (place < SLOWEST_KEPT)
        tails->slowest[place] = *incident;
    tails->count = min_u64(tails->count + 1, SLOWEST_KEPT);
}

int tails_add(struct tails *tails, const struct event *sample, size_t count,
              const struct split *split, uint64_t run, const struct coverage *coverage)
{
    struct incident incident = {sample->sample.end - sample->at, run, sample->vcpu, *split};

    for (const struct event *event = sample + 1; event <= sample + count; event++) {
        if (event->kind == EVENT_SWITCH_IN)
            count_switch(&incident, sample, event);
        else if (event->kind == EVENT_EXIT)
            count_exit(&incident, event->exit.reason);
        else if (event->kind == EVENT_RETURN && *coverage->no_kernel && event->at > sample->at)
            count_exit(&incident, exit_type_name(event->returned));
    }
    tails->preempted += incident.preemptions > 0;
    tails->migrated += incident.migrations > 0;
    keep_if_slow(tails, &incident);
    return histogram_add(&tails->exits, incident.exits);
}

void tails_free(struct tails *tails)
{
    histogram_free(&tails->exits);
    *tails = (struct tails){0};
}

/* What could not be seen is null, never zero. */
static json_t *scheduler_count(const struct coverage *coverage, uint64_t count)
{
    return *coverage->no_scheduler ? json_null() : json_count(count);
}

static enum part longest_part(const struct split *split)
{
    enum part longest = PART_REMAINDER;

    for (enum part part = 0; part < PARTS; part++)
        if (split->parts[part] > split->parts[longest])
            longest = part;
    return longest;
}

static json_t *incident_json(const struct incident *incident, uint64_t usual_exits, double scale,
                             const struct coverage *coverage)
{
    enum part longest = longest_part(&incident->split);
    json_t *exits = json_object();
    bool complete = true;

    for (size_t i = 0; i < REASONS_KEPT && incident->reasons[i].count; i++)
        complete &=
            json_put(exits, incident->reasons[i].name, json_count(incident->reasons[i].count));
    return json_pack(
        "{so so si ss so so so so so so so}", "ns", json_figure((double)incident->ticks * scale),
        "run", json_count(incident->run), "vcpu", incident->vcpu, "longest_part",
        part_name(longest), "longest_part_ns",
        json_figure((double)incident->split.parts[longest] * scale), "preemptions",
        scheduler_count(coverage, incident->preemptions), "preempted_ns",
        json_figure(*coverage->no_scheduler ? NAN : (double)incident->preempted_ticks * scale),
        "sleeps", scheduler_count(coverage, incident->sleeps), "migrations",
        scheduler_count(coverage, incident->migrations), "extra_exits",
        json_count(incident->exits - min_u64(incident->exits, usual_exits)), "exits",
        json_finish(exits, complete));
}

json_t *tails_json(const struct tails *tails, double scale, const struct coverage *coverage)
{
    uint64_t usual = (uint64_t)histogram_percentile(&tails->exits, 50);
    json_t *slowest = json_array();
    bool complete = true;

    for (size_t i = 0; i < tails->count; i++)
        complete &= json_push(slowest, incident_json(&tails->slowest[i], usual, scale, coverage));
    return json_pack("{so so so ss so so}", "samples", json_count(tails->exits.count),
                     "preempted_samples", scheduler_count(coverage, tails->preempted),
                     "migrated_samples", scheduler_count(coverage, tails->migrated), "exits_seen",
                     *coverage->no_kernel ? "monitor" : "hardware", "usual_exits",
                     json_count(usual), "slowest", json_finish(slowest, complete));
}
