/*
 * KVM's tracepoints, in slices. Tracing about doubles the cost of an exit, so the busier a guest is
 * with exits, the smaller the share of the time that is traced.
 */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "bench/document/allocate.h"
#include "bench/watch/watch.h"
#include "vmm/clock.h"

#define TRACED_EXIT_SHARE 0.008 /* of a vCPU's time, that it may spend in exits that are traced */
#define PERIOD_NS (50 * NS_PER_MS)
#define SHORTEST_SLICE_NS (500 * NS_PER_US)
#define MOST_TRACING_NS (50 * NS_PER_US) /* that tracing adds to an exit, however long it takes */
#define RING_BYTES (256 * KIB)
#define ALL_RINGS_BYTES (8 * MIB)
#define FIRST_DETAIL 3 /* in watch->ids */

static void find_details(struct watch *watch)
{
    static const struct {
        const char *name, *field;
        enum detail_kind kind;
    } events[MAX_DETAIL_EVENTS] = {
        {"kvm_pio", "port", DETAIL_PORT},
        {"kvm_msr", "ecx", DETAIL_MSR},
        {"kvm_mmio", "gpa", DETAIL_MMIO},
        {"kvm_handle_sys_reg", "hsr", DETAIL_SYSREG},
    };
    char *text = temporary_array(FORMAT_BYTES, 1);
    struct error absent;

    for (size_t i = 0; i < COUNT_OF(events); i++) {
        struct detail_event *event = &watch->details[watch->detail_count];
        const struct wanted_field wanted[] = {{events[i].field, &event->address}, {0}};

        event->kind = events[i].kind;
        watch->detail_count += tracepoint_describe(events[i].name, text,
                                                   &watch->ids[FIRST_DETAIL + watch->detail_count],
                                                   wanted, &absent) == 0;
    }
    tracepoint_describe("kvm_vcpu_wakeup", text, &watch->ids[TRACE_WAKE_UP],
                        (struct wanted_field[]){{"ns", &watch->halt_ns}, {0}}, &watch->no_tracing);
}

void slices_open(struct watch *watch)
{
    watch->slice_ns = SHORTEST_SLICE_NS;
    if (tracepoints_load(&watch->tracepoints, &watch->no_tracing) < 0)
        return;
    for (size_t i = 0; i < FIRST_DETAIL; i++)
        watch->ids[i] = watch->tracepoints.ids[i];
    find_details(watch);
}

/* Past the limit, exits go without their detail, so a guest cannot make us grow. */
static struct exit_kind *kind_of(struct watch *watch, const char *reason, struct detail detail)
{
    for (struct exit_kind *kind = watch->kinds; kind < watch->kinds + watch->kind_count; kind++)
        if (kind->reason == reason && kind->detail.kind == detail.kind &&
            kind->detail.address == detail.address)
            return kind;
    if (detail.kind && watch->kind_count >= MAX_EXIT_KINDS)
        return kind_of(watch, reason, (struct detail){0});
    watch->kinds[watch->kind_count] = (struct exit_kind){reason, detail};
    return &watch->kinds[watch->kind_count++];
}

static bool was_seen_without_detail(const struct watch *watch, const char *reason)
{
    for (const struct exit_kind *kind = watch->kinds; kind < watch->kinds + watch->kind_count;
         kind++)
        if (kind->reason == reason && !kind->detail.kind)
            return true;
    return false;
}

/*
 * Returns the most that tracing it can have cost. An exit whose entry was not seen is counted, but
 * not timed. If the slice ended before its detail could come, it makes no new kind.
 */
static uint64_t end_exit(struct watch *watch, struct watched_vcpu *vcpu, uint64_t entered_ns)
{
    if (!entered_ns && !vcpu->detail.kind && !vcpu->on_cpu_ns &&
        !was_seen_without_detail(watch, vcpu->reason))
        vcpu->reason = NULL;
    if (!vcpu->reason)
        return 0;

    struct exit_kind *kind = kind_of(watch, vcpu->reason, vcpu->detail);
    uint64_t ns = vcpu->on_cpu_ns + (entered_ns - min_u64(entered_ns, vcpu->on_cpu_since));

    kind->traced[watch->interval]++;
    watch->intervals[watch->interval].traced_exits++;
    vcpu->reason = NULL;
    if (entered_ns && histogram_add(&kind->latency, ns) < 0)
        out_of_memory();
    return min_u64(ns, MOST_TRACING_NS);
}

static void note_halt(struct watch *watch, const struct ring_record *record)
{
    struct interval *sums = &watch->intervals[watch->interval];
    bool slept = field_read(watch->tracepoints.waited, record->raw, record->raw_bytes);

    sums->traced_slept += slept;
    sums->traced_polled += !slept;
    if (watch->idle_count < MAX_IDLE_TIMES)
        watch->idle_ns[watch->idle_count++] =
            field_read(watch->halt_ns, record->raw, record->raw_bytes);
}

