/* Linux's 64-bit boot protocol, and the little that it expects firmware to have done. */
#include <asm/bootparam.h>
#include <asm/e820.h>
#include <string.h>

#include "arch/x86/host/long_mode.h"
#include "arch/x86/host/msr.h"
#include "arch/x86/topology/acpi.h"
#include "vmm/linux/arch.h"
#include "vmm/memory.h"

#define BOOT_PARAMS_ADDRESS 0x10000
#define COMMAND_LINE_ADDRESS 0x11000
#define GDT_ADDRESS 0x12000
#define PAGE_TABLE_ADDRESS 0x13000 /* three levels, a page each */
#define BASE_MEMORY_END 0x9f000
#define ACPI_ADDRESS 0xe0000 /* in the BIOS's area, where Linux searches for the RSDP */

#define BOOT_CS 0x10
#define BOOT_DS 0x18
#define LOADER_UNDEFINED 0xff

#define MSR_IA32_UCODE_REV 0x8b
#define MSR_IA32_MISC_ENABLE 0x1a0
#define MSR_IA32_MTRR_DEF_TYPE 0x2ff
#define MISC_ENABLE_FAST_STRINGS (1ULL << 0)
#define MTRR_ENABLE (1ULL << 11)
#define MTRR_WRITE_BACK 6

static int map_memory(struct vm *vm, uint64_t bytes, struct error *error)
{
    bool huge = vm->config.huge_host_pages;

    TRY(memory_map(vm, 0, min_u64(bytes, LOW_RAM_LIMIT), huge, error));
    if (bytes <= LOW_RAM_LIMIT)
        return 0;
    return memory_map(vm, ABI_ARENA_BASE, bytes - LOW_RAM_LIMIT, huge, error);
}

static void add_range(struct boot_params *params, uint64_t start, uint64_t end, uint32_t type)
{
    if (end > start)
        params->e820_table[params->e820_entries++] =
            (struct boot_e820_entry){start, end - start, type};
}

static void write_boot_params(struct boot_params *params, const struct linux_boot *boot)
{
    uint64_t low = min_u64(boot->memory_bytes, LOW_RAM_LIMIT);

    /* A vmlinux brings no header, and Linux ignores the initramfs if the version is zero. */
    params->hdr.version = 1;
    if (boot->setup_header.bytes)
        memcpy((char *)params + offsetof(struct boot_params, hdr), boot->setup_header.start,
               boot->setup_header.bytes);
    params->hdr.type_of_loader = LOADER_UNDEFINED;
    params->hdr.cmd_line_ptr = COMMAND_LINE_ADDRESS;
    params->hdr.ramdisk_image = (uint32_t)boot->initramfs;
    params->hdr.ramdisk_size = (uint32_t)boot->initramfs_bytes;
    add_range(params, 0, BASE_MEMORY_END, E820_RAM);
    add_range(params, BASE_MEMORY_END, KERNEL_TABLE_BYTES, E820_RESERVED);
    add_range(params, KERNEL_TABLE_BYTES, low, E820_RAM);
    add_range(params, ABI_ARENA_BASE, ABI_ARENA_BASE + boot->memory_bytes - low, E820_RAM);
}

/* Maps the first gigabyte, which holds all that was loaded, at its own addresses. */
static void write_page_tables(const struct vm *vm)
{
    uint64_t(*tables)[ABI_PAGE_BYTES / sizeof(uint64_t)] =
        memory_at(vm, PAGE_TABLE_ADDRESS, 3 * ABI_PAGE_BYTES);

    tables[0][0] = arch_page_entry(PAGE_TABLE_ADDRESS + ABI_PAGE_BYTES, 3, MAP_TABLE);
    tables[1][0] = arch_page_entry(PAGE_TABLE_ADDRESS + 2 * ABI_PAGE_BYTES, 2, MAP_TABLE);
    for (size_t i = 0; i < KERNEL_MAX_END / ABI_LARGE_PAGE_BYTES; i++)
        tables[2][i] = arch_page_entry(i * ABI_LARGE_PAGE_BYTES, 1, MAP_ARENA);
}

