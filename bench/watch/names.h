/* What people cannot decode: ports and registers, and which probes time an exit. */
#pragma once

#include "bench/watch/watch.h"

/* Such as "0x71 RTC" or "0x830 ICR (IPI)"; empty if there is no detail. */
struct phrase detail_name(struct detail detail);

/*
 * The `index`th probe of this architecture that times such an exit, or NULL. `reason` is as `perf`
 * prints it on VMX, SVM or arm64, in either case.
 */
const char *probe_for_exit(const char *reason, struct detail detail, size_t index);
