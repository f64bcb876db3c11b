#include "bench/trace/perfetto.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "bench/trace/recorder.h"
#include "bench/util/json.h"
#include "vmm/arch.h"
#include "vmm/text.h"

#define PID 1
#define TID(vcpu) ((vcpu) + 1) /* viewers take thread 0 for the idle task */

static uint64_t ns_at(const struct perfetto *perfetto, uint64_t ticks)
{
    return (uint64_t)((__uint128_t)(ticks - min_u64(ticks, perfetto->origin)) * NS_PER_S /
                      perfetto->counter_hz);
}

/* The format's unit is the microsecond. Integers keep the locale out of it. */
static void put_time(FILE *out, const char *key, uint64_t ns)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, (uint64_t)(ns / NS_PER_US),
            (uint64_t)(ns % NS_PER_US));
}

/* Names are ours or format_symbol()'s, so none needs escaping. `more` gives further members. */
__attribute__((format(printf, 7, 8))) static void put(const struct perfetto *perfetto, char phase,
                                                      uint32_t vcpu, uint64_t at, uint64_t until,
                                                      const char *name, const char *more, ...)
{
    uint64_t ns = ns_at(perfetto, at);
    va_list values;

    fprintf(perfetto->out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%u,\"name\":\"%s\"", phase, PID,
            TID(vcpu), name);
    put_time(perfetto->out, "ts", ns);
    if (phase == 'X')
        put_time(perfetto->out, "dur", max_u64(ns_at(perfetto, until), ns + 1) - ns);
    fputc(',', perfetto->out);
    va_start(values, more);
    vfprintf(perfetto->out, more, values);
    va_end(values);
    fputc('}', perfetto->out);
}

/* A vCPU is in one place at a time, so each crossing ends one slice and begins the next. */
static void cross(struct perfetto *perfetto, const struct event *event)
{
    struct vcpu_track *track = &perfetto->tracks[event->vcpu];
    const struct event from = track->began;
    bool was_open = track->open;
    char place[128] = "";

    track->open = true;
    track->began = *event;
    if (!was_open)
        return;
    if (from.kind == EVENT_EXIT) {
        image_describe(&perfetto->vm->image, from.exit.pc, place, sizeof(place));
        put(perfetto, 'X', from.vcpu, from.at, event->at, from.exit.reason,
            "\"cat\":\"kernel\",\"args\":{\"pc\":\"%s\"}", place);
    } else if (from.kind == EVENT_RETURN) {
        put(perfetto, 'X', from.vcpu, from.at, event->at, "monitor",
            "\"cat\":\"monitor\",\"args\":{\"exit\":\"%s\"}", exit_type_name(from.returned));
    } else if (from.kind == EVENT_RUN) {
        put(perfetto, 'X', from.vcpu, from.at, event->at, "KVM_RUN", "\"cat\":\"kvm_run\"");
    } else {
        put(perfetto, 'X', from.vcpu, from.at, event->at, "guest", "\"cat\":\"guest\"");
    }
}

/* Each end of an arrow needs a slice to hold on to. */
static uint64_t begin_arrow(struct perfetto *perfetto, uint32_t vcpu, uint64_t at)
{
    put(perfetto, 'X', vcpu, at, at, "IPI sent", "\"cat\":\"ipi\"");
    put(perfetto, 's', vcpu, at, 0, "IPI", "\"cat\":\"ipi\",\"id\":%" PRIu64, ++perfetto->arrows);
    return perfetto->arrows;
}

static void end_arrow(struct perfetto *perfetto, uint64_t arrow, uint32_t vcpu, uint64_t at,
                      const char *what)
{
    put(perfetto, 'X', vcpu, at, at, what, "\"cat\":\"ipi\"");
    put(perfetto, 'f', vcpu, at, 0, "IPI", "\"cat\":\"ipi\",\"bp\":\"e\",\"id\":%" PRIu64, arrow);
}

/* A wake-up begins in the middle of a halt, so samples cannot nest in their vCPU's track. */
static void put_sample(struct perfetto *perfetto, const struct event *event)
{
    const struct job *job = perfetto->job;
    uint64_t arrival = event->sample.arrival;

    put(perfetto, 'b', event->vcpu, event->at, 0, job->probe->name, "\"cat\":\"sample\",\"id\":%u",
        TID(event->vcpu));
    put(perfetto, 'e', event->vcpu, event->sample.end, 0, job->probe->name,
        "\"cat\":\"sample\",\"id\":%u", TID(event->vcpu));
    if (!arrival)
        return;
    if (!job->targets && job->probe->kind != OPERATION_TIMER)
        end_arrow(perfetto, begin_arrow(perfetto, event->vcpu, event->at), event->vcpu, arrival,
                  "handler");
    for (uint32_t i = 0; i < job->targets; i++)
        end_arrow(perfetto, begin_arrow(perfetto, job->roles[0].vcpu, event->at),
                  job->roles[job->senders + i].vcpu, arrival,
                  job->targets > 1 ? "handler of the last target" : "handler");
}

