/* A Linux guest's memory nodes, and the host's nodes that they are kept on. */
#pragma once

#include "bench/measure/run.h"

#define LEAST_NODE_BYTES (64 * MIB)

/* Refuses too many nodes or too little memory, and warns of a node that no host node can hold. */
int nodes_configure(struct job *job, struct error *error);

/* The host's own, for the VM whose vCPUs are on `host_cpus`. */
void nodes_distances(const struct job *job, const int *host_cpus, struct distances *distances);

/* Binds each node's RAM to its host node. `context` is the job. */
void nodes_bind(const struct vm *vm, const void *context);

/* Records where each node's pages are. */
void nodes_record(struct run *run);