static int describe(struct vm *vm, const struct linux_boot *boot, struct error *error)
{
    (void)error;
    write_boot_params(memory_at(vm, BOOT_PARAMS_ADDRESS, sizeof(struct boot_params)), boot);
    memcpy(memory_at(vm, COMMAND_LINE_ADDRESS, sizeof(boot->command_line)), boot->command_line,
           sizeof(boot->command_line));
    acpi_build(&vm->config.topology, boot->memory_bytes, boot->distances, ACPI_ADDRESS,
               memory_at(vm, ACPI_ADDRESS, ACPI_MAX_BYTES));
    write_page_tables(vm);
    return 0;
}

/* Linux turns PCID off on some CPUs whose microcode seems old. Not every KVM offers the MSR. */
static void copy_microcode_revision(const struct vcpu *vcpu)
{
    struct error ignored;
    uint64_t revision;

    if (x86_get_msr(vcpu->vm->kvm, vcpu->vm->kvm->fd, MSR_IA32_UCODE_REV, &revision, &ignored) == 0)
        x86_set_msr(vcpu, MSR_IA32_UCODE_REV, revision, &ignored);
}

static int set_msr_bits(const struct vcpu *vcpu, uint32_t index, uint64_t bits, struct error *error)
{
    uint64_t value;

    TRY(x86_get_msr(vcpu->vm->kvm, vcpu->fd, index, &value, error));
    return x86_set_msr(vcpu, index, value | bits, error);
}

/*
 * The first vCPU starts at the kernel's entry. The others wait for its SIPI; left to wait for INIT,
 * they would return from KVM_RUN with EAGAIN, which also tells of a real failure.
 */
static int set_entry(struct vcpu *vcpu, const struct linux_boot *boot, struct error *error)
{
    const struct vm *vm = vcpu->vm;
    const struct long_mode mode = {GDT_ADDRESS, PAGE_TABLE_ADDRESS, BOOT_CS, BOOT_DS};
    struct kvm_regs regs = {.rip = boot->entry, .rsi = BOOT_PARAMS_ADDRESS, .rflags = RFLAGS_FIXED};
    struct kvm_mp_state awaits_sipi = {KVM_MP_STATE_INIT_RECEIVED};
    struct kvm_sregs sregs;

    copy_microcode_revision(vcpu);
    /* Without the first, Linux copies memory the slow way; without the second, it gives up PAT. */
    TRY(set_msr_bits(vcpu, MSR_IA32_MISC_ENABLE, MISC_ENABLE_FAST_STRINGS, error));
    TRY(set_msr_bits(vcpu, MSR_IA32_MTRR_DEF_TYPE, MTRR_ENABLE | MTRR_WRITE_BACK, error));
    if (arch_hw_id(vm, topology_vcpus(&vm->config.topology) - 1) > XAPIC_MAX_ID)
        TRY(set_msr_bits(vcpu, MSR_IA32_APIC_BASE, APIC_BASE_EXTD, error));
    if (vcpu->index > 0)
        return kvm_ioctl(vm->kvm, vcpu->fd, KVM_SET_MP_STATE, &awaits_sipi, error);
    TRY(kvm_ioctl(vm->kvm, vcpu->fd, KVM_GET_SREGS, &sregs, error));
    x86_set_long_mode(vm, &mode, &sregs);
    TRY(kvm_ioctl(vm->kvm, vcpu->fd, KVM_SET_SREGS, &sregs, error));
    return kvm_ioctl(vm->kvm, vcpu->fd, KVM_SET_REGS, &regs, error);
}

/* A triple fault is the one way to reset this machine, and so to tell of a panic. */
const struct arch_linux arch_linux = {EM_X86_64,  0,        "reboot=t pci=off", false,
                                      map_memory, describe, set_entry};
