/* From a watch's sums to its part of the result file. What was not seen is NAN, and so null. */
#include <string.h>

#include "bench/document/allocate.h"
#include "bench/stats/distribution.h"
#include "bench/watch/names.h"

static struct interval all_intervals(const struct watch *watch)
{
    struct interval all = {0};

    for (const struct interval *each = watch->intervals; each < watch->intervals + WATCH_INTERVALS;
         each++) {
        all.ns += each->ns;
        all.process_cpu_ns += each->process_cpu_ns;
        all.cpu_ns += each->cpu_ns;
        all.queued_ns += each->queued_ns;
        all.user += each->user;
        all.system += each->system;
        all.guest += each->guest;
        for (size_t i = 0; i < KVM_COUNTS; i++)
            all.counts[i] += each->counts[i];
        all.traced_ns += each->traced_ns;
        all.traced_exits += each->traced_exits;
        all.traced_polled += each->traced_polled;
        all.traced_slept += each->traced_slept;
    }
    return all;
}

static double counted(const struct watch *watch, const struct interval *sums, enum kvm_count count)
{
    return watch->source ? sums->counts[count] : NAN;
}

/*
 * The vCPU threads' time and the polling are exact. The scheduler's ticks divide the rest, and
 * count polling as the kernel's. KVM polls by the wall clock, which may be more than the thread
 * had.
 */
static json_t *cores_of(const struct watch *watch, const struct interval *sums)
{
    double vcpus = fmin(sums->cpu_ns, sums->process_cpu_ns),
           ticks = fmax(sums->user, sums->guest) + fmax(sums->system, 0);
    double polled_ns =
        counted(watch, sums, COUNT_POLL_NS) + counted(watch, sums, COUNT_VAIN_POLL_NS);
    double polling = polled_ns > vcpus ? vcpus : polled_ns, rest = vcpus - fmax(polling, 0);
    double guest = sums->guest, monitor = fmax(sums->user - guest, 0);
    double kernel = fmax(sums->system - ticks * fmax(polling / vcpus, 0), 0);

    if (guest + monitor + kernel == 0)
        kernel = 1;

    double each = rest / (guest + monitor + kernel) / sums->ns;

    return json_pack("{so so so so so so so}", "guest", json_figure(guest * each), "kernel",
                     json_figure(kernel * each), "polling", json_figure(polling / sums->ns),
                     "monitor", json_figure(monitor * each), "other_threads",
                     json_figure((sums->process_cpu_ns - vcpus) / sums->ns), "total",
                     json_figure(sums->process_cpu_ns / sums->ns), "run_queue",
                     json_figure(sums->queued_ns / sums->ns));
}

static bool has_trace(const struct watch *watch, const struct interval *sums)
{
    return !watch->no_tracing.code && sums->traced_ns > 0;
}

/* Tracing slows the guest, so the slices give only each kind's share where KVM counts the whole. */
static double rate_of(const struct watch *watch, const struct interval *sums, double traced)
{
    if (!has_trace(watch, sums))
        return NAN;
    if (watch->source)
        return traced > 0
                   ? traced / sums->traced_exits * sums->counts[COUNT_EXITS] * NS_PER_S / sums->ns
                   : 0;
    return traced * NS_PER_S / sums->traced_ns;
}

static json_t *halts_of(const struct watch *watch, const struct interval *all)
{
    double seconds = all->ns / NS_PER_S;
    double polled = watch->source ? all->counts[COUNT_POLLED]
                                  : rate_of(watch, all, all->traced_polled) * seconds;
    double slept =
        watch->source ? all->counts[COUNT_SLEPT] : rate_of(watch, all, all->traced_slept) * seconds;
    double never = counted(watch, all, COUNT_HALTS) - polled - slept;
    json_t *idle = has_trace(watch, all) ? json_array() : json_null();

    for (size_t i = 0; i < watch->idle_count; i++)
        json_push(idle, json_count(watch->idle_ns[i]));
    return json_pack("{so so so so}", "polled", json_figure(round(polled)), "slept",
                     json_figure(round(slept)), "never_waited", json_figure(never < 0 ? 0 : never),
                     "idle_ns", idle);
}

static json_t *exit_row(const struct watch *watch, const struct interval *all,
                        const struct exit_kind *kind, double transition_ns)
{
    json_t *rates = json_array();
    double traced = 0;

    for (size_t i = 0; i < WATCH_INTERVALS; i++) {
        traced += (double)kind->traced[i];
        if (watch->intervals[i].ns > 0 && watch->intervals[i].traced_ns > 0)
            json_push(rates,
                      json_figure(rate_of(watch, &watch->intervals[i], (double)kind->traced[i])));
    }

    double rate = rate_of(watch, all, traced);
    bool timed = kind->latency.count;

    return json_pack(
        "{ss so so so so so ss? so so}", "reason", kind->reason, "detail",
        json_text(detail_name(kind->detail).text), "per_second", json_figure(rate), "traced",
        json_count((uint64_t)traced), "cores",
        timed ? json_real(rate * histogram_mean(&kind->latency) / NS_PER_S) : json_null(),
        "latency", timed ? distribution_figures(&kind->latency, 1) : json_null(), "probe",
        probe_for_exit(kind->reason, kind->detail, 0), "estimated_transition_cores",
        isnan(transition_ns) ? json_null() : json_real(rate * transition_ns / NS_PER_S), "rates",
        rates);
}