/* Only an address is taken from these records, never the data that the guest moved. */
static void note_detail(const struct watch *watch, struct watched_vcpu *vcpu, uint64_t id,
                        const struct ring_record *record)
{
    for (size_t i = 0; i < watch->detail_count && !vcpu->detail.kind; i++) {
        const struct detail_event *event = &watch->details[i];

        if (id == watch->ids[FIRST_DETAIL + i])
            vcpu->detail = (struct detail){
                event->kind, field_read(event->address, record->raw, record->raw_bytes)};
    }
    if (vcpu->detail.kind == DETAIL_SYSREG)
        vcpu->detail.address &= SYSREG_ENCODING;
}

/* Returns the most time that tracing can have taken from the vCPU. */
static uint64_t drain(struct watch *watch, struct watched_vcpu *vcpu)
{
    struct ring_record record;
    uint64_t busy_ns = 0;

    while (ring_next(&vcpu->ring, &record)) {
        if (record.header.type == PERF_RECORD_SWITCH) {
            if (record.header.misc & PERF_RECORD_MISC_SWITCH_OUT)
                vcpu->on_cpu_ns += record.ns - min_u64(record.ns, vcpu->on_cpu_since);
            vcpu->on_cpu_since = record.ns;
            continue;
        }
        record.raw_bytes = (uint32_t)min_u64(record.raw_bytes, sizeof(record.raw));

        uint64_t id = field_read(watch->tracepoints.type, record.raw, record.raw_bytes);

        if (id == watch->ids[TRACE_EXIT]) {
            end_exit(watch, vcpu, 0);
            vcpu->reason = tracepoints_reason(&watch->tracepoints, record.raw, record.raw_bytes);
            vcpu->detail = (struct detail){0};
            vcpu->on_cpu_since = record.ns;
            vcpu->on_cpu_ns = 0;
        } else if (id == watch->ids[TRACE_ENTRY]) {
            busy_ns += end_exit(watch, vcpu, record.ns);
        } else if (id == watch->ids[TRACE_WAKE_UP]) {
            note_halt(watch, &record);
        } else {
            note_detail(watch, vcpu, id, &record);
        }
    }
    end_exit(watch, vcpu, 0);
    return busy_ns;
}

static void open_rings(struct watch *watch)
{
    size_t page = (size_t)getpagesize(), pages = RING_BYTES / page;

    while (pages > 2 && pages * watch->vcpu_count > ALL_RINGS_BYTES / page)
        pages /= 2;
    for (struct watched_vcpu *vcpu = watch->vcpus; vcpu < watch->vcpus + watch->vcpu_count;
         vcpu++) {
        if (vcpu->ring.fd_count || watch->no_tracing.code ||
            ring_open(&vcpu->ring, vcpu->thread, watch->ids, FIRST_DETAIL + watch->detail_count,
                      pages, &watch->no_tracing) == 0)
            continue;
        if (errno == ESRCH) /* the thread has just ended */
            watch->no_tracing = (struct error){0};
        ring_close(&vcpu->ring);
    }
}

uint64_t slices_take(struct watch *watch, uint64_t most_ns)
{
    uint64_t slice_ns = min_u64(watch->slice_ns, most_ns);
    double busiest = 0, fullest = 0;

    open_rings(watch);
    if (watch->no_tracing.code || !watch->vcpu_count)
        return most_ns;

    uint64_t began_ns = monotonic_ns();

    for (size_t i = 0; i < watch->vcpu_count; i++)
        ring_switch(&watch->vcpus[i].ring, true);
    /* Each ring's slice starts and ends about halfway through the loops that switch them. */
    began_ns = (began_ns + monotonic_ns()) / 2;
    nanosleep(&(struct timespec){.tv_nsec = (long)slice_ns}, NULL);

    uint64_t ended_ns = monotonic_ns();

    for (size_t i = 0; i < watch->vcpu_count; i++)
        ring_switch(&watch->vcpus[i].ring, false);

    double took_ns = (double)(ended_ns + monotonic_ns() - 2 * began_ns) / 2;

    watch->intervals[watch->interval].traced_ns += took_ns;
    for (struct watched_vcpu *vcpu = watch->vcpus; vcpu < watch->vcpus + watch->vcpu_count;
         vcpu++) {
        const struct perf_event_mmap_page *control = vcpu->ring.control;

        ring_refresh(&vcpu->ring);
        if (control)
            fullest = fmax(fullest, (double)(vcpu->ring.head - control->data_tail) /
                                        (double)control->data_size);
        busiest = fmax(busiest, (double)drain(watch, vcpu) / took_ns);
    }

    /* The next slice grows by steps, and is to fill at most a quarter of a ring. */
    double share = fmin(1, TRACED_EXIT_SHARE / busiest);
    double next_ns = fmin(fmin(share * (double)PERIOD_NS, 4.0 * (double)watch->slice_ns),
                          took_ns / (4 * fullest));

    watch->slice_ns = max_u64((uint64_t)next_ns, SHORTEST_SLICE_NS);
    /* Uneven rests keep the slices out of step with the guest's timers. */
    return (uint64_t)(took_ns * (1 / share - 1) * (0.5 + drand48()));
}

void slices_forget(struct watch *watch, struct watched_vcpu *vcpu)
{
    watch->lost_events += ring_finish(&vcpu->ring);
    ring_close(&vcpu->ring);
}
