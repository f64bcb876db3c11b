/* Workloads in which the kernel must interrupt or await a thread on every other CPU. */
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/linux/workload.h"

static void start_on_other_cpus(void (*step)(uint64_t number))
{
    for (uint32_t cpu = 1; cpu < setup.cpu_count; cpu++)
        start_helper(cpu, step);
}

/* It has no PAUSE, which would make exits of its own. */
static void keep_running(uint64_t number)
{
    (void)number;
}

static void membarrier(int command)
{
    check(syscall(SYS_membarrier, command, 0, 0) == 0, "call membarrier");
}

static void prepare_membarrier(void)
{
    membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    start_on_other_cpus(keep_running);
}

static void sample_membarrier(struct abi_sample *sample, uint64_t repeat)
{
    TIME(sample, repeat, membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED));
}

const struct workload membarrier_workload = {"linux.membarrier", prepare_membarrier,
                                             sample_membarrier};

static char *page;
static size_t page_bytes;

/* Between two pages that cannot be used, so that mprotect() never splits or merges a mapping. */
static void prepare_shootdown(void)
{
    page_bytes = (size_t)getpagesize();
    page = (char *)map_memory(3 * page_bytes) + page_bytes;
    check(mprotect(page - page_bytes, 3 * page_bytes, PROT_NONE) == 0 &&
              mprotect(page, page_bytes, PROT_READ | PROT_WRITE) == 0,
          "protect a page");
    start_on_other_cpus(keep_running);
}

static void revoke_page(void)
{
    check(setup.unmapping == BY_MADVISE ? madvise(page, page_bytes, MADV_DONTNEED) == 0
                                        : mprotect(page, page_bytes, PROT_READ) == 0,
          "revoke a page");
}

/* A read would map the zero page, and the next write would then cost a second shootdown. */
static bool is_revoked(void)
{
    unsigned char resident = 1;

    if (setup.unmapping == BY_MADVISE)
        return mincore(page, page_bytes, &resident) == 0 && !(resident & 1);
    return syscall(SYS_getcpu, page, NULL, NULL) < 0;
}

/* Only a page that is present and writable has a translation to shoot down. */
static void sample_shootdown(struct abi_sample *sample, uint64_t repeat)
{
    volatile char *byte = page;

    if (setup.unmapping == BY_MPROTECT)
        check(mprotect(page, page_bytes, PROT_READ | PROT_WRITE) == 0, "restore a page");
    *byte = 1;
    TIME(sample, repeat, revoke_page());
    counters[COUNTER_PAGES_REVOKED] += is_revoked();
}

const struct workload shootdown_workload = {"linux.shootdown", prepare_shootdown, sample_shootdown};

static _Alignas(ABI_CACHE_LINE) uint32_t acquisitions;

/* FUTEX_WAKE_OP takes the spinlock of the word's hash bucket, and adds to the word under it. */
static void take_kernel_lock(uint64_t number)
{
    (void)number;
    check(futex(&acquisitions, FUTEX_WAKE_OP_PRIVATE, 0, &acquisitions,
                FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, 0)) >= 0,
          "call FUTEX_WAKE_OP");
}

static void prepare_lock(void)
{
    start_on_other_cpus(take_kernel_lock);
}

static void sample_lock(struct abi_sample *sample, uint64_t repeat)
{
    uint32_t before = __atomic_load_n(&acquisitions, __ATOMIC_RELAXED);

    TIME(sample, repeat, take_kernel_lock(0));

    uint32_t meanwhile = __atomic_load_n(&acquisitions, __ATOMIC_RELAXED) - before;
    counters[COUNTER_LOCK_ACQUISITIONS] += meanwhile;
    counters[COUNTER_HANDOVERS] += meanwhile > repeat;
}

const struct workload lock_workload = {"linux.lock", prepare_lock, sample_lock};
