/*
 * The parts of many samples. Medians do not add up, and one preemption can swamp a mean, so the
 * figure is the mean over the middle half of the samples, which adds up and is robust.
 */
#include "bench/trace/breakdown.h"

#include "bench/util/json.h"

#define QUARTER 0.25

static const struct {
    const char *name, *meaning;
} parts[PARTS] = {
    [PART_LEAVE_GUEST] = {"leave_guest", "until KVM sees the exit"},
    [PART_KERNEL] = {"kernel", "KVM's handling, on the way out and back"},
    [PART_TO_MONITOR] = {"to_monitor", "leaving the guest and the kernel, undivided"},
    [PART_MONITOR] = {"monitor", "between two calls of KVM_RUN"},
    [PART_FROM_MONITOR] = {"from_monitor", "the kernel and re-entry, undivided"},
    [PART_REENTER_GUEST] = {"reenter_guest", "from KVM's last entry to the sample's end"},
    [PART_SENDER_EXIT] = {"sender_exit", "until KVM sees the exit that sends"},
    [PART_DELIVERY] = {"delivery", "until the interrupt is pending for the target"},
    [PART_POLL_WAKE] = {"poll_wake", "until the polling target notices"},
    [PART_SCHEDULER_WAKE] = {"scheduler_wake", "until the sleeping target's thread runs"},
    [PART_KICK] = {"kick", "until the running target has left the guest"},
    [PART_DELIVERY_AND_WAKE] = {"delivery_and_wake", "until the target notices, undivided"},
    [PART_UNTIL_PENDING] = {"until_pending", "until the interrupt is pending, undivided"},
    [PART_UNTIL_WOKEN] = {"until_woken", "until the target notices, undivided"},
    [PART_UNTIL_SCHEDULED] = {"until_scheduled", "until the target's thread runs, undivided"},
    [PART_AFTER_SCHEDULED] = {"after_scheduled", "from there to the handler, undivided"},
    [PART_ENTRY] = {"entry", "until KVM enters the target"},
    [PART_HANDLER] = {"handler", "until the guest's handler begins"},
    [PART_ACKNOWLEDGE] = {"acknowledge", "from the handler until the sender knows"},
    [PART_REMAINDER] = {"remainder", "what no two events mark off"},
};

const char *part_name(enum part part)
{
    return parts[part].name;
}

/* Each power of two is cut into 2^BAND_BITS bands. */
static size_t band_of(uint64_t ticks)
{
    int shift = 63 - __builtin_clzll(ticks | 1U << BAND_BITS) - BAND_BITS;

    return ((size_t)shift << BAND_BITS) + (ticks >> shift);
}

void breakdown_add(struct breakdown *breakdown, const struct split *split)
{
    uint64_t whole = 0;

    for (size_t i = 0; i < PARTS; i++)
        whole += split->parts[i];

    struct band *band = &breakdown->bands[band_of(whole)];
    band->samples++;
    breakdown->samples++;
    for (size_t i = 0; i < PARTS; i++) {
        band->sum.parts[i] += split->parts[i];
        breakdown->samples_with[i] += split->parts[i] > 0;
    }
}

/* A part's mean, leaving out a share of the shortest samples and as many of the longest. */
static double trimmed_mean(const struct breakdown *breakdown, enum part part, double share)
{
    double low = share * (double)breakdown->samples, high = (double)breakdown->samples - low;
    double rank = 0, sum = 0;

    for (size_t i = 0; i < BANDS; i++) {
        const struct band *band = &breakdown->bands[i];

        if (!band->samples)
            continue;

        double within = fmin(rank + (double)band->samples, high) - fmax(rank, low);
        sum += fmax(within, 0) * (double)band->sum.parts[part] / (double)band->samples;
        rank += (double)band->samples;
    }
    return breakdown->samples ? sum / (high - low) : 0;
}

bool job_is_wake_up(const struct job *job)
{
    return arrival_series(job->probe) >= 0 && (job->targets || job->probe->kind == OPERATION_TIMER);
}

/* The parts that exist, but that this host gives no events for. */
static json_t *unseen(const struct breakdown *breakdown, const struct job *job, bool has_kernel)
{
    const unsigned wake = 1U << PART_POLL_WAKE | 1U << PART_SCHEDULER_WAKE | 1U << PART_KICK;
    const unsigned send = job->targets ? 1U << PART_SENDER_EXIT | 1U << PART_DELIVERY : 0;
    unsigned hidden = 0;
    json_t *names = json_array();
    bool complete = true;

    if (!has_kernel && job_is_wake_up(job))
        hidden = send | wake | 1U << PART_ENTRY | 1U << PART_HANDLER;
    else if (!has_kernel)
        hidden = 1U << PART_LEAVE_GUEST | 1U << PART_KERNEL | 1U << PART_REENTER_GUEST;
    else if (breakdown->samples_with[PART_DELIVERY_AND_WAKE] >
             breakdown->samples_with[PART_DELIVERY])
        hidden = 1U << PART_DELIVERY | wake;
    for (size_t i = 0; i < PARTS; i++)
        if (hidden & 1U << i && !breakdown->samples_with[i])
            complete &= json_push(names, json_string(parts[i].name));
    return json_finish(names, complete);
}

json_t *breakdown_json(const struct breakdown *breakdown, const struct job *job, double scale,
                       const struct coverage *coverage)
{
    double whole = 0, whole_mean = 0;
    uint64_t error = coverage->guest_error + (*coverage->no_scheduler ? 0 : coverage->kernel_error);
    json_t *rows = json_array();
    bool complete = true;

    for (enum part part = 0; part < PARTS; part++) {
        double typical = trimmed_mean(breakdown, part, QUARTER) * scale;
        double mean = trimmed_mean(breakdown, part, 0) * scale;

        whole += typical;
        whole_mean += mean;
        if (breakdown->samples_with[part] || part == PART_REMAINDER)
            complete &=
                json_push(rows, json_pack("{ss ss so so so}", "name", parts[part].name, "meaning",
                                          parts[part].meaning, "ns", json_figure(typical),
                                          "mean_ns", json_figure(mean), "samples",
                                          json_count(breakdown->samples_with[part])));
    }
    return json_pack("{ss so so so so so so}", "kind", job_is_wake_up(job) ? "wake_up" : "exit",
                     "samples", json_count(breakdown->samples), "ns", json_figure(whole), "mean_ns",
                     json_figure(whole_mean), "error_ns", json_figure((double)error * scale),
                     "parts", json_finish(rows, complete), "unseen",
                     unseen(breakdown, job, !*coverage->no_kernel));
}
