/* The usual kind of guest: our own image, in which each vCPU that takes part runs one PAYLOAD(). */
#pragma once

#include "bench/measure/run.h"

extern const struct guest_kind payload_guest;
