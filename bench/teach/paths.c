#include "bench/teach/paths.h"

#include <string.h>

#include "bench/teach/arch.h"
#include "bench/util/text.h"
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
    unsigned path;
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
    {PATH_MONITOR,
     "An exit to the monitor",
     {{GUEST, "runs an instruction that only the monitor can answer"},
      LEAVE,
      DISPATCH,
      {KVM, "has no answer, and describes the exit in struct kvm_run", PLACE_HANDLER},
      {MONITOR, "KVM_RUN returns; vmm/run.c answers, and calls it again"},
      {KVM, "loads the vCPU again, and completes the instruction", PLACE_RUN_IOCTL},
      ENTER,
      {GUEST, "goes on with the next instruction"}}},
    {PATH_KERNEL,
     "An exit that KVM answers",
     {{GUEST, "runs an instruction that the processor may not finish alone"},
      LEAVE,
      DISPATCH,
      {KVM, "does the work; KVM_RUN does not return", PLACE_HANDLER},
      ENTER,
      {GUEST, "goes on"}},
     "Where the host lets the instruction through there is no exit, and the result says so."},
    {PATH_SWITCH,
     "A switch of address space",
     {{GUEST, "loads another page table's root and tag, and flushes nothing"},
      {HARDWARE,
       "keeps both spaces' TLB entries if they are tagged; exits only with shadow paging"},
      {GUEST, "loads from a page, and checks that it is the new space's"}}},
    {PATH_FLUSH,
     "A TLB flush",
     {{GUEST, "changes a page table, then flushes"},
      {HARDWARE, arch_flush_story, PLACE_FLUSH},
      {GUEST, "loads from a flushed page"},
      {HARDWARE, "misses the TLB, and walks the guest's tables and the host's: up to 24 reads"},
      {GUEST, "checks that it got the new page"}},
     "The flush and the refill are separate costs: tlb.refill times the second."},
    {PATH_HALT | PATH_MAY_HALT,
     "A halt",
     {{GUEST, "has nothing to do, and halts"},
      LEAVE,
      {KVM, "finds no interrupt pending", PLACE_HALT},
      {KVM,
       "polls for a while, then puts the vCPU's thread to sleep [kvm_vcpu_halt, kvm_vcpu_block]"}},
     "Waking a sleeping thread takes the host's scheduler, and often a host CPU out of idle."},
    {PATH_IPI,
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
    {PATH_DEFERRED_FLUSH,
     "A flush that is left to KVM",
     {{KVM, "deschedules the target, and says so in a word that the guest can read", PLACE_PREEMPT},
      {GUEST, "the sender sees that, sets a flag in the word, and sends no IPI"},
      {KVM, "finds the flag before the target runs again, and flushes for it",
       PLACE_DEFERRED_FLUSH},
      ENTER,
      {GUEST, "the target goes on with a clean TLB"}},
     "Only x86's KVM has this. The `strategy` parameter chooses between it, a model of it, and "
     "IPIs."},
    {PATH_SELF_IPI,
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
    {PATH_TIMER,
     "A timer's interrupt",
     {{GUEST, "has set a deadline"},
      {HARDWARE, "a timer on the host fires"},
      {KVM, "marks the guest's interrupt pending, and wakes a halted vCPU", PLACE_TIMER},
      INJECT,
      ENTER,
      {GUEST, "the handler takes a timestamp"}}},
    {PATH_DEVICE,
     "A request to a device",
     {{GUEST, "writes to the doorbell"},
      LEAVE,
      {KVM, "signals an eventfd, and lets the guest go on [ioeventfd_write]"},
      {MONITOR, "a thread in vmm/worker.c wakes, and signals another eventfd"},
      {KVM, "turns that into an interrupt [irqfd_wakeup]"},
      INJECT,
      ENTER,
      {GUEST, "the handler runs"}}},
    {PATH_SHARED_MEMORY,
     "A word in shared memory",
     {{GUEST, "one vCPU stores, while another waits for the store"},
      {HARDWARE, "moves the cache line between their host CPUs"},
      {GUEST, "the waiter sees it; no exit was needed"},
      {HARDWARE, "may exit from a long wait with the spin hint"},
      {KVM, "then offers the host CPU to another vCPU", PLACE_SPIN}}},
    {PATH_FAST,
     "An exit on KVM's fast path",
     {{GUEST, "writes the TSC deadline"},
      LEAVE,
      {KVM,
       "answers at once, with the host's interrupts still off [handle_fastpath_set_msr_irqoff]"},
      ENTER,
      {GUEST, "goes on"}},
     "KVM skips its checks for requests and events, and keeps the guest's extended state loaded."},
    {PATH_NMI,
     "An NMI for another vCPU",
     {{GUEST, "the sender asks its APIC for an NMI"},
      LEAVE,
      {KVM, "queues it, and forces the target to exit [kvm_inject_nmi, kvm_vcpu_kick]"},
      INJECT,
      ENTER,
      {GUEST, "the target's handler runs; it needs no EOI, since IRET ends the NMI"}}},
    {PATH_LPI,
     "An LPI for another vCPU",
     {{GUEST, "the sender moves the ITS's write pointer past an INT command"},
      LEAVE,
      {KVM, "reads the command, and translates its event to an LPI [vgic_its_cmd_handle_int]"},
      {KVM, "queues the LPI, and wakes or kicks the target", PLACE_KICK},
      INJECT,
      ENTER,
      {GUEST, "the target's handler checks the LPI's number, and ends it"}}},
    {PATH_HOST_FLUSH,
     "A flush that the host causes",
     {{MONITOR, "changes its own mapping of guest memory: the host call"},
      {KVM, "is told, and drops its entries [kvm_mmu_notifier_invalidate_range_start]"},
      {HARDWARE, "x86 makes every running vCPU exit to flush; arm64 broadcasts a TLBI"},
      {GUEST, "the targets note their longest gap between two timestamps: the stall"},
      {GUEST, "the sender writes to each page again: the refill"},
      {KVM, "maps each page anew"}},
     "MADV_COLD clears only the host's own accessed bits, so action=age is the baseline."},
    {PATH_DIRTY,
     "A write under dirty logging",
     {{GUEST, "writes to a page that is clean in the log"},
      {HARDWARE, "logs it, with Intel's PML; otherwise exits, as the page is write-protected"},
      {KVM, "sets the page's bit, and lets it be written [mark_page_dirty_in_slot]"},
      {MONITOR, "fetches the log, then clears it"},
      {KVM, "makes the pages clean again, and flushes [kvm_clear_dirty_log_protect]"}},
     "All three times are for each page."},
    {PATH_CREATE,
     "A new VM",
     {{KVM, "create_vm: makes an empty VM [kvm_create_vm]"},
      {MONITOR, "memory: maps it, and registers the slot"},
      {MONITOR, "platform: asks for the interrupt controller, and loads the guest"},
      {KVM, "vcpus: makes each, and the monitor its thread [kvm_vm_ioctl_create_vcpu]"},
      {GUEST, "first_run: the first vCPU starts up, and rings the doorbell"},
      {KVM, "teardown: frees it all; this is not part of the total [kvm_destroy_vm]"}},
     "Another VM exists meanwhile, so the cost of a host's very first VM is left out."},
    {PATH_GUEST,
     "Inside the guest",
     {{GUEST, "runs the timed code"},
      {HARDWARE, "executes it directly, and exits only for what KVM asked to intercept"},
      {GUEST, "takes the second timestamp"}},
     "This probe claims no exit. Its result's counters show whether there were any."},
};

static const char *functions_at(const struct probe *probe, enum place place)
{
    if (probe->handler && (place == PLACE_HANDLER || place == PLACE_SEND))
        return probe->handler;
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
    text_wrap(out, SYNTAX_TEXT, first, rest, text);
}

void paths_print(const struct probe *probe, FILE *out)
{
    for (const struct leg *leg = legs; leg < legs + COUNT_OF(legs); leg++) {
        if (!(probe->path & leg->path))
            continue;
        fprintf(out, "\n%s%s\n" LANE_TITLES "\n", leg->title,
                probe->path & leg->path & PATH_MAY_HALT ? ", where the settings make a vCPU halt"
                                                        : "");
        for (size_t i = 0; i < MAX_STOPS && leg->stops[i].text; i++)
            print_stop(probe, &leg->stops[i], leg->stops[i ? i - 1 : 0].lane, out);
        if (leg->remark)
            text_wrap(out, SYNTAX_TEXT, "", "", leg->remark);
    }
}
