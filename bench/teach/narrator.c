#include "bench/teach/narrator.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bench/measure/run.h"
#include "bench/teach/prose.h"
#include "bench/teach/sites.h"
#include "bench/trace/recorder.h"
#include "vmm/arch.h"
#include "vmm/text.h"

#define UNTIMED_EXITS_SHOWN 12
#define REMEMBERED_SITES 8192
#define TEXT_BYTES 320

struct narrator {
    FILE *out;
    struct code *code;
    struct observer observer;
    const struct coverage *coverage;
    const struct run *run;
    uint64_t origin;
    bool timing;
    uint64_t untimed_exits, samples;
    /* The latest returns from KVM_RUN, kept until their batch comes. */
    struct {
        uint64_t at;
        struct site site;
    } returns[REMEMBERED_SITES];
    size_t return_count;
};

static double microseconds(const struct narrator *narrator, uint64_t from, uint64_t to)
{
    return (double)(int64_t)(to - from) * NS_PER_S / NS_PER_US /
           (double)narrator->run->vm->counter_hz;
}

static void begin_phase(struct narrator *narrator, const char *title)
{
    narrator->origin = host_counter();
    fprintf(narrator->out, "\n%s\n%12s %4s  %-7s  event\n", title, "us", "vCPU", "clock");
}

static void print_line(const struct narrator *narrator, uint64_t at, uint32_t vcpu,
                       const char *clock, const char *text)
{
    fprintf(narrator->out, "%12.3f %4u  %-7s  %s\n", microseconds(narrator, narrator->origin, at),
            vcpu, clock, text);
}

static void print_return(const struct narrator *narrator, const struct event *event)
{
    size_t oldest = narrator->return_count - min_u64(narrator->return_count, REMEMBERED_SITES);
    char text[TEXT_BYTES] = "";

    text_append(text, sizeof(text), "KVM_RUN returns: %s", return_name(event->returned));
    for (size_t i = narrator->return_count; i-- > oldest;) {
        if (narrator->returns[i % REMEMBERED_SITES].at != event->at)
            continue;
        text_append(text, sizeof(text), ", ");
        site_describe(narrator->returns[i % REMEMBERED_SITES].site, narrator->code, text,
                      sizeof(text));
        break;
    }
    print_line(narrator, event->at, event->vcpu, "monitor", text);
}

static void print_kernel_event(const struct narrator *narrator, const struct event *event)
{
    char text[TEXT_BYTES] = "";

    switch (event->kind) {
    case EVENT_EXIT:
        text_append(text, sizeof(text), "VM exit: %s, ", event->exit.reason);
        site_describe((struct site){event->exit.pc, arch_cause_of_exit(event->exit.reason)},
                      narrator->code, text, sizeof(text));
        break;
    case EVENT_ENTRY:
        text_append(text, sizeof(text), "VM entry");
        break;
    case EVENT_INTERRUPT:
        text_append(text, sizeof(text), "an interrupt becomes pending for vCPU %u",
                    event->interrupted);
        break;
    case EVENT_WAKE_UP:
        text_append(text, sizeof(text), "the halt ends; the host %s",
                    event->slept ? "had put the thread to sleep" : "was still polling");
        break;
    case EVENT_SWITCH_OUT:
        text_append(text, sizeof(text), "its thread %s host CPU %u",
                    event->thread.preempted ? "is preempted on" : "goes to sleep on",
                    event->thread.cpu);
        break;
    case EVENT_SWITCH_IN:
        text_append(text, sizeof(text), "its thread runs again, on host CPU %u", event->thread.cpu);
        break;
    default:
        text_append(text, sizeof(text), "some events are lost from here on");
    }
    print_line(narrator, event->at, event->vcpu, "kernel", text);
}

static void print_sample(const struct narrator *narrator, const struct event *sample, bool ends)
{
    char text[TEXT_BYTES] = "";

    text_append(text, sizeof(text), "== sample %" PRIu64 " %s", narrator->samples,
                ends ? "ends" : "begins");
    if (ends)
        text_append(text, sizeof(text), ", after %.3f us",
                    microseconds(narrator, sample->at, sample->sample.end));
    print_line(narrator, ends ? sample->sample.end : sample->at, sample->vcpu,
               narrator->run->job->settings.clock == CLOCK_MONITOR ? "monitor" : "guest", text);
}

