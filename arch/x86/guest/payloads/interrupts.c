/* Other ways to send, time and end an interrupt on x86. */
#include "guest/multicast.h"
#include "guest/targets.h"

#define VECTOR_NMI 2
#define APIC_ICR_NMI (4U << 8)
#define APIC_ICR_LOGICAL (1U << 11)
#define APIC_TIMER_INITIAL_COUNT 0x380
#define APIC_TIMER_DIVIDE 0x3e0
#define APIC_DIVIDE_BY_1 0xb
#define X2APIC_CLUSTER_SHIFT 16

#define KVM_HC_SEND_IPI 10
#define MSR_KVM_PV_EOI_EN 0x4b564d04
#define KVM_MSR_ENABLED 1

PARAMETER(ahead);
PARAMETER(count);

static bool amd;

void multicast_prepare(void)
{
    amd = is_amd();
}

void ipi_send_block(const struct destination *to, uint64_t method)
{
    if (method == METHOD_HYPERCALL)
        guest_assert(hypercall(amd, KVM_HC_SEND_IPI, to->bitmap[0], to->bitmap[1], to->first_id,
                               VECTOR_IPI) > 0,
                     to->first_id);
    else
        apic_command(to->first_id / CLUSTER_IDS << X2APIC_CLUSTER_SHIFT | to->bitmap[0],
                     APIC_ICR_LOGICAL | APIC_ICR_ASSERT | VECTOR_IPI);
}

/* For every other probe an NMI is a fault. */
static void handle_nmis_as_interrupts(void)
{
    struct __attribute__((packed)) {
        uint16_t limit;
        struct {
            uint64_t words[2];
        } * gates;
    } idt;

    __asm__("sidt %0" : "=m"(idt));
    idt.gates[VECTOR_NMI] = idt.gates[VECTOR_IPI];
}

static void need_no_eoi(struct cpu *cpu, uint32_t token)
{
    (void)cpu;
    (void)token;
}

/* The command names no vector, so nothing but an NMI can reach the target's handler. */
PAYLOAD(ipi_nmi)
{
    uint64_t hw_id = target(0)->abi.position.hw_id;

    if (cpu->abi.role == ROLE_TARGET) {
        cpu->on_interrupt = need_no_eoi;
        handle_nmis_as_interrupts();
    }
    SAMPLE_IPIS(cpu, apic_command(hw_id, APIC_ICR_ASSERT | APIC_ICR_NMI));
}

PAYLOAD(ipi_timer_oneshot)
{
    apic_write(APIC_LVT_TIMER, VECTOR_TIMER);
    apic_write(APIC_TIMER_DIVIDE, APIC_DIVIDE_BY_1);
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        uint64_t start = timed_begin();

        apic_write(APIC_TIMER_INITIAL_COUNT, (uint32_t)param_count);
        spin_until(load_acquire(cpu->interrupts) == turn);
        record(cpu, start, timed_end() - start);
        elapsed(cpu, start + param_ahead, cpu->interrupt_at); /* counts it if it was early */
        count_event(cpu, COUNTER_TIMER_WRITES, 1);
    }
}

/* One instruction, because KVM may withdraw the offer at any exit. */
INLINE bool take_eoi_offer(uint64_t *word)
{
    bool offered;

    __asm__ volatile("btrl $0, %1" : "=@ccc"(offered), "+m"(*word) : : "memory");
    return offered;
}

static void time_pv_eoi(struct cpu *cpu, uint32_t token)
{
    bool avoided;

    TIME(cpu, if (!(avoided = take_eoi_offer(&cpu->progress))) end_of_interrupt(token));
    count_event(cpu, COUNTER_EOIS_AVOIDED, avoided);
}

/* Unless KVM completes each EOI at the next exit, the next interrupt never comes. */
PAYLOAD(exit_eoi_pv)
{
    cpu->on_interrupt = time_pv_eoi;
    wrmsr(MSR_KVM_PV_EOI_EN, (uint64_t)&cpu->progress | KVM_MSR_ENABLED);
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        ipi_send(cpu->abi.position.hw_id);
        count_event(cpu, COUNTER_IPIS_SENT, 1);
        count_event(cpu, COUNTER_SETUP_IPIS, 1);
        spin_until(load_acquire(cpu->interrupts) == turn);
    }
}

TIMED_PAYLOAD(exit_fastpath, timer_cancel())
