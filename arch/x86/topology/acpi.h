/* The ACPI tables from which an x86 kernel learns of its CPUs. Pure, and built on every host. */
#pragma once

#include "vmm/topology.h"

#define ACPI_MAX_BYTES (128 * KIB) /* enough for TOPOLOGY_MAX_VCPUS */

/*
 * Writes the RSDP and after it the DSDT, FADT, MADT and XSDT to `tables`, which must be zeroed and
 * which the guest sees at `address`. Returns their size. The MADT lists the vCPUs in order.
 */
size_t acpi_build(const struct topology *topology, uint64_t address, void *tables);
