/* The way of an operation through guest, hardware, KVM and monitor, as its probe's row names it. */
#pragma once

#include <stdio.h>

#include "bench/measure/probe.h"

/* Draws a diagram for each part of the path. */
void paths_print(const struct probe *probe, FILE *out);
