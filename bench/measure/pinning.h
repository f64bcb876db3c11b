/* How many VMs a job runs at once, and where on the host their threads and memory go. */
#pragma once

#include "bench/measure/run.h"

/* Sets job->vms, shared_cpus, host_cpus and helper_cpus, and warns of what distorts the figures. */
int pinning_choose(struct job *job, struct error *error);

/* The host CPU of a VM's busy vCPU, by its index in job->roles; or NOT_PINNED. */
int pinning_cpu(const struct job *job, uint32_t vm, uint32_t role);

/* Has the guest kind create a run's VM, on the NUMA nodes of its vCPUs. */
int pinning_create_vm(struct run *run, struct error *error);

/* On a host with several nodes, records how much of the VM's memory is on its vCPUs' nodes. */
void pinning_check_memory(struct run *run);
