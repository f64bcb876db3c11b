#include "bench/measure/statistics.h"

#include <stdlib.h>
#include <string.h>

#define OCTAVE_BYTES (sizeof(uint64_t) << HISTOGRAM_OCTAVE_BITS)
#define MAX_TEXT_BYTES (256 * KIB) /* three of a command's outputs, and a few lines */

const char *const guest_counter_names[GUEST_COUNTERS] = {ABI_COUNTERS(ABI_NAME)};

static size_t own_bytes(uint32_t vcpus)
{
    return sizeof(struct statistics) + vcpus * sizeof(struct vcpu_statistics);
}

struct statistics *statistics_new(uint32_t vcpus)
{
    struct statistics *statistics = calloc(1, own_bytes(vcpus));

    if (statistics)
        statistics->vcpu_count = vcpus;
    return statistics;
}

void statistics_free(struct statistics *statistics)
{
    if (!statistics)
        return;
    for (size_t i = 0; i < SERIES_COUNT; i++)
        histogram_free(&statistics->series[i]);
    metrics_free(&statistics->metrics);
    free(statistics);
}

void statistics_clear(struct statistics *statistics)
{
    for (size_t i = 0; i < SERIES_COUNT; i++)
        histogram_clear(&statistics->series[i]);
    metrics_free(&statistics->metrics);
    statistics->operations = statistics->timed_ns = statistics->paused_ns = 0;
    statistics->clocks_differ = false;
    for (size_t i = 0; i < statistics->kvm_count; i++)
        memset(statistics->kvm[i].by_role, 0, sizeof(statistics->kvm[i].by_role));
    memset(statistics->guest, 0, sizeof(statistics->guest));
    memset(statistics->vcpus, 0, statistics->vcpu_count * sizeof(*statistics->vcpus));
}

/* The counter's index, or kvm_count. The search goes round from `start`. */
static size_t find_kvm(const struct statistics *statistics, const char *name, size_t start)
{
    for (size_t step = 0; step < statistics->kvm_count; step++) {
        size_t index = (start + step) % statistics->kvm_count;

        if (*statistics->kvm[index].name == *name && !strcmp(statistics->kvm[index].name, name))
            return index;
    }
    return statistics->kvm_count;
}

/* Returns where the next counter is likely to be, since they always come in one order. */
static int add_kvm(struct statistics *statistics, const struct kvm_counter *counter, int likely,
                   struct error *error)
{
    size_t index = find_kvm(statistics, counter->name, (size_t)likely);

    if (index == MAX_KVM_COUNTERS)
        return error_failed(error, E2BIG, "KVM has more counters than the limit of %d",
                            MAX_KVM_COUNTERS);
    if (index == statistics->kvm_count)
        memcpy(statistics->kvm[statistics->kvm_count++].name, counter->name, sizeof(counter->name));
    for (size_t role = 0; role < ROLES; role++)
        statistics->kvm[index].by_role[role] += counter->by_role[role];
    return (int)index + 1;
}

int statistics_add_kvm(struct statistics *statistics, const struct counters *counters,
                       enum abi_role role, struct error *error)
{
    int likely = 0;

    for (size_t i = 0; i < counters->count; i++) {
        struct kvm_counter counter = {0};

        memcpy(counter.name, counters->list[i].name, sizeof(counter.name));
        counter.by_role[role] = counters_since_mark(counters, i);
        TRY(likely = add_kvm(statistics, &counter, likely, error));
    }
    return 0;
}

void exit_totals_add(struct exit_totals into[EXIT_TYPES], const struct exit_totals from[EXIT_TYPES])
{
    for (size_t type = 0; type < EXIT_TYPES; type++) {
        into[type].count += from[type].count;
        into[type].in_kvm += from[type].in_kvm;
        into[type].in_monitor += from[type].in_monitor;
    }
}

int statistics_merge(struct statistics *into, const struct statistics *from, struct error *error)
{
    into->counter_hz = from->counter_hz;
    into->repeat = from->repeat;
    into->operations += from->operations;
    into->timed_ns += from->timed_ns;
    into->paused_ns += from->paused_ns;
    into->clocks_differ |= from->clocks_differ;
    for (size_t i = 0; i < GUEST_COUNTERS; i++)
        into->guest[i] += from->guest[i];
    for (size_t i = 0; i < from->kvm_count; i++)
        TRY(add_kvm(into, &from->kvm[i], (int)i, error));
    for (uint32_t i = 0; i < from->vcpu_count; i++) {
        into->vcpus[i].samples += from->vcpus[i].samples;
        into->vcpus[i].cpu_ns += from->vcpus[i].cpu_ns;
        exit_totals_add(into->vcpus[i].setup, from->vcpus[i].setup);
        exit_totals_add(into->vcpus[i].timed, from->vcpus[i].timed);
    }
    for (size_t i = 0; i < SERIES_COUNT; i++)
        if (histogram_merge(&into->series[i], &from->series[i]) < 0)
            return error_no_memory(error);
    metrics_merge(&into->metrics, &from->metrics);
    return into->metrics.incomplete ? error_no_memory(error) : 0;
}

