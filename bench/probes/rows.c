#include "bench/probes/rows.h"

#include "bench/host/resident.h"

#define HOST_PAGES(X) X(PAGES_BASE, "base") X(PAGES_HUGE, "huge") X(PAGES_HUGETLB, "hugetlb")
ABI_ENUM(host_pages, HOST_PAGES);

const struct parameter parameter_state = {"state", "what the targets do meanwhile",
                                          CHOICES_OF(ABI_TARGET_STATES), .fallback = "running"};
const struct parameter parameter_always_halted = {"state",
                                                  "the target halts",
                                                  CHOICES_OF(ABI_TARGET_STATES),
                                                  .fallback = "halted",
                                                  .fixed = true,
                                                  .variant_of = &parameter_state};
const struct parameter parameter_host_page = {
    "host-page",
    "the host's backing; huge asks for transparent huge pages, hugetlb takes reserved ones",
    CHOICES_OF(HOST_PAGES), .fallback = "base"};
const struct parameter parameter_flush = {
    "flush", "off leaves the flush out, to show that the check notices", CHOICES("off", "on"),
    .fallback = "on"};

static const struct metric huge_page_fraction = {"huge_page_fraction", "share", MERGE_MIN,
                                                 .null_if_unknown = true};

int choose_host_pages(struct job *job, struct error *error)
{
    job->vm.huge_host_pages = job_value(job, &parameter_host_page) != PAGES_BASE;
    job->vm.hugetlb = job_value(job, &parameter_host_page) == PAGES_HUGETLB;
    if (job->vm.hugetlb && job->host->kind.interprets_kernel_mode)
        return error_unsupported(error,
                                 "hugetlbfs is untried on a back end that interprets kernel mode");
    return 0;
}

/* Only transparent huge pages need a look: the other two kinds are given, or the mapping fails. */
int note_host_pages(struct run *run, struct error *error)
{
    const struct vm_config *vm = &run->job->vm;
    double fraction = vm->hugetlb ? 1 : vm->huge_host_pages ? resident_huge_fraction(run->vm) : 0;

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

static bool runs_kernel_mode(const struct job *job)
{
    return !job->host->kind.interprets_kernel_mode;
}

const struct need need_upstream = {"a back end that does not interpret kernel mode",
                                   runs_kernel_mode};

bool job_never(const struct job *job)
{
    (void)job;
    return false;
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

const char *eoi_exits_hidden(const struct job *job)
{
    return job->acceleration.hides_eoi_exits
               ? "this host may trap the GIC's CPU interface, and KVM does not count those exits"
               : NULL;
}