/* By the host time that they take, the most first. */
static json_t *exits_of(const struct watch *watch, const struct interval *all, double transition_ns)
{
    json_t *rows = has_trace(watch, all) ? json_array() : json_null();

    for (size_t i = 0; i < watch->kind_count; i++) {
        json_t *row = exit_row(watch, all, &watch->kinds[i], transition_ns);
        size_t place = 0;

        while (figure_at(json_array_get(rows, place), "cores") >= fmax(figure_at(row, "cores"), 0))
            place++;
        json_array_insert_new(rows, place, row);
    }
    return rows;
}

/* Whether most of the recent scans found the two on one CPU, or else on one core. */
static bool mostly_share(struct host_topology *host, const struct watched_vcpu *a,
                         const struct watched_vcpu *b, bool cpu)
{
    size_t scans = min_u64(min_u64(a->scans, b->scans), RECENT_SCANS), shared = 0;

    for (size_t back = 1; back <= scans; back++) {
        int one = a->recent[(a->scans - back) % RECENT_SCANS],
            other = b->recent[(b->scans - back) % RECENT_SCANS];

        shared += cpu ? one == other : one != other && host_same_core(host, one, other);
    }
    return 2 * shared > scans;
}

static json_t *placement_of(const struct watch *watch, const struct interval *all,
                            struct host_topology *host)
{
    const struct watched_vcpu *end = watch->vcpus + watch->vcpu_count;
    json_t *rows = json_array();

    for (const struct watched_vcpu *vcpu = watch->vcpus; vcpu < end; vcpu++) {
        int cpu = vcpu->recent[(vcpu->scans - 1) % RECENT_SCANS],
            node = host_group(host, cpu, HOST_NODE);
        bool shares_cpu = false, shares_core = false;

        for (const struct watched_vcpu *other = watch->vcpus; other < end; other++) {
            shares_cpu |= other != vcpu && mostly_share(host, vcpu, other, true);
            shares_core |= other != vcpu && mostly_share(host, vcpu, other, false);
        }
        json_push(rows, json_pack("{si si so so sb sb}", "thread", vcpu->thread, "host_cpu", cpu,
                                  "node", node == HOST_UNKNOWN ? json_null() : json_integer(node),
                                  "cores", json_figure((double)vcpu->cpu_ns / all->ns),
                                  "shares_cpu", shares_cpu, "shares_core", shares_core));
    }
    return rows;
}

static json_t *limits_of(const struct watch *watch, const struct interval *all)
{
    json_t *limits = json_array();

    if (watch->no_tracing.code)
        json_push(limits,
                  json_sprintf("Exits by reason, and idle times, need KVM's tracepoints: %s.",
                               watch->no_tracing.message));
    else if (!has_trace(watch, all))
        json_push(limits, json_string("No vCPU thread was seen to run, so nothing was traced."));
    if (!watch->source)
        json_push(
            limits,
            json_string(
                "KVM's counters were not readable, so halt polling counts as the kernel's time. "
                "Root reads them in debugfs; the right to ptrace the process does, if its "
                "monitor keeps KVM's statistics open."));
    if (watch->vms > 1)
        json_push(limits, json_sprintf("The process has %zu VMs, and the figures are of them all.",
                                       watch->vms));
    if (watch->lost_events)
        json_push(limits, json_sprintf("%zu events were lost, so the exits' shares are less exact.",
                                       (size_t)watch->lost_events));
    return limits;
}

json_t *watch_summary(const struct watch *watch, struct host *host, double transition_ns)
{
    struct interval all = all_intervals(watch);
    json_t *intervals = json_array();
    bool traced = has_trace(watch, &all);
    double exits = watch->source ? all.counts[COUNT_EXITS] * NS_PER_S / all.ns
                                 : rate_of(watch, &all, all.traced_exits);

    for (size_t i = 0; i < WATCH_INTERVALS; i++)
        if (watch->intervals[i].ns > 0)
            json_push(intervals, cores_of(watch, &watch->intervals[i]));
    return json_pack(
        "{si so so so so so so so so so so so so so}", "pid", watch->pid, "name",
        json_text(watch->name), "vcpus", json_count(watch->vcpu_fds ?: watch->vcpu_count),
        "seconds", json_figure(all.ns / NS_PER_S), "cores", cores_of(watch, &all), "intervals",
        intervals, "halts", halts_of(watch, &all), "exits_per_second", json_figure(exits), "exits",
        exits_of(watch, &all, transition_ns), "transition_ns", json_figure(transition_ns),
        "placement", placement_of(watch, &all, host->topology), "traced_share",
        json_figure(traced ? fmin(all.traced_ns / all.ns, 1) : NAN), "lost_events",
        traced ? json_count(watch->lost_events) : json_null(), "limits", limits_of(watch, &all));
}
