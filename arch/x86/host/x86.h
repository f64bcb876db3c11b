/* What the layers above the monitor may use of its x86 part. */
#pragma once

#include "arch/x86/host/features.h"
#include "arch/x86/host/tsc.h"
