#include "bench/teach/paths.h"

#include <fnmatch.h>
#include <string.h>

#include "bench/measure/configure.h"
#include "bench/probes/rows.h"
#include "bench/teach/arch.h"
#include "bench/teach/prose.h"
#include "vmm/text.h"

enum lane {
    GUEST,
    HARDWARE,
    KVM,
    MONITOR,
    LANES
};
#define LANE_WIDTH 8
#define LANE_TITLES "guest hardware   KVM   monitor"
#define MAX_STOPS 10

struct stop {
    enum lane lane;
    const char *text;
    enum place place;
};

struct leg {
    enum trait trait;
    const char *title;
    struct stop stops[MAX_STOPS];
    const char *remark;
};

/* clang-format off */
#define LEAVE {HARDWARE, "saves the guest's state and loads the host's: a VM exit"}
#define ENTER {HARDWARE, "loads the guest's state again: a VM entry"}
#define DISPATCH {KVM, "reads why the guest left", PLACE_DISPATCH}
#define INJECT {KVM, "injects the interrupt on the way in", PLACE_INJECT}
/* clang-format on */

static const struct leg legs[] = {
    {TRAIT_MONITOR,
     "An exit to the monitor",
     {{GUEST, "runs an instruction that only the monitor can answer"},
      LEAVE,
      DISPATCH,
      {KVM, "has no answer, and describes the exit in struct kvm_run", PLACE_HANDLER},
      {MONITOR, "KVM_RUN returns; vmm/run.c answers, and calls it again"},
      {KVM, "loads the vCPU again, and completes the instruction", PLACE_RUN_IOCTL},
      ENTER,
      {GUEST, "goes on with the next instruction"}}},
    {TRAIT_KERNEL,
     "An exit that KVM answers",
     {{GUEST, "runs an instruction that the processor may not finish alone"},
      LEAVE,
      DISPATCH,
      {KVM, "does the work; KVM_RUN does not return", PLACE_HANDLER},
      ENTER,
      {GUEST, "goes on"}},
     "Where the host lets the instruction through there is no exit, and the result says so."},
    {TRAIT_FLUSH,
     "A TLB flush",
     {{GUEST, "changes a page table, then flushes"},
      {HARDWARE, arch_flush_story, PLACE_FLUSH},
      {GUEST, "loads from a flushed page"},
      {HARDWARE, "misses the TLB, and walks the guest's tables and the host's: up to 24 reads"},
      {GUEST, "checks that it got the new page"}},
     "The flush and the refill are separate costs: tlb.refill times the second."},
    {TRAIT_HALT,
     "A halt",
     {{GUEST, "has nothing to do, and halts"},
      LEAVE,
      {KVM, "finds no interrupt pending", PLACE_HALT},
      {KVM, "polls for a while, then puts the vCPU's thread to sleep", PLACE_POLL}},
     "Waking a sleeping thread takes the host's scheduler, and often a host CPU out of idle."},
    {TRAIT_IPI,
     "An interrupt for another vCPU",
     {{GUEST, "the sender asks its interrupt controller for an IPI"},
      LEAVE,
      {KVM, "marks the interrupt pending for the target", PLACE_SEND},
      {KVM, "wakes the target's thread; or, if it is in the guest, sends a host IPI", PLACE_KICK},
      {HARDWARE, "a running target exits for that host IPI"},
      INJECT,
      ENTER,
      {GUEST, "the target's handler takes a timestamp, and ends the interrupt"}},
     arch_interrupt_story},
    {TRAIT_DEFERRED_FLUSH,
     "A flush that is left to KVM",
     {{KVM, "deschedules the target, and says so in a word that the guest can read", PLACE_PREEMPT},
      {GUEST, "the sender sees that, sets a flag in the word, and sends no IPI"},
      {KVM, "finds the flag before the target runs again, and flushes for it",
       PLACE_DEFERRED_FLUSH},
      ENTER,
      {GUEST, "the target goes on with a clean TLB"}},
     "Only x86's KVM has this. The `strategy` parameter chooses between it, a model of it, and "
     "IPIs."},
    {TRAIT_LOCAL_INTERRUPT,
     "An interrupt for oneself",
     {{GUEST, "asks its interrupt controller for an IPI to itself"},
      LEAVE,
      {KVM, "marks the interrupt pending", PLACE_SEND},
      INJECT,
      ENTER,
      {GUEST, "the handler runs, and writes the end of the interrupt"},
      {HARDWARE, "completes that write itself if it can, and exits if not"},
      {GUEST, "returns from the handler"}},
     arch_interrupt_story},
    {TRAIT_TIMER,
     "A timer's interrupt",
     {{GUEST, "has set a deadline"},
      {HARDWARE, "a timer on the host fires"},
      {KVM, "marks the guest's interrupt pending, and wakes a halted vCPU", PLACE_TIMER},
      INJECT,
      ENTER,
      {GUEST, "the handler takes a timestamp"}}},
    {TRAIT_DEVICE,
     "A request to a device",
     {{GUEST, "writes to the doorbell"},
      LEAVE,
      {KVM, "signals an eventfd, and lets the guest go on", PLACE_IOEVENTFD},
      {MONITOR, "a thread in vmm/worker.c wakes, and signals another eventfd"},
      {KVM, "turns that into an interrupt", PLACE_IRQFD},
      INJECT,
      ENTER,
      {GUEST, "the handler runs"}}},
    {TRAIT_SHARED_MEMORY,
     "A word in shared memory",
     {{GUEST, "one vCPU stores, while another waits for the store"},
      {HARDWARE, "moves the cache line between their host CPUs"},
      {GUEST, "the waiter sees it; no exit was needed"},
      {HARDWARE, "may exit from a long wait with the spin hint"},
      {KVM, "then offers the host CPU to another vCPU", PLACE_SPIN}}},
    {TRAIT_GUEST,
     "Inside the guest",
     {{GUEST, "runs the timed code"},
      {HARDWARE, "executes it directly, and exits only for what KVM asked to intercept"},
      {GUEST, "takes the second timestamp"}},
     "This probe claims no exit. Its result's counters show whether there were any."},
};

