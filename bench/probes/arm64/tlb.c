/* The shootdown that needs no IPI. guest/mapping.h explains the proof. */
#include "bench/probes/arm64/rows.h"

#define MAX_PAGES 4096

static const struct parameter pages = {
    "pages", "pages to flush, with one TLBI each", PARAMETER_COUNT, "1", 1, MAX_PAGES};

static int configure(struct job *job, struct error *error)
{
    (void)error;
    job->vm.arena_bytes = 2 * job_value(job, &pages) * ABI_PAGE_BYTES;
    /* A sample has one halt and one wake-up, however many flushes it would hold. */
    if (job_halts_with_exits(job))
        job->repeat = 1;
    return 0;
}

static bool targets_run(const struct job *job)
{
    return !job_halts_with_exits(job);
}

const struct probe arm64_tlb_probes[] = {
    {"tlb.broadcast", "flushing pages on other vCPUs by broadcast TLBI, until it completes",
     .path = PATH_FLUSH | PATH_MAY_HALT,
     .parameters = {&parameter_targets, &parameter_state, &parameter_idle, &pages,
                    &parameter_flush},
     .in_default_set = true, .repeatable = true, .user_roles = SENDERS | TARGETS,
     .configure = configure,
     .evidence = CLAIMS(FLUSHES,
                        EXACTLY("guest.interrupts", 0, "the targets were interrupted",
                                WITH(targets_run, "state=running")),
                        HALTS(.per_target = true))},
    {0},
};
