/* The structures are those of chapter 5.2 of the ACPI specification, version 6. */
#include "arch/x86/topology/acpi.h"

#include <string.h>

#include "arch/x86/bits.h"
#include "arch/x86/topology/cpuid.h"

#define TABLE_ALIGNMENT 16
#define OEM_ID "EXITLB"
#define RSDP_REVISION 2
#define XSDT_REVISION 1
#define DSDT_REVISION 2
#define MADT_REVISION 5
#define FADT_REVISION 6
#define SRAT_REVISION 3
#define SLIT_REVISION 1
#define SRAT_ENABLED 1
#define FADT_HW_REDUCED_ACPI (1U << 20)
#define BOOT_ARCH_VGA_NOT_PRESENT (1U << 2)
#define BOOT_ARCH_CMOS_RTC_NOT_PRESENT (1U << 5)
#define MADT_ENABLED 1
#define AML_SCOPE_OP 0x10

enum madt_type {
    MADT_LOCAL_APIC = 0,
    MADT_IO_APIC = 1,
    MADT_LOCAL_X2APIC = 9,
};

struct rsdp {
    char signature[8];
    uint8_t checksum;
    char oem_id[6];
    uint8_t revision;
    uint32_t rsdt, length;
    uint64_t xsdt;
    uint8_t extended_checksum, reserved[3];
} __attribute__((packed));

struct header {
    char signature[4];
    uint32_t length;
    uint8_t revision, checksum;
    char oem_id[6], oem_table_id[8];
    uint32_t oem_revision;
    char creator_id[4];
    uint32_t creator_revision;
} __attribute__((packed));

/* A hardware-reduced machine has none of the registers that most of the table describes. */
struct fadt {
    uint8_t before_boot_arch[73];
    uint16_t iapc_boot_arch;
    uint8_t reserved;
    uint32_t flags;
    uint8_t before_x_dsdt[24];
    uint64_t x_dsdt;
    uint8_t after_x_dsdt[128];
} __attribute__((packed));

struct madt {
    uint32_t local_apic_address, flags;
};

struct local_apic {
    uint8_t type, length, uid, id;
    uint32_t flags;
};

struct local_x2apic {
    uint8_t type, length, reserved[2];
    uint32_t id, flags, uid;
};

struct io_apic {
    uint8_t type, length, id, reserved;
    uint32_t address, gsi_base;
};

enum srat_type {
    SRAT_APIC,
    SRAT_MEMORY,
    SRAT_X2APIC
};

struct apic_affinity {
    uint8_t type, length, node, id;
    uint32_t flags, unused[2];
};

struct x2apic_affinity {
    uint8_t type, length, reserved[2];
    uint32_t node, id, flags, unused[2];
};

struct memory_affinity {
    uint8_t type, length;
    uint32_t node;
    uint16_t reserved;
    uint64_t base, bytes;
    uint32_t more_reserved, flags;
    uint64_t unused;
} __attribute__((packed));

struct writer {
    unsigned char *tables;
    uint64_t address;
    size_t table, used; /* where the current table begins, and where it ends so far */
};

/* What makes the bytes add up to zero. */
static uint8_t checksum(const void *start, size_t bytes)
{
    uint8_t sum = 0;

    for (size_t i = 0; i < bytes; i++)
        sum -= ((const uint8_t *)start)[i];
    return sum;
}

static void begin_table(struct writer *out)
{
    out->table = align_up(out->used, TABLE_ALIGNMENT);
    out->used = out->table + sizeof(struct header);
}

static void append(struct writer *out, const void *contents, size_t bytes)
{
    memcpy(out->tables + out->used, contents, bytes);
    out->used += bytes;
}

/* Fills in the header, and returns the table's address. */
static uint64_t end_table(struct writer *out, const char *signature, uint8_t revision)
{
    struct header *header = (void *)(out->tables + out->table);

    *header = (struct header){.length = (uint32_t)(out->used - out->table), .revision = revision};
    memcpy(header->signature, signature, sizeof(header->signature));
    memcpy(header->oem_id, OEM_ID, sizeof(header->oem_id));
    memcpy(header->oem_table_id, "EXITLAB ", sizeof(header->oem_table_id));
    memcpy(header->creator_id, OEM_ID, sizeof(header->creator_id));
    header->checksum = checksum(header, header->length);
    return out->address + out->table;
}

/* There is no device to describe, so the DSDT holds only an empty Scope (\_SB). */
static uint64_t write_fadt(struct writer *out)
{
    static const uint8_t scope[] = {AML_SCOPE_OP, 6,   '\\', '_',
                                    'S',          'B', '_'}; /* 6 is its length */

    begin_table(out);
    append(out, scope, sizeof(scope));

    const struct fadt fadt = {
        .iapc_boot_arch = BOOT_ARCH_VGA_NOT_PRESENT | BOOT_ARCH_CMOS_RTC_NOT_PRESENT,
        .flags = FADT_HW_REDUCED_ACPI,
        .x_dsdt = end_table(out, "DSDT", DSDT_REVISION),
    };
    begin_table(out);
    append(out, &fadt, sizeof(fadt));
    return end_table(out, "FACP", FADT_REVISION);
}

