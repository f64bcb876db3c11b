/* Memory latency, and what the host's ageing and reclaim of guest memory do to it. */
#include "bench/probes/mem.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "bench/probes/rows.h"
#include "bench/stats/random.h"
#include "vmm/clock.h"
#include "vmm/memory.h"

#define FNV_PRIME 0x100000001b3ULL
#define PAGES_AT_A_TIME 4096

#define RECLAIMS(X) X(RECLAIM_OFF, "off") X(RECLAIM_AGE, "age") X(RECLAIM_PAGE_OUT, "pageout")
ABI_ENUM(reclaim, RECLAIMS);

static const struct parameter chain = {"chain",         "the memory that each vCPU chases through",
                                       PARAMETER_BYTES, "256K",
                                       ABI_PAGE_BYTES,  MEMORY_MAX_ARENA};
static const struct parameter loads = {"loads", "loads in one sample", PARAMETER_COUNT, "1024", 1,
                                       1 << 20};
static const struct parameter reclaim = {
    "reclaim", "what the host is told about the chains meanwhile: MADV_COLD, or MADV_PAGEOUT",
    CHOICES_OF(RECLAIMS), .fallback = "off"};
static const struct parameter period = {
    "period",       "the least time between two rounds of reclaim", PARAMETER_TIME, "20ms", 0,
    3600 * NS_PER_S};

/* Only the first chasing vCPU's thread changes this while the VM runs. */
struct chase {
    uint64_t checksum;
    uint64_t next_round_ns;
    uint64_t rounds, round_ns, pages_evicted; /* in the timed phase */
};

