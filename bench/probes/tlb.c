/* TLB flushes, the refill after them, and shootdowns. guest/mapping.h explains the proof. */
#include "bench/probes/arch.h"
#include "bench/probes/rows.h"

#define MAX_FLUSH_PAGES 4096
#define MAX_WORKING_SET (2 * GIB) /* fewer pages than the payload's prime step */
#define SMALLEST_TLB_ENTRIES 1024 /* in the last level, on the servers of the last ten years */

static const struct parameter pages = {
    "pages", "pages to flush on each vCPU", PARAMETER_COUNT, "1", 1, MAX_FLUSH_PAGES};
static const struct parameter range_pages = {
    "pages", "pages in the range", PARAMETER_COUNT, "32", 1, MAX_FLUSH_PAGES, .variant_of = &pages};
static const struct parameter working_set = {
    "working-set",   "memory walked after the flush, one load in each 4 KiB",
    PARAMETER_BYTES, "1M",
    ABI_PAGE_BYTES,  MAX_WORKING_SET};
static const struct parameter guest_page = {"guest-page", "the size of the guest's mappings",
                                            CHOICES("4K", "2M"), .fallback = "4K"};

static int configure_mappings(struct job *job, struct error *error)
{
    (void)error;
    job->vm.arena_bytes = ABI_SENDER_PAGES(job_value(job, &pages)) * job->senders * ABI_PAGE_BYTES;
    return 0;
}

static int configure_full_flush(struct job *job, struct error *error)
{
    arch_configure_full_flush(job);
    return configure_mappings(job, error);
}

static int configure_refill(struct job *job, struct error *error)
{
    job_settle(job, &working_set, align_up(job_value(job, &working_set), ABI_PAGE_BYTES));
    job->vm.large_guest_pages = job_value(job, &guest_page);
    TRY(choose_host_pages(job, error));
    job->vm.arena_bytes = job_value(job, &working_set) +
                          2 * (job->vm.large_guest_pages ? ABI_LARGE_PAGE_BYTES : ABI_PAGE_BYTES);
    return 0;
}

static double refill_ns_per_load(const struct result *result)
{
    double loads = (double)job_value(result->job, &working_set) / ABI_PAGE_BYTES;

    return (statistics_percentile(result->statistics, 0, 50) -
            statistics_percentile(result->statistics, 1, 50)) /
           loads;
}

/* A TLB entry spans the smaller of the guest's page and the host's. */
static void conclude_refill(struct result *result)
{
    const struct vm_config *vm = &result->job->vm;
    uint64_t span =
        vm->large_guest_pages && vm->huge_host_pages ? ABI_LARGE_PAGE_BYTES : ABI_PAGE_BYTES;

    warn_of_host_pages(result);
    if (job_value(result->job, &working_set) / span > SMALLEST_TLB_ENTRIES)
        add_warning(&result->warnings, "beyond-tlb",
                    "the working set may not fit the TLB, so the warm walk misses too and "
                    "refill_ns_per_load is too low; use --set working-set=4M or less");
}

static const struct metric refill_metrics[] = {
    {"refill_ns_per_load", "ns", .derive = refill_ns_per_load}, {0}};

static bool has_nested_paging(const struct job *job)
{
    return job->acceleration.nested_paging;
}

static bool flushes_all_in_guest(const struct job *job)
{
    return has_nested_paging(job) && !arch_full_flush_exits(job);
}

#define LOCAL_FLUSH(setup, ...)                                                             \
    .parameters = {&parameter_senders, &arch_tlb_parameter, &parameter_flush, __VA_ARGS__}, \
    .path = PATH_FLUSH, .kind = OPERATION_REPEATABLE, .user_roles = SENDERS,                \
    .user_roles_if_interpreted = SENDERS, .configure = (setup)

#define NO_EXIT(...)                                                                       \
    {                                                                                      \
        "sync_exits", 0, 1 - NEARLY, CLAIM_WARNS, "the figure includes exits", __VA_ARGS__ \
    }
#define WITHOUT_EXIT NO_EXIT(WITH(has_nested_paging, "EPT or NPT"))

static const struct evidence flushes_space[] = {FLUSHES, WITHOUT_EXIT, {0}};

static const struct evidence flushes_all[] = {
    FLUSHES,
    NO_EXIT(WITH(flushes_all_in_guest, "EPT, or NPT and INVPCID")),
    TAKES_EXITS(2, WITH(arch_full_flush_exits, "AMD and no INVPCID")),
    {0},
};

static const struct evidence flushes_pages[] = {
    FLUSHES,
    WITHOUT_EXIT,
    /* An interrupt can evict the neighbour now and then. A flush of everything always does. */
    {"guest.neighbours_kept", 0.5, 1, CLAIM_WARNS,
     "another page's translation went too, so this may be the cost of a full flush",
     WITH(has_nested_paging, "EPT or NPT")},
    {0},
};

const struct probe tlb_probes[] = {
    {"tlb.page", "flushing one page", LOCAL_FLUSH(configure_mappings), .in_default_set = true,
     .evidence = flushes_pages},
    {"tlb.range", "flushing a range, page by page", LOCAL_FLUSH(configure_mappings, &range_pages),
     .evidence = flushes_pages},
    {"tlb.asid", "flushing one address space, but not global pages",
     LOCAL_FLUSH(configure_mappings), .evidence = flushes_space},
    {"tlb.all", "flushing everything", LOCAL_FLUSH(configure_full_flush), .in_default_set = true,
     .evidence = flushes_all},
    {"tlb.refill", "walking a working set after its address space was flushed", .path = PATH_FLUSH,
     .series = {"cold", "warm"},
     .parameters = {&working_set, &guest_page, &parameter_host_page, &arch_tlb_parameter,
                    &parameter_flush},
     .in_default_set = true, .user_roles = SENDERS, .user_roles_if_interpreted = SENDERS,
     .configure = configure_refill, .after_run = note_host_pages, .conclude = conclude_refill,
     .metrics = refill_metrics, .evidence = CLAIMS(FLUSHES)},
    {"tlb.shootdown", "flushing pages on other vCPUs by IPI, until all acknowledge",
     .path = PATH_FLUSH | PATH_MAY_HALT | PATH_IPI | PATH_UNICAST, ROUND_TRIP_SERIES,
     .parameters = {&parameter_targets, &parameter_state, &parameter_idle, &pages,
                    &parameter_flush},
     .in_default_set = true, .user_roles = SENDERS | TARGETS,
     .user_roles_if_interpreted = SENDERS | TARGETS, .configure = configure_mappings,
     .evidence = CLAIMS(FLUSHES, INTERRUPTS_ARRIVE(.per_target = true), HALTS(.per_target = true))},
    {0},
};
