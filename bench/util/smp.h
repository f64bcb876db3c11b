/* The text of --smp. */
#pragma once

#include "vmm/topology.h"

/* Reads QEMU's -smp syntax, with its defaults, or SOCKETSxCORESxTHREADS. */
int topology_parse(const char *text, struct topology *topology, struct error *error);
