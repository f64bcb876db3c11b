/* For rows that use parts of KVM which have been tried only on its upstream back ends. */
#pragma once

#include "bench/probes/rows.h"

static inline bool runs_kernel_mode(const struct job *job)
{
    return !job->host->kind.interprets_kernel_mode;
}

#define NEED_UPSTREAM \
    (&(const struct need){"a back end that does not interpret kernel mode", runs_kernel_mode})
