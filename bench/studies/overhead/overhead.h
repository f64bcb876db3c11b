/* Each workload on the host and in a Linux guest. See docs/howto/overhead.md. */
#pragma once

#include "bench/studies/common/study.h"

/* An empty selection stands for the built-in workloads, or for the user's own program. */
extern const struct study_spec overhead_spec;
