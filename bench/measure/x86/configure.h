/* What x86 adds to every job. */
#pragma once

#include "bench/measure/parameter.h"

extern const struct parameter x86_parameter_apic;
