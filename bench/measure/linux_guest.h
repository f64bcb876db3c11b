/* The workload program as /init of a Linux guest. */
#pragma once

#include "bench/measure/run.h"

extern const struct guest_kind linux_guest;

/* ERROR_UNSUPPORTED where Linux must not be booted. Nothing overrides it. */
int linux_check_host(const struct host_kind *host, struct error *error);

extern const struct parameter parameter_ram;