static void remember_return(struct narrator *narrator, const struct vcpu *vcpu)
{
    size_t slot = narrator->return_count++ % REMEMBERED_SITES;

    narrator->returns[slot].at = vcpu->last_exit.returned;
    narrator->returns[slot].site = site_of_return(vcpu, narrator->code);
}

static int print_batch(void *context, const struct event_batch *batch, struct error *error)
{
    struct narrator *narrator = context;
    const struct event *open = NULL;

    /* The doorbell that ends a batch is among its events before it is in the exit log. */
    if (batch->vcpu)
        remember_return(narrator, batch->vcpu);
    for (const struct event *event = batch->events; event < batch->events + batch->count; event++) {
        if (open && (open->sample.end <= event->at || event->kind == EVENT_SAMPLE)) {
            print_sample(narrator, open, true);
            open = NULL;
        }
        if (event->kind == EVENT_SAMPLE) {
            narrator->samples++;
            print_sample(narrator, open = event, false);
        } else if (event->kind == EVENT_RETURN) {
            print_return(narrator, event);
        } else if (event->kind == EVENT_RUN) {
            print_line(narrator, event->at, event->vcpu, "monitor", "calls KVM_RUN");
        } else {
            print_kernel_event(narrator, event);
        }
    }
    if (open)
        print_sample(narrator, open, true);
    if (!ferror(narrator->out))
        return 0;
    host_cancel(batch->run->job->host); /* nobody is left to read the rest */
    return error_errno(error, "cannot write the trace");
}

static void on_exits(void *context, struct run *run, const struct vcpu *vcpu)
{
    struct narrator *narrator = context;
    const struct exit_record *last = &vcpu->last_exit;

    (void)run;
    if (narrator->timing) {
        remember_return(narrator, vcpu);
    } else if (narrator->untimed_exits++ < UNTIMED_EXITS_SHOWN) {
        remember_return(narrator, vcpu);
        print_return(narrator, &(struct event){last->returned, EVENT_RETURN, vcpu->index,
                                               .returned = last->type});
    }
}

static int on_opened(void *context, struct run *run, struct error *error)
{
    struct narrator *narrator = context;

    (void)error;
    narrator->run = run;
    narrator->untimed_exits = 0;
    narrator->timing = false;
    code_follow(narrator->code, run->vm);
    begin_phase(narrator, "Boot and warm-up: the guest rings a doorbell when it is ready, and "
                          "after each batch of samples");
    return 0;
}

static int on_timing_begins(void *context, struct run *run, struct error *error)
{
    struct narrator *narrator = context;
    const char *missing = narrator->coverage->no_kernel;

    (void)error;
    pthread_mutex_lock(&run->lock);
    narrator->timing = true;
    pthread_mutex_unlock(&run->lock);
    if (narrator->untimed_exits > UNTIMED_EXITS_SHOWN)
        fprintf(narrator->out, "%12s and %" PRIu64 " more\n", "...",
                narrator->untimed_exits - UNTIMED_EXITS_SHOWN);
    if (*missing) {
        fputs("\nExits that stay in the kernel are not shown:\n", narrator->out);
        prose_print(narrator->out, "  ", "  ", missing);
    }
    begin_phase(narrator, "Timed samples: tracing slows them, so take figures from 'exitlab run'");
    return 0;
}

static void on_closing(void *context, struct run *run)
{
    struct narrator *narrator = context;

    (void)run;
    code_follow(narrator->code, NULL);
    fputc('\n', narrator->out);
}

int narrate_exits(struct plan *plan, struct code *code, FILE *out, struct error *error)
{
    struct measurement *measurement = plan->measurements[0];
    struct narrator *narrator = calloc(1, sizeof(*narrator));

    if (!narrator ||
        !(narrator->coverage = recorder_attach(measurement, print_batch, narrator, NULL))) {
        free(narrator);
        return error_no_memory(error);
    }
    narrator->out = out;
    narrator->code = code;
    narrator->observer = (struct observer){
        .context = narrator,
        .exits_at_a_time = 1, /* while the registers are still that exit's */
        .opened = on_opened,
        .timing_begins = on_timing_begins,
        .closing = on_closing,
        .exits = on_exits,
        .release = free,
    };
    measurement_observe(measurement, &narrator->observer);

    int status = plan_run(plan, error);
    return status < 0 && error->kind == ERROR_CANCELLED ? 0 : status;
}
