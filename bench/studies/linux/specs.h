/* What the studies are with --kernel: the same questions, put to Linux itself. */
#pragma once

#include "bench/studies/common/study.h"

extern const struct study_spec topology_on_linux, ple_on_linux, pv_flush_on_linux, tlbi_on_linux;