size_t statistics_block_bytes(uint32_t vcpus)
{
    return align_up(own_bytes(vcpus) + OCTAVE_BYTES * HISTOGRAM_OCTAVES * SERIES_COUNT +
                        MAX_TEXT_BYTES,
                    ABI_CACHE_LINE);
}

void statistics_copy_to_block(void *block, const struct statistics *from)
{
    struct statistics *copy = block;
    char *next = mempcpy(block, from, own_bytes(from->vcpu_count));

    for (size_t series = 0; series < SERIES_COUNT; series++) {
        uint64_t **octaves = copy->series[series].octaves;

        for (size_t i = 0; i < HISTOGRAM_OCTAVES; i++) {
            if (octaves[i]) {
                octaves[i] = memcpy(next, octaves[i], OCTAVE_BYTES);
                next += OCTAVE_BYTES;
            }
        }
    }

    size_t left = MAX_TEXT_BYTES;
    for (size_t i = 0; i < copy->metrics.count; i++) {
        char **text = &copy->metrics.list[i].text;
        size_t bytes = *text ? strlen(*text) + 1 : 0;

        copy->metrics.incomplete |= bytes > left;
        *text = bytes && bytes <= left ? memcpy(next + (left -= bytes), *text, bytes) : NULL;
    }
}

double statistics_kvm_count(const struct statistics *statistics, const char *name, unsigned roles)
{
    size_t index = find_kvm(statistics, name, 0);
    uint64_t count = 0;

    if (index == statistics->kvm_count)
        return NAN;
    for (size_t role = 0; role < ROLES; role++)
        count += roles & 1U << role ? statistics->kvm[index].by_role[role] : 0;
    return (double)count;
}

static double kvm_count(const struct statistics *statistics, const char *name)
{
    return statistics_kvm_count(statistics, name, ~0U);
}

static double monitor_count(const struct statistics *statistics, enum exit_type type)
{
    uint64_t count = 0;

    for (uint32_t i = 0; i < statistics->vcpu_count; i++)
        count += statistics->vcpus[i].timed[type].count;
    return (double)count;
}

/* What follows the prefix, or NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

double statistics_count(const struct statistics *statistics, const char *source)
{
    const char *name;

    if ((name = after(source, "kvm.")))
        return kvm_count(statistics, name);
    if (!strcmp(source, "waits"))
        return kvm_count(statistics, "halt_successful_poll") + kvm_count(statistics, "halt_wakeup");
    if (!strcmp(source, "exits") || !strcmp(source, "sync_exits")) {
        /* Each doorbell is an exit of ours, not the probe's. */
        double exits = kvm_count(statistics, "exits") - monitor_count(statistics, EXIT_CALL) -
                       (double)statistics->guest[COUNTER_WAKER_CALLS];

        if (!strcmp(source, "sync_exits"))
            exits -= kvm_count(statistics, "irq_exits");
        return exits < 0 ? 0 : exits;
    }
    for (size_t i = 0; (name = after(source, "guest.")) && i < GUEST_COUNTERS; i++)
        if (!strcmp(name, guest_counter_names[i]))
            return (double)statistics->guest[i];
    for (enum exit_type type = 0; (name = after(source, "monitor.")) && type < EXIT_TYPES; type++)
        if (!strcmp(name, exit_type_name(type)))
            return monitor_count(statistics, type);
    return NAN;
}

double statistics_rate(const struct statistics *statistics, const char *source)
{
    return statistics_count(statistics, source) / (double)statistics->operations;
}

double statistics_ns_per_tick(const struct statistics *statistics)
{
    return (double)NS_PER_S / (double)statistics->counter_hz / (double)statistics->repeat;
}

double statistics_percentile(const struct statistics *statistics, size_t series, double percent)
{
    return histogram_percentile(&statistics->series[series], percent) *
           statistics_ns_per_tick(statistics);
}
