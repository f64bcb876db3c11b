/* Exits as arm64 has them. */
#include "guest/runtime.h"

#define HYPERCALL_UNASSIGNED 0xc600feffU /* the last of the hypervisor vendor's own calls */

PAYLOAD(exit_hypercall)
{
    int64_t status = hypercall(HYPERCALL_UNASSIGNED, 0, 0, 0);

    guest_assert(status == SMCCC_NOT_SUPPORTED, (uint64_t)status);
    while (sampling(cpu))
        TIME(cpu, hypercall(HYPERCALL_UNASSIGNED, 0, 0, 0));
}

TIMED_PAYLOAD(exit_sysreg, read_sysreg(id_aa64pfr0_el1))

PAYLOAD(exit_mmio_read)
{
    guest_assert(mmio_read(ABI_MMIO_NULL) == ABI_NULL_VALUE, 0);
    while (sampling(cpu))
        TIME(cpu, mmio_read(ABI_MMIO_NULL));
}
BARE_PAYLOAD(exit_mmio_read, mmio_read(ABI_MMIO_NULL))

PAYLOAD(exit_mmio_kernel)
{
    uint64_t iidr = machine.distributor + GICD_IIDR;

    while (sampling(cpu))
        TIME(cpu, mmio_read(iidr));
}

TIMED_PAYLOAD(exit_eoi_spurious, end_of_interrupt(INTID_SPURIOUS))
TIMED_PAYLOAD(exit_eventfd, mmio_write(ABI_MMIO_NULL, ABI_EVENTFD_DATA))
