/* A device's doorbell. */
#include "guest/runtime.h"

TIMED_PAYLOAD(exit_eventfd, mmio_write(ABI_MMIO_NULL, ABI_EVENTFD_DATA))
