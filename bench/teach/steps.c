#include "bench/teach/steps.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "bench/measure/run.h"
#include "bench/teach/regions.h"
#include "vmm/debug.h"
#include "vmm/memory.h"
#include "vmm/text.h"
#include "vmm/threads.h"

#define MAX_LINES 256
#define LAPS_SHOWN 2
#define MAX_PER_EXIT 4
#define MAX_STEPS 5000 /* within the region */
#define SAMPLES 4      /* a sender that waits for another vCPU may have begun the first already */

struct stepper {
    FILE *out;
    struct ioctl_list *ioctls;
    struct code *code;
    struct regions regions;
    const struct vcpu *vcpu; /* once it is being stepped */
    bool inside, ends_in_handler, done;
    struct error failure; /* its code is zero until something fails */
    struct registers before;
    const char *returned; /* the exit to the monitor that the current instruction made */
    const char *function;
    uint64_t steps, hidden;
    uint64_t shown[MAX_LINES];
    size_t lines;
};

static void finish(struct stepper *stepper, const struct run *run, const char *last_words)
{
    if (stepper->hidden)
        fprintf(stepper->out, "     ... %" PRIu64 " more steps in a loop\n", stepper->hidden);
    fprintf(stepper->out, "          -- %s, after %" PRIu64 " step%s --\n\n", last_words,
            stepper->steps, stepper->steps == 1 ? "" : "s");
    stepper->done = true;
    host_cancel(run->job->host);
}

static bool worth_showing(struct stepper *stepper, uint64_t pc)
{
    size_t laps = 0;

    for (size_t i = 0; i < stepper->lines; i++)
        laps += stepper->shown[i] == pc;
    if (laps >= LAPS_SHOWN) {
        stepper->hidden++;
        return false;
    }
    if (stepper->hidden)
        fprintf(stepper->out, "     ... %" PRIu64 " more steps in a loop\n", stepper->hidden);
    stepper->hidden = 0;
    stepper->shown[stepper->lines++] = pc;
    return true;
}

static void print_step(struct stepper *stepper, const struct registers *after)
{
    const struct registers *before = &stepper->before;
    const char *function = code_function(stepper->code, before->pc);
    struct instruction instruction = code_at(stepper->code, before->pc);
    char changes[1024] = "";

    if (*function && function != stepper->function)
        fprintf(stepper->out, "%s:\n", function);
    stepper->function = function;
    if (code_mark(stepper->code, MARK_END, before->pc))
        fputs("          -- a timestamp --\n", stepper->out);
    for (size_t i = 0; i < after->count; i++)
        if (after->list[i].value != before->list[i].value)
            text_append(changes, sizeof(changes), " %s=%" PRIx64, after->list[i].name,
                        after->list[i].value);
    if (stepper->returned)
        text_append(changes, sizeof(changes), " [KVM_RUN returns: %s]", stepper->returned);
    fprintf(stepper->out, "  %6" PRIx64 "  %-*s%s\n", before->pc, *changes ? 48 : 0,
            code_describe(stepper->code, &instruction).text, changes);
}

/* KVM does not always report the step of an instruction that it emulated, so one may be missed. */
static bool is_at_end(const struct code *code, uint64_t pc)
{
    return code_mark(code, MARK_END, pc) ||
           code_mark(code, MARK_END, code_before(code, pc).address);
}

/* Why the listing ends here, or NULL. */
static const char *ending(const struct stepper *stepper, const struct job *job, uint64_t pc)
{
    const struct code *code = stepper->code;
    const char *function = code_function(code, pc);
    struct instruction next = code_at(code, pc);

    if (is_at_end(code, pc) && strcmp(function, INTERRUPT_HANDLER) != 0)
        return "second timestamp";
    if (stepper->ends_in_handler && !fnmatch("@(elapsed|sampling|delay)", function, FNM_EXTMATCH))
        return "the second timestamp is the interrupt handler's";
    /* KVM's emulator puts off a halt that it single-steps, and then halts in the wrong place. */
    if (job->host->kind.interprets_kernel_mode && instruction_is(&next, "hlt"))
        return "next is hlt, which this back end cannot step";
    return stepper->steps >= MAX_STEPS || stepper->lines + MAX_PER_EXIT > MAX_LINES ? "cut short"
                                                                                    : NULL;
}

static uint64_t after_instruction(const struct code *code, uint64_t pc)
{
    return pc + code_at(code, pc).size;
}

static void take_step(struct stepper *stepper, const struct registers *now)
{
    stepper->steps++;
    if (worth_showing(stepper, stepper->before.pc))
        print_step(stepper, now);
    stepper->returned = NULL;
}

