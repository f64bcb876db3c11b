/* What x86 adds to every job. */
#pragma once

#include "bench/measure/arch.h"

extern const struct parameter x86_parameter_apic;

/* What the modules' parameters under `sysroot` promise. `inhibited` is apicv=off. */
struct acceleration x86_acceleration(const char *sysroot, const struct host_kind *host, bool x2apic,
                                     bool inhibited);
