/* What the layers above the monitor may use of its arm64 part. */
#pragma once

#include "arch/arm64/host/vgic.h"
