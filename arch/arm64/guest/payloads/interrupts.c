/* Other ways to send an interrupt on arm64: to a list of targets, and as an LPI through the ITS. */
#include "guest/multicast.h"
#include "guest/targets.h"

#define GICR_CTLR 0x0
#define GICR_PROPBASER 0x70
#define GICR_PENDBASER 0x78
#define GICR_CTLR_ENABLE_LPIS 1U
#define GITS_CTLR 0x0
#define GITS_CBASER 0x80
#define GITS_CWRITER 0x88
#define GITS_CREADR 0x90
#define GITS_BASER(n) (0x100 + 8 * (n)) /* in KVM: devices, then collections */
#define GITS_CTLR_ENABLED 1U
#define GITS_VALID (1ULL << 63)
#define GITS_RDBASE_SHIFT 16
#define GITS_INT 0x03
#define GITS_MAPD 0x08
#define GITS_MAPC 0x09
#define GITS_MAPTI 0x0a

#define INTID_FIRST_LPI 8192ULL
#define INTID_BITS 14
#define LPI_ENABLED 0x03 /* at the highest priority; bit 1 is RES1 */

/* The arena holds these, each in 64 KiB of its own. */
enum table {
    COMMANDS,
    DEVICES,
    COLLECTIONS,
    TRANSLATIONS,
    PROPERTIES,
    PENDING
};
#define TABLE(name) (ABI_ARENA_BASE + (name)*0x10000ULL)

struct command {
    uint64_t words[4];
};
#define QUEUE_BYTES 0x1000 /* what a size of zero in GITS_CBASER means */

void multicast_prepare(void)
{
}

void ipi_send_block(const struct destination *to, uint64_t method)
{
    (void)method;
    if (machine.has_gicv3)
        gicv3_send(MPIDR_AFF(to->first_id, 2) << ICC_SGI1R_AFF2_SHIFT |
                   MPIDR_AFF(to->first_id, 1) << ICC_SGI1R_AFF1_SHIFT | to->bitmap[0]);
    else
        gicv2_send((uint32_t)to->bitmap[0] << GICD_SGIR_TARGET_SHIFT);
}

static void write_pair(uint64_t address, uint64_t value)
{
    mmio_write(address, (uint32_t)value);
    mmio_write(address + sizeof(uint32_t), (uint32_t)(value >> 32));
}

/* Lets the ITS run the queue's next command. */
INLINE void submit(uint32_t *written)
{
    *written = (*written + (uint32_t)sizeof(struct command)) % QUEUE_BYTES;
    dsb(ishst);
    mmio_write(ABI_MMIO_ITS + GITS_CWRITER, *written);
}

/* Maps event 0 of device 0 to the first LPI on a vCPU, and fills the queue with INT commands for
 * it. */
static void start_its(uint64_t vcpu, uint32_t *written)
{
    const struct command set_up[] = {
        {{GITS_MAPD, 0, GITS_VALID | TABLE(TRANSLATIONS)}},
        {{GITS_MAPC, 0, GITS_VALID | vcpu << GITS_RDBASE_SHIFT}},
        {{GITS_MAPTI, INTID_FIRST_LPI << 32}},
    };
    uint64_t redistributor = machine.gic_cpus + vcpu * GICR_STRIDE;
    struct command *queue = memcpy((void *)TABLE(COMMANDS), set_up, sizeof(set_up));

    *(volatile uint8_t *)TABLE(PROPERTIES) = LPI_ENABLED;
    dsb(ishst);
    write_pair(redistributor + GICR_PROPBASER, TABLE(PROPERTIES) | (INTID_BITS - 1));
    write_pair(redistributor + GICR_PENDBASER, TABLE(PENDING));
    mmio_write(redistributor + GICR_CTLR, GICR_CTLR_ENABLE_LPIS);
    write_pair(ABI_MMIO_ITS + GITS_BASER(0), GITS_VALID | TABLE(DEVICES));
    write_pair(ABI_MMIO_ITS + GITS_BASER(1), GITS_VALID | TABLE(COLLECTIONS));
    write_pair(ABI_MMIO_ITS + GITS_CBASER, GITS_VALID | TABLE(COMMANDS));
    mmio_write(ABI_MMIO_ITS + GITS_CTLR, GITS_CTLR_ENABLED);
    while (*written < sizeof(set_up))
        submit(written);
    spin_until(mmio_read(ABI_MMIO_ITS + GITS_CREADR) == *written);
    for (size_t i = 0; i < QUEUE_BYTES / sizeof(*queue); i++)
        queue[i] = (struct command){{GITS_INT}};
}

static void expect_lpi(struct cpu *cpu, uint32_t token)
{
    (void)cpu;
    guest_assert(token == INTID_FIRST_LPI, token);
    end_of_interrupt(token);
}

PAYLOAD(ipi_lpi)
{
    uint32_t written = 0;

    cpu->on_interrupt = expect_lpi;
    if (cpu->abi.role == ROLE_SENDER)
        start_its(target(0)->abi.index, &written);
    SAMPLE_IPIS(cpu, submit(&written));
}
