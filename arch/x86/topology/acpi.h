/* The ACPI tables from which an x86 kernel learns of its CPUs. Pure, and built on every host. */
#pragma once

#include "vmm/topology.h"

#define ACPI_MAX_BYTES (128 * KIB) /* enough for TOPOLOGY_MAX_VCPUS, or half of them with nodes */

#define LOW_RAM_LIMIT (3 * GIB) /* the devices follow */
#define HIGH_RAM_BASE (4 * GIB) /* and then the rest of RAM */

/*
 * Writes the RSDP and after it the DSDT, FADT, MADT and XSDT to `tables`, which must be zeroed and
 * which the guest sees at `address`. Returns their size. The MADT lists the vCPUs in order. With
 * several nodes there are also an SRAT, which divides `memory_bytes` of RAM, and a SLIT.
 */
size_t acpi_build(const struct topology *topology, uint64_t memory_bytes,
                  const struct distances *distances, uint64_t address, void *tables);
