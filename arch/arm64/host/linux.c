/* Linux's arm64 boot protocol: the image, and a device tree whose address is in x0. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "arch/arm64/host/machine.h"
#include "vmm/linux/arch.h"
#include "vmm/memory.h"

#define RAM_BASE ABI_ARENA_BASE       /* above the devices; the device tree comes first */
#define STEAL_TIME_BASE ABI_CODE_BASE /* KVM's records, which must not be in Linux's RAM */

#define CLIDR_EL1 ARM64_SYS_REG(3, 1, 0, 0, 1)
#define CLIDR_CTYPE(level, type) ((uint64_t)(type) << 3 * ((level)-1))
#define CLIDR_CTYPES (CLIDR_CTYPE(8, 1) - 1)
#define CTYPE_SEPARATE 3
#define CTYPE_UNIFIED 4

static int map_memory(struct vm *vm, uint64_t bytes, struct error *error)
{
    uint64_t records = topology_vcpus(&vm->config.topology) * sizeof(struct abi_steal_time);

    TRY(memory_map(vm, STEAL_TIME_BASE, records, false, error));
    return memory_map(vm, RAM_BASE, bytes, vm->config.huge_host_pages, error);
}

/* Both change what a context switch and an exit cost, and a production guest would have them. */
static void offer_extensions(struct vm *vm)
{
    uint32_t *features = vm->arch->target.features;

    if (kvm_capability(vm->kvm, KVM_CAP_ARM_PTRAUTH_ADDRESS) &&
        kvm_capability(vm->kvm, KVM_CAP_ARM_PTRAUTH_GENERIC))
        *features |= 1U << KVM_ARM_VCPU_PTRAUTH_ADDRESS | 1U << KVM_ARM_VCPU_PTRAUTH_GENERIC;
    if (kvm_capability(vm->kvm, KVM_CAP_ARM_SVE))
        *features |= 1U << KVM_ARM_VCPU_SVE;
}

static int describe(struct vm *vm, const struct linux_boot *boot, struct error *error)
{
    struct arm64_machine *machine = &vm->arch->machine;

    offer_extensions(vm);
    machine->memory_base = RAM_BASE;
    machine->memory_size = boot->memory_bytes;
    machine->command_line = boot->command_line;
    machine->distances = boot->distances;
    machine->initrd = boot->initramfs;
    machine->initrd_size = boot->initramfs_bytes;
    TRY(device_tree_build(&vm->config.topology, machine,
                          memory_at(vm, RAM_BASE, KERNEL_TABLE_BYTES), KERNEL_TABLE_BYTES, error));
    return 0;
}

/* From 6.3 to 6.9, PSCI's CPU_ON resets CLIDR_EL1, so the vCPUs would disagree about their caches.
 */
static bool loses_caches(void)
{
    struct utsname system;
    long minor = uname(&system) == 0 && !strncmp(system.release, "6.", 2)
                     ? strtol(system.release + 2, NULL, 10)
                     : 0;

    return minor >= 3 && minor <= 9;
}

/*
 * Since Linux 6.3 KVM invents the levels of cache in CLIDR_EL1, and a guest drops the device tree's
 * caches if they are other ones. Older kernels refuse the write and show the host's own levels.
 */
static void describe_cache_levels(const struct vcpu *vcpu)
{
    uint64_t clidr = 0;
    struct kvm_one_reg request = {CLIDR_EL1, (uintptr_t)&clidr};
    struct error ignored;

    if (loses_caches() ||
        kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_GET_ONE_REG, &request, &ignored) < 0)
        return;
    clidr = (clidr & ~CLIDR_CTYPES) | CLIDR_CTYPE(1, CTYPE_SEPARATE) |
            CLIDR_CTYPE(2, CTYPE_UNIFIED) |
            (vcpu->vm->config.topology.hides_l3 ? 0 : CLIDR_CTYPE(3, CTYPE_UNIFIED));
    kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_SET_ONE_REG, &request, &ignored);
}

static int set_entry(struct vcpu *vcpu, const struct linux_boot *boot, struct error *error)
{
    uint64_t record = STEAL_TIME_BASE + vcpu->index * sizeof(struct abi_steal_time);

    describe_cache_levels(vcpu);
    if (kvm_capability(vcpu->vm->kvm, KVM_CAP_STEAL_TIME))
        TRY(arch_register_steal_time(vcpu, record, error));
    return arm64_set_entry(vcpu, boot->entry, RAM_BASE, error);
}

const struct arch_linux arch_linux = {EM_AARCH64, RAM_BASE, "",        true,
                                      map_memory, describe, set_entry, loses_caches};
