#include "bench/probes/rows.h"

#include "bench/host/resident.h"

const struct parameter parameter_state = {"state", "what the targets do meanwhile",
                                          CHOICES_OF(ABI_TARGET_STATES), .fallback = "running"};
const struct parameter parameter_always_halted = {"state",
                                                  "the target halts",
                                                  CHOICES_OF(ABI_TARGET_STATES),
                                                  .fallback = "halted",
                                                  .fixed = true,
                                                  .variant_of = &parameter_state};
const struct parameter parameter_host_page = {
    "host-page", "the host's backing; huge asks for transparent huge pages",
    CHOICES("base", "huge"), .fallback = "base"};
const struct parameter parameter_flush = {
    "flush", "off leaves the flush out, to show that the check notices", CHOICES("off", "on"),
    .fallback = "on"};

static const struct metric huge_page_fraction = {"huge_page_fraction", "share", MERGE_MIN,
                                                 .null_if_unknown = true};

/* Base pages need no look: they were demanded. */
int note_host_pages(struct run *run, struct error *error)
{
    double fraction = run->job->vm.huge_host_pages ? resident_huge_fraction(run->vm) : 0;

    (void)error;
    metrics_record(&run->statistics->metrics, &huge_page_fraction, fraction < 0 ? NAN : fraction);
    return 0;
}

void warn_of_host_pages(struct result *result)
{
    if (result->job->vm.huge_host_pages &&
        !(metrics_value(&result->metrics, &huge_page_fraction) >= NEARLY))
        add_warning(&result->warnings, "few-huge-pages",
                    "the host did not back all of the memory with huge pages; see "
                    "/sys/kernel/mm/transparent_hugepage/enabled");
}

static bool halts(const struct job *job)
{
    return !job_has(job, &parameter_state) || job_value(job, &parameter_state) == TARGET_HALTED;
}

bool job_halts_with_exits(const struct job *job)
{
    return halts(job) && !(job->vm.disabled_exits & DISABLE_HLT);
}

bool job_halts_without_exits(const struct job *job)
{
    return halts(job) && job->vm.disabled_exits & DISABLE_HLT;
}

bool job_leaves_flush_out(const struct job *job)
{
    return !job_value(job, &parameter_flush);
}