/* Whether some claim with such a source demands that it happen. */
static bool claims(const struct probe *probe, const char *glob, bool always)
{
    for (size_t i = 0; i < MAX_EVIDENCE && probe->evidence[i].source; i++) {
        const struct evidence *claim = &probe->evidence[i];

        if (claim->min > 0 && !(always && claim->applies) && !fnmatch(glob, claim->source, 0))
            return true;
    }
    return false;
}

static bool mentions(const struct probe *probe, const char *source)
{
    for (size_t i = 0; i < MAX_EVIDENCE && probe->evidence[i].source; i++)
        if (!strcmp(probe->evidence[i].source, source))
            return true;
    return false;
}

static bool has_parameter(const struct probe *probe, const char *glob)
{
    const struct parameter *parameter;

    for (size_t i = 0; (parameter = probe_parameter(probe, i)); i++)
        if (!fnmatch(glob, parameter->name, 0))
            return true;
    return false;
}

static enum trait source_of_interrupts(const struct probe *probe)
{
    if (has_parameter(probe, "target*"))
        return TRAIT_IPI;
    if (has_parameter(probe, "worker"))
        return TRAIT_DEVICE;
    for (size_t i = 0; i < MAX_NEEDS; i++)
        if (probe->needs[i] == &arch_need_timer)
            return TRAIT_TIMER;
    return TRAIT_LOCAL_INTERRUPT;
}

unsigned probe_traits(const struct probe *probe)
{
    unsigned traits = 0;

    if (claims(probe, "monitor.*", true))
        return TRAIT_MONITOR;
    if (claims(probe, "guest.interrupts", false) || claims(probe, "guest.ipis_sent", false))
        traits |= source_of_interrupts(probe);
    if (claims(probe, "kvm." ARCH_HALT_EXITS, false) || traits & TRAIT_DEVICE)
        traits |= TRAIT_HALT;
    if (mentions(probe, "guest.stale_translations"))
        traits |= TRAIT_FLUSH;
    if (claims(probe, "guest.flushes_deferred", false))
        traits |= TRAIT_DEFERRED_FLUSH;
    if (traits)
        return traits;
    if (claims(probe, "exits", true) || claims(probe, "kvm.*", true))
        return TRAIT_KERNEL;
    return has_parameter(probe, "target*") || !fnmatch("lock.*", probe->name, 0)
               ? TRAIT_SHARED_MEMORY
               : TRAIT_GUEST;
}

static const char *functions_at(const struct probe *probe, enum place place)
{
    if (place == PLACE_HANDLER || place == PLACE_SEND)
        for (const struct handler *handler = arch_handlers; handler->probes; handler++)
            if (!fnmatch(handler->probes, probe->name, 0))
                return handler->functions;
    return arch_places[place];
}

static size_t column(enum lane lane)
{
    return 2 + lane * LANE_WIDTH;
}

static void print_stop(const struct probe *probe, const struct stop *stop, enum lane from,
                       FILE *out)
{
    char first[LANES * LANE_WIDTH + 1] = "", rest[sizeof(first)], text[256] = "";
    const char *functions = functions_at(probe, stop->place);
    size_t start = column(from), end = column(stop->lane);

    memset(first, ' ', sizeof(first) - 1);
    for (enum lane lane = 0; lane < LANES; lane++)
        first[column(lane)] = ':';
    memcpy(rest, first, sizeof(first));
    rest[end] = '|';
    if (start != end) {
        memset(first + min_u64(start, end), '-', max_u64(start, end) - min_u64(start, end));
        first[start] = '+';
        first[start < end ? end - 1 : end + 1] = start < end ? '>' : '<';
    }
    first[end] = 'o';
    text_append(text, sizeof(text), "%s", stop->text);
    if (functions)
        text_append(text, sizeof(text), " [%s]", functions);
    prose_print(out, first, rest, text);
}

void paths_print(const struct probe *probe, FILE *out)
{
    unsigned traits = probe_traits(probe);

    for (const struct leg *leg = legs; leg < legs + COUNT_OF(legs); leg++) {
        bool optional = leg->trait == TRAIT_HALT && !probe->splits_wake_ups;

        if (!(traits & leg->trait))
            continue;
        fprintf(out, "\n%s%s\n" LANE_TITLES "\n", leg->title,
                optional ? ", where the settings make a vCPU halt" : "");
        for (size_t i = 0; i < MAX_STOPS && leg->stops[i].text; i++)
            print_stop(probe, &leg->stops[i], leg->stops[i ? i - 1 : 0].lane, out);
        if (leg->remark)
            prose_print(out, "", "", leg->remark);
    }
}