/* Whether straight code leads from `from` to `to` in a few instructions, within the region. */
static bool falls_through(const struct code *code, uint64_t from, uint64_t to)
{
    for (int i = 0; i < MAX_PER_EXIT && from != to; i++) {
        struct instruction next = code_at(code, from);

        if (instruction_is(&next, BRANCHES "|" CALLS "|" DEAD_ENDS) ||
            (i > 0 && code_mark(code, MARK_END, from)))
            return false;
        from += next.size;
    }
    return from == to;
}

/* One exit may cover several instructions. The changes are then shown with the last. */
static void take_steps(struct stepper *stepper, const struct registers *now)
{
    bool straight = falls_through(stepper->code, stepper->before.pc, now->pc);

    for (uint64_t next;
         straight && (next = after_instruction(stepper->code, stepper->before.pc)) != now->pc;) {
        take_step(stepper, &stepper->before);
        stepper->before.pc = next;
    }
    take_step(stepper, now);
}

static void look_for_region(struct stepper *stepper, uint64_t pc)
{
    uint64_t next = after_instruction(stepper->code, stepper->before.pc);

    if (code_mark(stepper->code, MARK_BEGIN, pc))
        stepper->before.pc = pc;
    else if (code_mark(stepper->code, MARK_BEGIN, next) &&
             after_instruction(stepper->code, next) == pc)
        stepper->before.pc = next;
    else
        return;
    stepper->inside = true;
    for (size_t i = 0; i < stepper->regions.count; i++)
        if (stepper->regions.begins[i] == stepper->before.pc)
            stepper->ends_in_handler = stepper->regions.ends_in_handler[i];
    fputs("          -- first timestamp --\n", stepper->out);
}

static void observe(struct stepper *stepper, const struct run *run, const struct registers *now)
{
    enum exit_type type = stepper->vcpu->last_exit.type;

    if (!stepper->inside)
        look_for_region(stepper, now->pc);
    if (stepper->inside && type != EXIT_DEBUG && type != EXIT_SIGNAL)
        stepper->returned = return_name(type);
    if (stepper->inside && now->pc != stepper->before.pc)
        take_steps(stepper, now);
    stepper->before = *now;

    const char *why = stepper->inside ? ending(stepper, run->job, now->pc) : NULL;
    if (why)
        finish(stepper, run, why);
}

/* Asked for anew after every exit, since KVM forgets it when the guest moves on unseen. */
static int step(const struct stepper *stepper, const struct run *run, struct error *error)
{
    bool needs_stops = !stepper->inside && !run->job->host->kind.interprets_kernel_mode;

    return arch_single_step(stepper->vcpu, stepper->regions.begins,
                            needs_stops ? stepper->regions.count : 0, error);
}

static void on_exit_of(void *context, struct run *run, const struct vcpu *vcpu)
{
    struct stepper *stepper = context;
    struct registers now;

    if (vcpu != stepper->vcpu || stepper->done)
        return;
    ioctl_list_begin_look(stepper->ioctls);
    if (arch_read_registers(vcpu, &now, &stepper->failure) == 0)
        observe(stepper, run, &now);
    if (stepper->failure.code || step(stepper, run, &stepper->failure) < 0) {
        stepper->done = true;
        host_cancel(run->job->host);
    }
    ioctl_list_end_look(stepper->ioctls);
}

static int begin_stepping(void *context, struct run *run, struct error *error)
{
    struct stepper *stepper = context;

    stepper->code->bytes = memory_at(run->vm, stepper->code->base, stepper->code->size);
    stepper->regions = regions_find(stepper->code, run->vm->boot->payload);
    vm_stop(run->vm);
    stepper->vcpu = run_vcpu(run, 0);
    fputc('\n', stepper->out);
    TRY(step(stepper, run, error));
    fprintf(stepper->out, "\nSteps of vCPU %u, with the registers that change, in hexadecimal\n",
            stepper->vcpu->index);
    return 0;
}

int narrate_steps(struct plan *plan, struct code *code, struct ioctl_list *ioctls,
                  struct error *error)
{
    struct measurement *measurement = plan->measurements[0];
    struct stepper stepper = {ioctls->out, ioctls, code};
    struct observer observer = {.context = &stepper,
                                .exits_at_a_time = 1,
                                .warmed_up = begin_stepping,
                                .exits = on_exit_of};

    measurement->observers = &observer;
    measurement->runs_wanted = 1;
    measurement->samples = SAMPLES * measurement->job.senders;

    int status = plan_run(plan, error);
    measurement->observers = NULL;
    if (stepper.failure.code)
        measurement_abandon(measurement, &stepper.failure);
    else if (status < 0 && error->kind != ERROR_CANCELLED)
        return status;
    else if (measurement->run_count && !stepper.inside)
        return error_failed(error, EIO, "the steps never reached a timed region of vCPU %u",
                            measurement->job.roles[0].vcpu);
    return stepper.done ? 1 : 0;
}
