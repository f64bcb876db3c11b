#include "bench/measure/aliases.h"

#include "bench/probes/catalogue.h"

const struct alias *const arch_aliases = x86_aliases;