/* Nothing is wired to the I/O APIC, but without one Linux uses only one CPU. */
static uint64_t write_madt(struct writer *out, const struct topology *topology)
{
    const struct madt madt = {APIC_MMIO_BASE};
    const struct io_apic io_apic = {MADT_IO_APIC, sizeof(io_apic), .address = IOAPIC_MMIO_BASE};

    begin_table(out);
    append(out, &madt, sizeof(madt));
    for (uint32_t vcpu = 0; vcpu < topology_vcpus(topology); vcpu++) {
        uint32_t id = x86_apic_id(topology, vcpu);
        const struct local_apic narrow = {MADT_LOCAL_APIC, sizeof(narrow), (uint8_t)vcpu,
                                          (uint8_t)id, MADT_ENABLED};
        const struct local_x2apic wide = {MADT_LOCAL_X2APIC, sizeof(wide), {0}, id,
                                          MADT_ENABLED,      vcpu};

        if (id <= XAPIC_MAX_ID)
            append(out, &narrow, sizeof(narrow));
        else
            append(out, &wide, sizeof(wide));
    }
    append(out, &io_apic, sizeof(io_apic));
    return end_table(out, "APIC", MADT_REVISION);
}

static void append_memory(struct writer *out, uint32_t node, uint64_t start, uint64_t end,
                          uint64_t shift)
{
    const struct memory_affinity range = {
        SRAT_MEMORY,           sizeof(range),        node,
        .base = start + shift, .bytes = end - start, .flags = SRAT_ENABLED};

    if (end > start)
        append(out, &range, sizeof(range));
}

static uint64_t write_srat(struct writer *out, const struct topology *topology,
                           uint64_t memory_bytes)
{
    const uint32_t reserved[3] = {1};

    begin_table(out);
    append(out, reserved, sizeof(reserved));
    for (uint32_t vcpu = 0; vcpu < topology_vcpus(topology); vcpu++) {
        uint32_t id = x86_apic_id(topology, vcpu), node = topology_node(topology, vcpu);
        const struct apic_affinity narrow = {SRAT_APIC, sizeof(narrow), (uint8_t)node, (uint8_t)id,
                                             SRAT_ENABLED};
        const struct x2apic_affinity wide = {SRAT_X2APIC, sizeof(wide), {0},
                                             node,        id,           SRAT_ENABLED};

        if (id <= XAPIC_MAX_ID)
            append(out, &narrow, sizeof(narrow));
        else
            append(out, &wide, sizeof(wide));
    }
    for (uint32_t node = 0; node < topology_nodes(topology); node++) {
        uint64_t start = topology_node_start(topology, node, memory_bytes);
        uint64_t end = topology_node_start(topology, node + 1, memory_bytes);

        append_memory(out, node, start, min_u64(end, LOW_RAM_LIMIT), 0);
        append_memory(out, node, max_u64(start, LOW_RAM_LIMIT), end, HIGH_RAM_BASE - LOW_RAM_LIMIT);
    }
    return end_table(out, "SRAT", SRAT_REVISION);
}

static uint64_t write_slit(struct writer *out, uint64_t nodes, const struct distances *distances)
{
    begin_table(out);
    append(out, &nodes, sizeof(nodes));
    for (size_t from = 0; from < nodes; from++)
        append(out, distances->between[from], nodes);
    return end_table(out, "SLIT", SLIT_REVISION);
}

size_t acpi_build(const struct topology *topology, uint64_t memory_bytes,
                  const struct distances *distances, uint64_t address, void *tables)
{
    struct writer out = {tables, address, .used = sizeof(struct rsdp)};
    struct rsdp *rsdp = tables;
    uint64_t entries[4];
    size_t count = 0;

    entries[count++] = write_fadt(&out);
    entries[count++] = write_madt(&out, topology);
    if (topology_nodes(topology) > 1) {
        entries[count++] = write_srat(&out, topology, memory_bytes);
        entries[count++] = write_slit(&out, topology_nodes(topology), distances);
    }
    begin_table(&out);
    append(&out, entries, count * sizeof(*entries));
    *rsdp = (struct rsdp){.revision = RSDP_REVISION,
                          .length = sizeof(*rsdp),
                          .xsdt = end_table(&out, "XSDT", XSDT_REVISION)};
    memcpy(rsdp->signature, "RSD PTR ", sizeof(rsdp->signature));
    memcpy(rsdp->oem_id, OEM_ID, sizeof(rsdp->oem_id));
    rsdp->checksum = checksum(rsdp, offsetof(struct rsdp, length));
    rsdp->extended_checksum = checksum(rsdp, sizeof(*rsdp));
    return out.used;
}
