/* Uses of the local APIC that only x86 has. */
#include "guest/targets.h"

#define KVM_HC_SEND_IPI 10
#define TPR_BLOCK_ALL 0xf /* as CR8 has it */

PARAMETER(ahead);
PARAMETER(via_msr);
PARAMETER(tpr);
PARAMETER(sti);
PARAMETER(halt);

/* A self-IPI that is held back, by the task priority or by the interrupt flag, and then let in. */
PAYLOAD(ipi_self_masked)
{
    for (uint64_t seen = 0; sampling(cpu); seen++) {
        uint64_t start = timed_begin();

        if (param_sti || param_halt)
            interrupts_disable();
        if (param_tpr)
            write_cr8(TPR_BLOCK_ALL);
        if (param_via_msr)
            wrmsr(X2APIC_MSR(APIC_SELF_IPI), VECTOR_IPI);
        else
            apic_command(0, APIC_ICR_SELF | APIC_ICR_ASSERT | VECTOR_IPI);
        uint64_t sent = counter_read();
        if (param_tpr)
            write_cr8(0);
        if (param_halt)
            halt_until_interrupt(cpu, seen);
        interrupts_enable();
        spin_until(load_acquire(cpu->interrupts) > seen);
        record(cpu, start, timed_end() - start)->ticks[1] = sent - start;
        count_event(cpu, COUNTER_IPIS_SENT, 1);
    }
}

PAYLOAD(ipi_timer)
{
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        uint64_t start = timed_begin();

        timer_arm(start + param_ahead);
        spin_until(load_acquire(cpu->interrupts) == turn);
        record(cpu, start, timed_end() - start);
        count_event(cpu, COUNTER_TIMER_WRITES, 1);
    }
}

/* One hypercall reaches the 128 APIC IDs from `lowest` on; the row refuses a wider spread. */
PAYLOAD(ipi_pv)
{
    uint64_t lowest = UINT64_MAX;
    uint64_t bitmap[2] = {0, 0};
    bool amd = is_amd();

    for (uint32_t rank = 0; rank < boot->targets; rank++)
        if (target(rank)->abi.position.hw_id < lowest)
            lowest = target(rank)->abi.position.hw_id;
    for (uint32_t rank = 0; rank < boot->targets; rank++) {
        uint64_t bit = target(rank)->abi.position.hw_id - lowest;

        guest_assert(bit < 128, bit);
        bitmap[bit / 64] |= 1ULL << bit % 64;
    }
    SAMPLE_IPIS(cpu, {
        int64_t reached = hypercall(amd, KVM_HC_SEND_IPI, bitmap[0], bitmap[1], lowest, VECTOR_IPI);

        guest_assert(reached == boot->targets, (uint64_t)reached);
    });
}
