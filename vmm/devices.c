#include "vmm/devices.h"

#include <string.h>
#include <sys/eventfd.h>

#include "vmm/arch.h"

HOT void device_null(const struct vm *vm, bool is_write, void *data, size_t bytes)
{
    static const uint64_t value = ABI_NULL_VALUE;

    if (vm->device_delay_ticks) {
        uint64_t end = host_counter() + vm->device_delay_ticks;

        while (host_counter() < end)
            continue;
    }
    if (!is_write)
        memcpy(data, &value, min_u64(bytes, sizeof(value)));
}

HOT enum exit_type device_mmio(struct vcpu *vcpu)
{
    struct kvm_run *run = vcpu->run;

    if (run->mmio.phys_addr == ABI_MMIO_DOORBELL)
        return EXIT_CALL;
    if (run->mmio.phys_addr == ABI_MMIO_REQUEST)
        return eventfd_write(vcpu->vm->request_irqfd, 1) ? EXIT_FAULT : EXIT_MMIO;
    if (run->mmio.phys_addr != ABI_MMIO_NULL)
        return EXIT_FAULT;
    device_null(vcpu->vm, run->mmio.is_write, run->mmio.data, run->mmio.len);
    return EXIT_MMIO;
}
