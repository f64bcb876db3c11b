/* The platform of the embedded guest, as guest/abi.h lays it out. */
#pragma once

#include "vmm/state.h"

extern const struct platform payload_platform;
