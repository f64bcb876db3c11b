/* A shootdown as arm64 kernels make it: one broadcast TLBI, and no help from the other vCPUs. */
#include "guest/mapping.h"
#include "guest/targets.h"

PARAMETER(flush);
PARAMETER(pages);
PARAMETER(state);

static struct mapping mapping;
static _Alignas(ABI_CACHE_LINE) uint64_t switches_made;

static void check_mapping(struct cpu *cpu)
{
    spin_until(load_acquire(switches_made) == cpu->progress);
    mapping_check(cpu, &mapping);
}

/* A running target never leaves the guest; a halted one is woken for its check, after the flush. */
static _Noreturn void keep_checking(struct cpu *cpu)
{
    if (param_state == TARGET_HALTED)
        serve_interrupts(cpu, check_mapping);
    for (uint64_t turn = 1;; turn++) {
        store_release(cpu->progress, turn);
        check_mapping(cpu);
    }
}

static void time_broadcast(struct cpu *cpu)
{
    uint64_t address = mapping.address, pages = mapping.pages;

    if (param_flush)
        TIME(cpu, tlb_flush_pages(true, address, pages));
    else
        TIME_VARIANT(cpu, "with flush=off", __asm__ volatile(""));
}

static void wake_targets(struct cpu *cpu)
{
    for (uint32_t rank = 0; rank < boot->targets; rank++)
        ipi_send(target(rank)->abi.position.hw_id);
    count_event(cpu, COUNTER_IPIS_SENT, boot->targets);
}

PAYLOAD(tlb_broadcast)
{
    if (cpu->abi.role == ROLE_TARGET)
        keep_checking(cpu);
    mapping_open(&mapping, 0, param_pages);
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        settle_targets();
        mapping_break(&mapping);
        privileged(cpu, time_broadcast);
        mapping_make(&mapping);
        store_release(switches_made, turn);
        if (param_state == TARGET_HALTED)
            privileged(cpu, wake_targets);
        for (uint32_t rank = 0; rank < boot->targets; rank++)
            spin_until(load_acquire(target(rank)->progress) > turn); /* it has checked */
    }
}