/* Links are written in address order: in the cycle's order, a host that swaps would thrash. */
int chain_build(struct abi_link *links, size_t count, uint64_t base, uint64_t seed,
                struct error *error)
{
    /* Not malloc(), which would keep the memory while the VM runs. */
    size_t *slot_at = mmap(NULL, count * CHAIN_SCRATCH_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (slot_at == MAP_FAILED)
        return error_no_memory(error);

    size_t *position_of = slot_at + count;
    for (size_t position = 0; position < count; position++)
        slot_at[position] = position;
    random_shuffle(&(struct random){seed}, slot_at, count);
    for (size_t position = 0; position < count; position++)
        position_of[slot_at[position]] = position;
    for (size_t slot = 0; slot < count; slot++) {
        links[slot].position = position_of[slot];
        links[slot].next = base + slot_at[(position_of[slot] + 1) % count] * sizeof(*links);
    }
    munmap(slot_at, count * CHAIN_SCRATCH_BYTES);
    return 0;
}

static uint64_t checksum(const struct run *run)
{
    const struct abi_link *links = (const void *)run->vm->arena.host;
    uint64_t sum = 0;

    for (size_t i = 0; i < run->job->vm.arena_bytes / sizeof(*links); i++)
        sum = ((sum ^ links[i].next) * FNV_PRIME ^ links[i].position) * FNV_PRIME;
    return sum;
}

static int configure(struct job *job, struct error *error)
{
    uint64_t bytes = align_up(job_value(job, &chain), ABI_PAGE_BYTES);
    struct sysinfo host;

    if (bytes * job->senders > MEMORY_MAX_ARENA)
        return error_input(error, "the chains exceed a VM's limit of %llu GiB; lower --set chain",
                           MEMORY_MAX_ARENA / GIB);
    if (sysinfo(&host))
        return error_errno(error, "cannot ask for the host's memory");
    if (bytes * job->senders > ((uint64_t)host.totalram + host.totalswap) * host.mem_unit)
        return error_input(error,
                           "the chains exceed the host's memory and swap; lower --set chain");
    job_settle(job, &chain, bytes);
    job->repeat = job_value(job, &loads);
    job->vm.arena_bytes = bytes * job->senders;
    job->vm.large_guest_pages = true; /* so that the host's pages decide the TLB's reach */
    TRY(choose_host_pages(job, error));
    if (job_value(job, &reclaim) == RECLAIM_PAGE_OUT && !host.totalswap)
        return error_unsupported(error, "needs swap, to page guest memory out to");
    return 0;
}

static int build_chains(struct run *run, struct error *error)
{
    uint64_t bytes = job_value(run->job, &chain);
    struct chase *chase = run->probe_state = calloc(1, sizeof(*chase));

    if (!chase)
        return error_no_memory(error);
    for (uint64_t offset = 0; offset < run->job->vm.arena_bytes; offset += bytes)
        TRY(chain_build((void *)(run->vm->arena.host + offset), bytes / sizeof(struct abi_link),
                        ABI_ARENA_BASE + offset, offset, error));
    chase->checksum = checksum(run);
    return 0;
}

static void release(struct run *run)
{
    free(run->probe_state);
}

static uint64_t resident_pages(const struct region *arena)
{
    uint64_t page = (uint64_t)getpagesize(), count = 0;

    for (uint64_t offset = 0; offset < arena->bytes; offset += PAGES_AT_A_TIME * page) {
        unsigned char resident[PAGES_AT_A_TIME] = {0};

        mincore(arena->host + offset, min_u64(PAGES_AT_A_TIME * page, arena->bytes - offset),
                resident);
        for (size_t i = 0; i < PAGES_AT_A_TIME; i++)
            count += resident[i] & 1;
    }
    return count;
}

/* As in direct reclaim, one vCPU's thread does the work while the others run on. */
static int reclaim_round(struct run *run, struct vcpu *vcpu, struct error *error)
{
    uint64_t how = job_value(run->job, &reclaim);
    const struct region *arena = &run->vm->arena;
    struct chase *chase = run->probe_state;

    if (how == RECLAIM_OFF || !run->phase.timed || run_role(run, vcpu) != 0 ||
        monotonic_ns() < chase->next_round_ns)
        return 0;

    uint64_t resident = resident_pages(arena), start_ns = monotonic_ns();
    if (madvise(arena->host, arena->bytes, how == RECLAIM_AGE ? MADV_COLD : MADV_PAGEOUT))
        return errno == EINVAL ? error_unsupported(error, "needs MADV_COLD and MADV_PAGEOUT")
                               : error_errno(error, "cannot reclaim guest memory");
    chase->rounds++;
    chase->round_ns += monotonic_ns() - start_ns;
    chase->pages_evicted += resident - min_u64(resident, resident_pages(arena));
    chase->next_round_ns = monotonic_ns() + job_value(run->job, &period);
    return 0;
}

static const struct metric reclaim_rounds = {"reclaim_rounds", "count", MERGE_SUM, METRIC_INTEGER};
static const struct metric reclaim_ns = {"reclaim_ns", "ns", MERGE_SUM, METRIC_INTEGER};
static const struct metric pages_evicted = {"pages_evicted", "count", MERGE_SUM, METRIC_INTEGER};

/* The guest checks the links that it passes; this covers the rest. */
static int verify_chains(struct run *run, struct error *error)
{
    struct chase *chase = run->probe_state;
    struct metrics *metrics = &run->statistics->metrics;

    TRY(note_host_pages(run, error));
    if (checksum(run) != chase->checksum)
        return error_failed(error, EPROTO, "a chain changed: the host lost or corrupted memory");
    metrics_record(metrics, &reclaim_rounds, (double)chase->rounds);
    metrics_record(metrics, &reclaim_ns, (double)chase->round_ns);
    metrics_record(metrics, &pages_evicted, (double)chase->pages_evicted);
    *chase = (struct chase){chase->checksum}; /* a warm VM may be sampled again */
    return 0;
}

static void conclude(struct result *result)
{
    warn_of_host_pages(result);
    if (job_value(result->job, &reclaim) == RECLAIM_PAGE_OUT &&
        metrics_value(&result->metrics, &pages_evicted) == 0)
        add_warning(&result->warnings, "nothing-evicted",
                    "no page was seen to leave memory: the swap is full or barred, or "
                    "this kernel spares pages in use");
}

const struct probe mem_probes[] = {
    {"mem.chase", "one load in a random chain of pointers", .path = PATH_GUEST,
     .parameters = {&parameter_senders, &chain, &loads, &parameter_host_page, &reclaim, &period},
     .user_roles = SENDERS, .user_roles_if_interpreted = SENDERS, .configure = configure,
     .prepare = build_chains, .release = release, .after_batch = reclaim_round,
     .after_run = verify_chains, .conclude = conclude,
     .evidence = CLAIMS(EXACTLY("guest.links_checked", 1, "the chase was not checked"))},
    {0},
};
