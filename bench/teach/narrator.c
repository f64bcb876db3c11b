#include "bench/teach/narrator.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bench/measure/run.h"
#include "bench/teach/arch.h"
#include "bench/trace/recorder.h"
#include "bench/util/text.h"
#include "vmm/arch.h"
#include "vmm/memory.h"

#define UNTIMED_EXITS_SHOWN 12
#define REMEMBERED_SITES 8192

/* Where in the guest an exit came from. The PC is zero if it is unknown. */
struct site {
    uint64_t pc;
    enum cause cause;
};

struct narrator {
    FILE *out;
    struct ioctl_list *ioctls;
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
                       const char *clock, struct phrase what)
{
    fprintf(narrator->out, "%12.3f %4u  %-7s  %s\n", microseconds(narrator, narrator->origin, at),
            vcpu, clock, what.text);
}

/* ", function+0x12: instruction", or as much of that as is known. */
static struct phrase describe_site(const struct code *code, struct site site)
{
    bool past = site.cause == CAUSE_BEFORE_PC;
    struct instruction instruction = past ? code_before(code, site.pc) : code_at(code, site.pc);
    struct phrase place = code_place(code, instruction.address);

    if (!site.pc)
        return (struct phrase){""};
    if (site.cause == CAUSE_ELSEWHERE || !instruction.size)
        return phrase_of(", %s%s", site.cause == CAUSE_ELSEWHERE ? "while at " : "", place.text);
    return phrase_of(", %s: %s%s", place.text, code_describe(code, &instruction).text,
                     past ? " (the saved PC is past it)" : "");
}

static void remember_return(struct narrator *narrator, const struct vcpu *vcpu)
{
    size_t slot = narrator->return_count++ % REMEMBERED_SITES;
    struct site site = {0, CAUSE_ELSEWHERE};
    struct error ignored;
    bool halted;

    ioctl_list_begin_look(narrator->ioctls);
    if (arch_vcpu_whereabouts(vcpu, &site.pc, &halted, &ignored) == 0 &&
        vcpu->last_exit.type != EXIT_SIGNAL)
        site.cause = arch_cause_of_return(vcpu, narrator->code, site.pc);
    ioctl_list_end_look(narrator->ioctls);
    narrator->returns[slot].at = vcpu->last_exit.returned;
    narrator->returns[slot].site = site;
}

static struct site recall_return(const struct narrator *narrator, uint64_t at)
{
    for (size_t i = min_u64(narrator->return_count, REMEMBERED_SITES); i-- > 0;)
        if (narrator->returns[i].at == at)
            return narrator->returns[i].site;
    return (struct site){0};
}

static struct phrase describe_event(const struct narrator *narrator, const struct event *event)
{
    switch (event->kind) {
    case EVENT_RETURN:
        return phrase_of("KVM_RUN returns: %s%s", return_name(event->returned),
                         describe_site(narrator->code, recall_return(narrator, event->at)).text);
    case EVENT_RUN:
        return phrase_of("calls KVM_RUN");
    case EVENT_EXIT:
        return phrase_of(
            "VM exit: %s%s", event->exit.reason,
            describe_site(narrator->code,
                          (struct site){event->exit.pc, arch_cause_of_exit(event->exit.reason)})
                .text);
    case EVENT_ENTRY:
        return phrase_of("VM entry");
    case EVENT_INTERRUPT:
        return phrase_of("an interrupt becomes pending for vCPU %u", event->interrupted);
    case EVENT_WAKE_UP:
        return phrase_of("the halt ends; the host %s",
                         event->slept ? "had put the thread to sleep" : "was still polling");
    case EVENT_SWITCH_OUT:
        return phrase_of("its thread %s host CPU %u",
                         event->thread.preempted ? "is preempted on" : "goes to sleep on",
                         event->thread.cpu);
    case EVENT_SWITCH_IN:
        return phrase_of("its thread runs again, on host CPU %u", event->thread.cpu);
    default:
        return phrase_of("some events are lost from here on");
    }
}

static void print_event(const struct narrator *narrator, const struct event *event)
{
    bool by_monitor = event->kind == EVENT_RETURN || event->kind == EVENT_RUN;

    print_line(narrator, event->at, event->vcpu, by_monitor ? "monitor" : "kernel",
               describe_event(narrator, event));
}

static void print_sample(const struct narrator *narrator, const struct event *sample, bool ends)
{
    struct phrase ending =
        phrase_of("ends, after %.3f us", microseconds(narrator, sample->at, sample->sample.end));

    print_line(
        narrator, ends ? sample->sample.end : sample->at, sample->vcpu,
        narrator->run->job->settings.clock == CLOCK_MONITOR ? "monitor" : "guest",
        phrase_of("== sample %" PRIu64 " %s", narrator->samples, ends ? ending.text : "begins"));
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
        } else {
            print_event(narrator, event);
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
        print_event(narrator, &(struct event){last->returned, EVENT_RETURN, vcpu->index,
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
    narrator->code->bytes = memory_at(run->vm, narrator->code->base, narrator->code->size);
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
        text_wrap(narrator->out, SYNTAX_TEXT, "  ", "  ", missing);
    }
    begin_phase(narrator, "Timed samples: tracing slows them, so take figures from 'exitlab run'");
    return 0;
}

int narrate_exits(struct plan *plan, struct code *code, struct ioctl_list *ioctls,
                  struct error *error)
{
    struct measurement *measurement = plan->measurements[0];
    struct narrator *narrator = calloc(1, sizeof(*narrator));

    if (!narrator || !(narrator->coverage = recorder_attach(measurement, print_batch, narrator))) {
        free(narrator);
        return error_no_memory(error);
    }
    narrator->out = ioctls->out;
    narrator->ioctls = ioctls;
    narrator->code = code;
    narrator->observer = (struct observer){
        .context = narrator,
        .exits_at_a_time = 1, /* while the registers are still that exit's */
        .opened = on_opened,
        .timing_begins = on_timing_begins,
        .exits = on_exits,
        .release = free,
    };
    measurement_observe(measurement, &narrator->observer);

    int status = plan_run(plan, error);
    return status < 0 && error->kind == ERROR_CANCELLED ? 0 : status;
}
