#include "vmm/payload.h"

#include <string.h>

#include "vmm/arch.h"
#include "vmm/diagnose.h"
#include "vmm/memory.h"
#include "vmm/paging.h"

/* Room for the monitor's tables: a fixed part, a part for each vCPU, and the arena's entries. */
#define TABLE_BYTES (256 * KIB)
#define TABLE_BYTES_PER_VCPU KIB
#define ARENA_BYTES_PER_TABLE_BYTE 500

static int map_memory(struct vm *vm, struct error *error)
{
    const struct vm_config *config = &vm->config;
    uint64_t vcpus = topology_vcpus(&config->topology);

    vm->next_free = ABI_CPUS_BASE + vcpus * ABI_CPU_BYTES;

    uint64_t end = vm->next_free + TABLE_BYTES + vcpus * TABLE_BYTES_PER_VCPU +
                   memory_arena_bytes(config) / ARENA_BYTES_PER_TABLE_BYTE;
    TRY(memory_map(vm, ABI_CODE_BASE, end - ABI_CODE_BASE, false, error));
    if (!config->arena_bytes)
        return 0;
    return memory_map(vm, ABI_ARENA_BASE, config->arena_bytes, config->huge_host_pages, error);
}

static int load_image(struct vm *vm, struct error *error)
{
    for (size_t i = 0; i < vm->image.header->e_phnum; i++) {
        const Elf64_Phdr *segment = &vm->image.segments[i];
        bool code = segment->p_flags & PF_X;
        uint64_t low = code ? ABI_CODE_BASE : ABI_BOOT_BASE + sizeof(struct abi_boot);
        uint64_t high = code ? ABI_BOOT_BASE : ABI_CPUS_BASE;

        if (segment->p_vaddr < low || segment->p_vaddr + segment->p_memsz > high)
            return error_failed(error, ENOEXEC, "the guest image does not fit the layout in abi.h");
        memcpy(vm->ram.host + (segment->p_vaddr - vm->ram.base), vm->image.file + segment->p_offset,
               segment->p_filesz);
    }
    return 0;
}

static int load(struct vm *vm, struct error *error)
{
    vm->image = image_native();
    vm->boot = memory_at(vm, ABI_BOOT_BASE, sizeof(*vm->boot));
    vm->boot->host_page_bytes = (uint64_t)getpagesize();
    vm->boot->repeat = 1;
    vm->boot->vcpus = topology_vcpus(&vm->config.topology);
    vm->boot->has_irqchip = vm->config.irqchip != IRQCHIP_NONE;
    TRY(load_image(vm, error));
    TRY(paging_build(vm, error));
    return arch_payload_load(vm, error);
}

static int set_entry(struct vcpu *vcpu, struct error *error)
{
    uint64_t area = ABI_CPUS_BASE + vcpu->index * ABI_CPU_BYTES;

    vcpu->shared = memory_at(vcpu->vm, area, ABI_CPU_BYTES);
    vcpu->shared->index = vcpu->index;
    TRY(arch_payload_set_entry(vcpu, error));
    if (!vcpu->vm->config.steal_time)
        return 0;
    return arch_register_steal_time(vcpu, area + offsetof(struct abi_cpu, steal_time), error);
}

static enum action answer_call(struct vcpu *vcpu)
{
    switch (vcpu->shared->call) {
    case CALL_READY:
        return ACTION_PARK;
    case CALL_BATCH_DONE:
    case CALL_PROBE:
    case CALL_AWAIT_SLEEP:
        return vcpu->vm->hooks.batch_done(vcpu->vm->hooks.context, vcpu);
    default:
        diagnose_call(vcpu);
        return ACTION_FAULT;
    }
}

const struct platform payload_platform = {map_memory, load, set_entry, NULL, answer_call};
