/* A device's doorbell, in memory or at a port. */
#include "guest/runtime.h"

PARAMETER(bus);

PAYLOAD(exit_eventfd)
{
    while (sampling(cpu)) {
        if (param_bus == BUS_PORT)
            TIME_VARIANT(cpu, "with bus=port", outb(ABI_PORT_NULL, ABI_EVENTFD_DATA));
        else
            TIME(cpu, mmio_write(ABI_MMIO_NULL, ABI_EVENTFD_DATA));
    }
}
