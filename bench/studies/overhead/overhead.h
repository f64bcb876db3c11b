/* Each workload on the host and in a Linux guest. See docs/howto/overhead.md. */
#pragma once

#include "bench/studies/common/study.h"

/* The study's context is the struct selection of its workloads. */
extern const struct study_spec overhead_spec;

/* Refuses probes that have no native form, and a setting that would choose one side only. */
int overhead_check(const struct selection *selection, const struct settings *settings,
                   struct error *error);
