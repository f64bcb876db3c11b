/* One sample's parts. An interval is given to a part only if both its ends were seen. */
#include "bench/trace/split.h"

#define SAMPLE_END EVENT_SAMPLE /* as the second event of a step */

static enum part part_between(enum event_kind from, enum event_kind to)
{
    static const struct {
        enum event_kind from, to;
        enum part part;
    } steps[] = {
        {EVENT_SAMPLE, EVENT_EXIT, PART_LEAVE_GUEST},
        {EVENT_EXIT, EVENT_ENTRY, PART_KERNEL},
        {EVENT_EXIT, EVENT_RETURN, PART_KERNEL},
        {EVENT_RETURN, EVENT_RUN, PART_MONITOR},
        {EVENT_RUN, EVENT_ENTRY, PART_KERNEL},
        {EVENT_ENTRY, SAMPLE_END, PART_REENTER_GUEST},
        {EVENT_SAMPLE, EVENT_RETURN, PART_TO_MONITOR},
        {EVENT_RUN, SAMPLE_END, PART_FROM_MONITOR},
    };

    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i].from == from && steps[i].to == to)
            return steps[i].part;
    return PART_REMAINDER;
}

static bool is_crossing(enum event_kind kind)
{
    return kind == EVENT_EXIT || kind == EVENT_ENTRY || kind == EVENT_RUN || kind == EVENT_RETURN;
}

struct split split_exit(const struct event *sample, size_t count)
{
    const struct event *last = sample;
    struct split split = {0};

    for (const struct event *event = sample + 1; event <= sample + count; event++) {
        if (event->vcpu != sample->vcpu || !is_crossing(event->kind))
            continue;
        split.parts[part_between(last->kind, event->kind)] += event->at - last->at;
        last = event;
    }
    split.parts[part_between(last->kind, SAMPLE_END)] += sample->sample.end - last->at;
    return split;
}

/* The events on an interrupt's way. Each is NULL if it was not seen. */
struct path {
    const struct event *sent;      /* the sender's exit that sent it */
    const struct event *accepted;  /* it is pending for the target */
    const struct event *noticed;   /* the target's halt ended, or it left the guest */
    const struct event *scheduled; /* the target's thread got a host CPU */
    const struct event *entered;
};

/* Of several targets, the one that was the last to enter the guest sets the figure. A posted
 * interrupt leaves no event on its target, which is then NO_VCPU. */
static uint32_t last_target(const struct event *first, const struct event *end, uint32_t sender)
{
    bool entered[TOPOLOGY_MAX_VCPUS] = {0};
    uint32_t target = NO_VCPU;
    bool by_entry = false;

    for (const struct event *event = first; event < end; event++) {
        if (event->vcpu == sender || entered[event->vcpu])
            continue;
        entered[event->vcpu] = event->kind == EVENT_ENTRY;
        by_entry |= event->kind == EVENT_ENTRY;
        if (event->kind == (by_entry ? EVENT_ENTRY : EVENT_SWITCH_IN))
            target = event->vcpu;
    }
    return target;
}

/* An xAPIC's IPI takes two exits, and the one before the acceptance is that which sends. */
static void follow_sender(struct path *path, const struct event *first, const struct event *end,
                          uint32_t sender, uint32_t target)
{
    const struct event *latest = NULL;

    for (const struct event *event = first; event < end && !path->accepted; event++) {
        if (event->vcpu != sender)
            continue;
        if (event->kind == EVENT_EXIT) {
            latest = event;
            path->sent = path->sent ? path->sent : event;
        } else if (event->kind == EVENT_INTERRUPT &&
                   (target == NO_VCPU || event->interrupted == target)) {
            path->sent = latest;
            path->accepted = event;
        }
    }
}

static void follow_target(struct path *path, const struct event *first, const struct event *end,
                          uint32_t target)
{
    for (const struct event *event = first; event < end; event++) {
        if (event->vcpu != target)
            continue;
        if (event->kind == EVENT_SWITCH_IN && !path->scheduled)
            path->scheduled = event;
        if (event->kind == EVENT_ENTRY)
            path->entered = event;
        if (event->kind == EVENT_WAKE_UP || (event->kind == EVENT_EXIT && !path->noticed)) {
            path->noticed = event;
            path->entered = NULL;
        }
    }
}

/* Walks along a sample, giving each interval to its part if its start was seen too. */
struct walk {
    struct split split;
    uint64_t at;
    bool on_path;
};

static void walk_to(struct walk *walk, const struct event *event, enum part part)
{
    if (event) {
        walk->split.parts[walk->on_path ? part : PART_REMAINDER] += event->at - walk->at;
        walk->at = event->at;
    }
    walk->on_path = event != NULL;
}

static enum part wake_part(const struct event *noticed)
{
    if (!noticed || noticed->kind == EVENT_EXIT)
        return PART_KICK;
    return noticed->slept ? PART_SCHEDULER_WAKE : PART_POLL_WAKE;
}

struct split split_wake_up(const struct event *sample, size_t count, uint32_t sender)
{
    const struct event arrival = {.at = max_u64(sample->sample.arrival, sample->at)};
    const struct event *first = sample + 1, *end = first;
    struct walk walk = {.at = sample->at, .on_path = true};
    struct path path = {0};

    if (!sample->sample.arrival)
        return split_exit(sample, count);
    while (end <= sample + count && end->at <= arrival.at)
        end++;

    uint32_t target = sample->vcpu == sender ? last_target(first, end, sender) : sample->vcpu;
    follow_sender(&path, first, end, sender, target);
    follow_target(&path,
                  path.accepted ? path.accepted
                  : path.sent   ? path.sent
                                : first,
                  end, target);

    if (path.scheduled && !path.sent && !path.noticed && !path.entered) {
        walk_to(&walk, path.scheduled, PART_UNTIL_SCHEDULED);
        walk_to(&walk, &arrival, PART_AFTER_SCHEDULED);
    } else {
        /* IPIv and AVIC send with no exit, and AMD's before Linux 6.12 may be traced only later. */
        bool unsent = sender != NO_VCPU && !path.sent;
        enum part undivided = unsent ? PART_UNTIL_WOKEN : PART_DELIVERY_AND_WAKE;

        if (path.sent)
            walk_to(&walk, path.sent, PART_SENDER_EXIT);
        if (path.accepted)
            walk_to(&walk, path.accepted, unsent ? PART_UNTIL_PENDING : PART_DELIVERY);
        walk_to(&walk, path.noticed,
                sender != NO_VCPU && !path.accepted ? undivided : wake_part(path.noticed));
        walk_to(&walk, path.entered, PART_ENTRY);
        walk_to(&walk, &arrival, PART_HANDLER);
    }
    walk_to(&walk, &(struct event){.at = sample->sample.end}, PART_ACKNOWLEDGE);
    return walk.split;
}
