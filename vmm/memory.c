#include "vmm/memory.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define SLOT_ABOVE_HOLE 2

/* KVM_PRE_FAULT_MEMORY, of Linux 6.11, which older headers lack. */
struct pre_fault {
    uint64_t gpa, size, flags, padding[5];
};
#define PRE_FAULT_MEMORY _IOWR(KVMIO, 0xd5, struct pre_fault)

/* A huge host page covers as many pages as a page has 8-byte entries: 512 MiB for 64 KiB pages. */
static uint64_t region_alignment(bool huge)
{
    uint64_t page = (uint64_t)getpagesize();

    return huge ? page * (page / sizeof(uint64_t)) : ABI_LARGE_PAGE_BYTES;
}

uint64_t memory_arena_bytes(const struct vm_config *config)
{
    return align_up(config->arena_bytes, region_alignment(config->huge_host_pages));
}

/* KVM can use a huge page only where the host's and the guest's addresses are aligned alike. */
static unsigned char *map_aligned(uint64_t bytes, uint64_t alignment)
{
    unsigned char *start = mmap(NULL, bytes + alignment, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;

    uint64_t skipped = align_up((uintptr_t)start, alignment) - (uintptr_t)start;
    if (skipped)
        munmap(start, skipped);
    munmap(start + skipped + bytes, alignment - skipped);
    return start + skipped;
}

/* The pages are reserved now, so that a lack of them is an error and never a later SIGBUS. */
static unsigned char *map_hugetlb(uint64_t bytes, uint64_t page_bytes)
{
    int size = __builtin_ctzll(page_bytes) << MAP_HUGE_SHIFT;
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | size, -1, 0);

    return start == MAP_FAILED ? NULL : start;
}

static int set_slot(const struct vm *vm, uint32_t slot, struct region region, struct error *error)
{
    struct kvm_userspace_memory_region request = {
        .slot = slot,
        .guest_phys_addr = region.base,
        .memory_size = region.bytes,
        .userspace_addr = (uintptr_t)region.host,
    };

    return kvm_ioctl(vm->kvm, vm->fd, KVM_SET_USER_MEMORY_REGION, &request, error);
}

int memory_map(struct vm *vm, uint64_t base, uint64_t bytes, bool huge, struct error *error)
{
    bool high = base >= ABI_ARENA_BASE, pooled = huge && vm->config.hugetlb;
    struct region *region = high ? &vm->arena : &vm->ram;
    uint64_t alignment = region_alignment(huge);

    bytes = align_up(bytes, alignment);
    *region = (struct region){base, bytes, (pooled ? map_hugetlb : map_aligned)(bytes, alignment)};
    if (!region->host && pooled)
        return error_unsupported(
            error,
            "needs %" PRIu64
            " free hugetlbfs pages; raise /sys/kernel/mm/hugepages/hugepages-%llukB/nr_hugepages",
            bytes / alignment, alignment / KIB);
    if (!region->host)
        return error_errno(error, "cannot map %llu MiB of guest memory", bytes / MIB);
    /* Both are advice. Without the second, a fork would make guest memory copy-on-write. */
    madvise(region->host, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    madvise(region->host, bytes, MADV_DONTFORK);

    return set_slot(vm, high, *region, error);
}

void memory_destroy(struct vm *vm)
{
    if (vm->ram.host)
        munmap(vm->ram.host, vm->ram.bytes);
    if (vm->arena.host)
        munmap(vm->arena.host, vm->arena.bytes);
}

void *memory_at(const struct vm *vm, uint64_t address, uint64_t bytes)
{
    const struct region *region = address >= ABI_ARENA_BASE ? &vm->arena : &vm->ram;
    uint64_t offset = address - region->base;

    if (address < region->base || offset >= region->bytes || bytes > region->bytes - offset)
        return NULL;
    return region->host + offset;
}

int memory_allocate(struct vm *vm, uint64_t bytes, uint64_t *address, struct error *error)
{
    if (!memory_at(vm, vm->next_free, bytes))
        return error_failed(error, ENOMEM, "no guest memory is left for the monitor's tables");
    *address = vm->next_free;
    vm->next_free += align_up(bytes, ABI_PAGE_BYTES);
    return 0;
}

int memory_discard(const struct vm *vm, uint64_t offset, uint64_t bytes, struct error *error)
{
    void *start = memory_at(vm, ABI_ARENA_BASE + offset, bytes);

    errno = EFAULT;
    if (!start || madvise(start, bytes, MADV_DONTNEED))
        return error_errno(error, "cannot discard guest memory");
    return 0;
}

int memory_punch(const struct vm *vm, uint64_t address, struct error *error)
{
    bool high = address >= ABI_ARENA_BASE;
    struct region all = high ? vm->arena : vm->ram;
    uint64_t page = (uint64_t)getpagesize(), below = address - all.base, above = below + page;

    if (address % page || !memory_at(vm, address, page))
        return error_failed(error, EFAULT,
                            "the guest has no /dev/mem, and its pages are smaller than the host's; "
                            "use a kernel with CONFIG_DEVMEM, or with the host's page size");
    /* KVM resizes no slot, so the old one is deleted first. */
    TRY(set_slot(vm, high, (struct region){all.base, 0, all.host}, error));
    if (below)
        TRY(set_slot(vm, high, (struct region){all.base, below, all.host}, error));
    if (above == all.bytes)
        return 0;
    return set_slot(vm, SLOT_ABOVE_HOLE,
                    (struct region){all.base + above, all.bytes - above, all.host + above}, error);
}

void memory_warm(const struct vcpu *vcpu)
{
    const struct region regions[] = {vcpu->vm->ram, vcpu->vm->arena};
    uint64_t page = (uint64_t)getpagesize();

    for (const struct region *region = regions; region < regions + COUNT_OF(regions); region++) {
        struct pre_fault range = {region->base, region->bytes};

        for (uint64_t offset = 0; offset < region->bytes; offset += page)
            __atomic_fetch_or(&region->host[offset], 0, __ATOMIC_RELAXED);
        /* Where KVM refuses, the guest still takes a cheap fault for each host page. */
        while (range.size && ioctl(vcpu->fd, PRE_FAULT_MEMORY, &range) == 0)
            continue;
    }
}
