/* Exits that every architecture has; the rest of the family is in bench/probes/NAME. */
#include <unistd.h>

#include "bench/probes/rows.h"
#include "vmm/memory.h"

static const struct parameter pages = {"pages",
                                       "host pages touched before the monitor takes them back",
                                       PARAMETER_COUNT,
                                       "256",
                                       1,
                                       ABI_BATCH_SAMPLES};

static const struct parameter host_page = {"host-page", "the size of the host's pages",
                                           CHOICES("base", "huge"), .fallback = "base",
                                           .variant_of = &parameter_host_page};

#define HUGE_PAGES_AT_A_TIME 16

static uint64_t bytes_per_sender(const struct job *job)
{
    uint64_t page = (uint64_t)getpagesize();

    return job_value(job, &pages) *
           (job->vm.huge_host_pages ? page * page / sizeof(uint64_t) : page);
}

static int configure_first_touch(struct job *job, struct error *error)
{
    TRY(choose_host_pages(job, error));
    if (job->vm.huge_host_pages && !settings_given(&job->settings, pages.name))
        job_settle(job, &pages, HUGE_PAGES_AT_A_TIME);
    job->batch_limit = job_value(job, &pages);
    job->vm.arena_bytes = job->senders * bytes_per_sender(job);
    return 0;
}

static int take_pages_back(struct run *run, struct vcpu *vcpu, struct error *error)
{
    uint64_t bytes = bytes_per_sender(run->job);

    if (run->job->vm.huge_host_pages && run->phase.timed && run_role(run, vcpu) == 0)
        TRY(note_host_pages(run, error));
    return memory_discard(run->vm, run_role(run, vcpu) * bytes, bytes, error);
}

const struct probe exit_probes[] = {
    {"exit.mmio", "a store to a device in the monitor", .path = PATH_MONITOR,
     .handler = "x86_emulate_instruction on x86, io_mem_abort on arm64",
     ONE_INSTRUCTION(&parameter_delay), .in_default_set = true, .user_roles = SENDERS,
     .evidence = CLAIMS(REACHES_MONITOR("mmio"))},
    {"exit.first-touch", "the first store to a page: the host allocates and maps it",
     .path = PATH_KERNEL, .handler = "kvm_mmu_page_fault on x86, user_mem_abort on arm64",
     .parameters = {&parameter_senders, &pages, &host_page}, .user_roles = SENDERS,
     .user_roles_if_interpreted = SENDERS, .configure = configure_first_touch,
     .after_batch = take_pages_back, .conclude = warn_of_host_pages,
     .evidence = CLAIMS(
         {ARCH_PAGE_FAULTS, NEARLY, INFINITY, CLAIM_WARNS, "the stores did not fault in KVM"})},
    {"exit.eoi", "the end-of-interrupt write, inside a handler", .path = PATH_SELF_IPI,
     .parameters = {&parameter_senders},
     /* The self-IPI before it takes one exit, unless the processor sends that too. */
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(),
                        TAKES_EXITS(2, EXITS_IF_ACCELERATED(1), .unprovable = eoi_exits_hidden))},
    {0},
};