/* Where the samples do not time the IPIs, the kernel's events give the arrows. */
static void put_interrupt(struct perfetto *perfetto, const struct event *event)
{
    struct vcpu_track *target = &perfetto->tracks[event->interrupted];

    put(perfetto, 'i', event->vcpu, event->at, 0, "interrupt accepted",
        "\"cat\":\"kernel\",\"args\":{\"vcpu\":%u}", event->interrupted);
    if (arrival_series(perfetto->job->probe) < 0 && event->interrupted != event->vcpu &&
        !target->awaited_arrow)
        target->awaited_arrow = begin_arrow(perfetto, event->vcpu, event->at);
}

static void put_event(struct perfetto *perfetto, const struct event *event)
{
    struct vcpu_track *track = &perfetto->tracks[event->vcpu];

    switch (event->kind) {
    case EVENT_SAMPLE:
        put_sample(perfetto, event);
        break;
    case EVENT_ENTRY:
        if (track->awaited_arrow)
            end_arrow(perfetto, track->awaited_arrow, event->vcpu, event->at, "entry");
        track->awaited_arrow = 0;
        /* fall through */
    case EVENT_EXIT:
    case EVENT_RETURN:
    case EVENT_RUN:
        cross(perfetto, event);
        break;
    case EVENT_INTERRUPT:
        put_interrupt(perfetto, event);
        break;
    case EVENT_SWITCH_OUT:
        break;
    case EVENT_SWITCH_IN:
        put(perfetto, 'X', event->vcpu, event->thread.since, event->at,
            event->thread.preempted ? "preempted" : "asleep",
            "\"cat\":\"scheduler\",\"args\":{\"cpu\":%u,\"migrated\":%s}", event->thread.cpu,
            event->thread.migrated ? "true" : "false");
        break;
    case EVENT_WAKE_UP:
        put(perfetto, 'i', event->vcpu, event->at, 0,
            event->slept ? "woken from sleep" : "woken while polling", "\"cat\":\"kernel\"");
        break;
    case EVENT_LOST:
        put(perfetto, 'i', event->vcpu, event->at, 0, "events lost", "\"cat\":\"lost\"");
        track->open = false;
        break;
    }
}

/* Nobody is left to read the rest, so a failed write ends the run at once. */
static int write_batch(void *context, const struct event_batch *batch, struct error *error)
{
    struct perfetto *perfetto = context;

    if (perfetto->run != batch->run->number)
        memset(perfetto->tracks, 0, sizeof(perfetto->tracks));
    perfetto->run = batch->run->number;
    perfetto->vm = batch->run->vm;
    perfetto->counter_hz = perfetto->vm->counter_hz;
    for (size_t i = 0; i < batch->count; i++)
        put_event(perfetto, &batch->events[i]);
    if (!ferror(perfetto->out))
        return 0;
    error_errno(error, "cannot write the trace");
    perfetto->failure = *error;
    host_cancel(perfetto->job->host);
    return error->code;
}

int perfetto_begin(struct perfetto *perfetto, struct measurement *measurement, FILE *out,
                   struct error *error)
{
    const struct job *job = &measurement->job;

    *perfetto = (struct perfetto){.out = out, .job = job, .origin = host_counter()};
    if (!(perfetto->coverage = recorder_attach(measurement, write_batch, perfetto)))
        return error_no_memory(error);
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,"
            "\"name\":\"process_name\",\"args\":{\"name\":\"exitlab %s\"}}",
            PID, job->probe->name);
    for (uint32_t i = 0; i < topology_vcpus(&job->vm.topology); i++)
        fprintf(out,
                ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%u,\"name\":\"thread_name\","
                "\"args\":{\"name\":\"vCPU %u\"}}",
                PID, TID(i), i);
    return 0;
}

int perfetto_end(const struct perfetto *perfetto, json_t *config, struct error *error)
{
    const struct coverage *coverage = perfetto->coverage;
    double ns_per_tick = (double)NS_PER_S / (double)perfetto->counter_hz;
    json_t *about = json_pack(
        "{ss so so so so so so}", "probe", perfetto->job->probe->name, "config", config,
        "kernel_missing", json_text(coverage->no_kernel), "scheduler_missing",
        json_text(coverage->no_scheduler), "guest_error_ns",
        json_figure((double)coverage->guest_error * ns_per_tick), "kernel_error_ns",
        json_figure(*coverage->no_scheduler ? NAN : (double)coverage->kernel_error * ns_per_tick),
        "lost_events", json_count(coverage->lost));
    bool complete = about != NULL;

    fputs("\n],\"otherData\":", perfetto->out);
    json_dumpf(about, perfetto->out, JSON_COMPACT);
    fputs("}\n", perfetto->out);
    json_decref(about);

    return complete ? 0 : error_no_memory(error);
}
