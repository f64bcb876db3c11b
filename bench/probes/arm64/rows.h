/* What the files of this folder share. */
#pragma once

#include "arch/arm64/host/arm64.h"
#include "bench/probes/rows.h"

extern const struct probe arm64_exit_probes[], arm64_event_probes[], arm64_tlb_probes[],
    arm64_absent_probes[];
