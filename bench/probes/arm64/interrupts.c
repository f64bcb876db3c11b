/* Other ways to send an interrupt on arm64. */
#include "bench/probes/arm64/interrupts.h"

#include <unistd.h>

#include "bench/probes/arm64/rows.h"
#include "bench/probes/multicast.h"

#define ITS_TABLE_BYTES (512 * KIB)

int arch_configure_multicast(struct job *job, enum abi_method method, struct error *error)
{
    (void)job;
    return method == METHOD_HYPERCALL
               ? error_unsupported(error, "KVM has no send-IPI hypercall on arm64")
               : 0;
}

static int reserve_tables(struct job *job, struct error *error)
{
    (void)error;
    job->vm.arena_bytes = ITS_TABLE_BYTES;
    return 0;
}

/* The ITS lasts as long as the VM, with or without its descriptor. */
static int create_its(struct run *run, struct error *error)
{
    const struct vm *vm = run->vm;
    const uint64_t base = ABI_MMIO_ITS;
    struct kvm_create_device its = {KVM_DEV_TYPE_ARM_VGIC_ITS};
    struct kvm_device_attr address = {0, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_ITS_ADDR_TYPE,
                                      (uintptr_t)&base};

    if (vm->arch->machine.gic != GIC_V3)
        return error_unsupported(error, "needs a GICv3, since a GICv2 has no LPIs");
    TRY(kvm_ioctl(vm->kvm, vm->fd, KVM_CREATE_DEVICE, &its, error));

    int status = kvm_ioctl(vm->kvm, (int)its.fd, KVM_SET_DEVICE_ATTR, &address, error);
    close((int)its.fd);
    return status;
}

const struct probe arm64_interrupt_probes[] = {
    {"ipi.lpi", "an LPI for another vCPU by the ITS's INT command, until it acknowledges",
     .path = PATH_MAY_HALT | PATH_LPI, ROUND_TRIP_SERIES,
     .parameters = {&parameter_target, &parameter_state, &parameter_idle},
     .configure = reserve_tables, .prepare = create_its,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), HALTS(),
                        COUNTED_BY_KVM("mmio_exit_kernel", "KVM did not emulate the ITS"))},
    {0},
};
