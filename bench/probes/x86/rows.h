/* What the x86 probe tables share. */
#pragma once

#include "arch/x86/host/x86.h"
#include "bench/probes/rows.h"

extern const struct probe x86_exit_probes[], x86_apic_probes[];

#define FEATURE_NEED(name, feature, what)         \
    static bool has_##name(const struct job *job) \
    {                                             \
        return x86_has(&job->host->kvm, feature); \
    }                                             \
    static const struct need need_##name = {what, has_##name}
