/* What the host does to a running guest's memory: taking it away, and logging its writes. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/probes/rows.h"
#include "vmm/arch.h"
#include "vmm/memory.h"

#define MAX_DIRTY_PAGES 262144
#define WORD_BITS 64
#define ARENA_SLOT 1 /* see memory_map() */

static const struct parameter action = {
    "action",
    "MADV_DONTNEED; mprotect() to read-only; or MADV_COLD, which flushes nothing of the guest's",
    CHOICES_OF(ABI_HOST_CALLS), .fallback = "unmap"};
static const struct parameter range = {
    "range",         "the memory that the host acts on; rounded up to its pages",
    PARAMETER_BYTES, "64K",
    ABI_PAGE_BYTES,  GIB};
static const struct parameter pages = {
    "pages",        "host pages written between two looks at the log", PARAMETER_COUNT, "64", 1,
    MAX_DIRTY_PAGES};

/* arm64's KVM broadcasts a TLBI as it unmaps, and has no counter for that. */
static bool kicks_vcpus(const struct job *job)
{
    return ARCH_FLUSHES_BY_IPI && job_value(job, &action) != HOST_AGE;
}

static int configure_flush(struct job *job, struct error *error)
{
    TRY(choose_host_pages(job, error));
    job->vm.arena_bytes = align_up(job_value(job, &range), (uint64_t)getpagesize());
    if (job->vm.huge_host_pages)
        job->vm.arena_bytes = memory_arena_bytes(&job->vm);
    job_settle(job, &range, job->vm.arena_bytes);
    if (job->vm.hugetlb && job_value(job, &action) == HOST_AGE)
        return error_unsupported(error, "the host does not age hugetlbfs pages");
    return 0;
}

static int act_on_range(struct run *run, struct vcpu *vcpu, struct error *error)
{
    uint64_t how = job_value(run->job, &action), bytes = run->job->vm.arena_bytes;
    void *memory = run->vm->arena.host;
    uint64_t start = host_counter();
    int failed = how == HOST_PROTECT
                     ? mprotect(memory, bytes, PROT_READ)
                     : madvise(memory, bytes, how == HOST_AGE ? MADV_COLD : MADV_DONTNEED);

    current_sample(vcpu)->ticks[0] = host_counter() - start;
    if (failed && errno == EINVAL)
        return error_unsupported(error, "this kernel cannot %s such memory", action.choices[how]);
    if (failed || (how == HOST_PROTECT && mprotect(memory, bytes, PROT_READ | PROT_WRITE)))
        return error_errno(error, "cannot %s guest memory", action.choices[how]);
    return 0;
}

/* Rounds alternate between two halves, so a bit that was not cleared shows in the next count. */
static int configure_dirty(struct job *job, struct error *error)
{
    if (!kvm_capability(&job->host->kvm, KVM_CAP_MANUAL_DIRTY_LOG_PROTECT2))
        return error_unsupported(error, "needs KVM_CLEAR_DIRTY_LOG");
    job->repeat = job_value(job, &pages);
    job->vm.arena_bytes = 2 * job->repeat * (uint64_t)getpagesize();
    return 0;
}

static uint32_t slot_pages(const struct vm *vm)
{
    return (uint32_t)(vm->arena.bytes / (uint64_t)getpagesize());
}

static int start_logging(struct run *run, struct error *error)
{
    const struct vm *vm = run->vm;
    struct kvm_userspace_memory_region slot = {ARENA_SLOT, KVM_MEM_LOG_DIRTY_PAGES, vm->arena.base,
                                               vm->arena.bytes, (uintptr_t)vm->arena.host};

    run->probe_state = calloc(divide_up(slot_pages(vm), WORD_BITS), sizeof(uint64_t));
    if (!run->probe_state)
        return error_no_memory(error);
    TRY(kvm_enable_capability(vm->kvm, vm->fd, KVM_CAP_MANUAL_DIRTY_LOG_PROTECT2,
                              KVM_DIRTY_LOG_MANUAL_PROTECT_ENABLE, error));
    return kvm_ioctl(vm->kvm, vm->fd, KVM_SET_USER_MEMORY_REGION, &slot, error);
}

static void free_bitmap(struct run *run)
{
    free(run->probe_state);
}

static int harvest(struct run *run, struct vcpu *vcpu, struct error *error)
{
    const struct vm *vm = run->vm;
    uint64_t *bitmap = run->probe_state;
    struct kvm_dirty_log get = {.slot = ARENA_SLOT, .dirty_bitmap = bitmap};
    struct kvm_clear_dirty_log clear = {
        .slot = ARENA_SLOT, .num_pages = slot_pages(vm), .dirty_bitmap = bitmap};
    uint64_t start = host_counter();

    TRY(kvm_ioctl(vm->kvm, vm->fd, KVM_GET_DIRTY_LOG, &get, error));

    uint64_t fetched = host_counter();
    TRY(kvm_ioctl(vm->kvm, vm->fd, KVM_CLEAR_DIRTY_LOG, &clear, error));
    current_sample(vcpu)->ticks[2] = host_counter() - fetched;
    current_sample(vcpu)->ticks[1] = fetched - start;
    for (size_t i = 0; i < divide_up(clear.num_pages, WORD_BITS); i++)
        vcpu->shared->counters[COUNTER_HOST_DIRTY_PAGES] +=
            (uint64_t)__builtin_popcountll(bitmap[i]);
    return 0;
}

const struct probe mmu_probes[] = {
    {"tlb.host-flush", "the host's call to unmap, write-protect or age a running guest's memory",
     .path = PATH_HOST_FLUSH, .series = {"host_call", "stall", "refill"},
     .parameters = {&parameter_targets, &action, &range, &parameter_host_page},
     .needs = {&need_upstream}, .configure = configure_flush, .on_call = act_on_range,
     .after_run = note_host_pages, .conclude = warn_of_host_pages,
     .evidence = CLAIMS(
         NO_STALE_TRANSLATIONS,
         {"kvm.remote_tlb_flush", NEARLY, INFINITY, CLAIM_WARNS,
          "KVM often found no other vCPU in the guest to flush; give each a host CPU",
          WITH(kicks_vcpus, "unmap or protect on x86")},
         {ARCH_PAGE_FAULTS, NEARLY, INFINITY, CLAIM_WARNS, "the refill did not fault in KVM",
          WITH_ANY_BUT(&action, HOST_AGE, "unmap or protect")},
         {"kvm.remote_tlb_flush", 0, 1 - NEARLY, CLAIM_WARNS, "this kernel flushes for MADV_COLD",
          WITH_CHOICE(&action, HOST_AGE, "action=age")})},
    {"exit.dirty", "the first store to a page since the dirty log was cleared", .path = PATH_DIRTY,
     .series = {"first_write", "fetch", "clear"}, .parameters = {&pages}, .needs = {&need_upstream},
     .configure = configure_dirty, .prepare = start_logging, .release = free_bitmap,
     .on_call = harvest,
     .evidence = CLAIMS(EXACTLY("guest.host_dirty_pages", 1,
                                "the log did not hold just the pages that were written"))},
    {0},
};
