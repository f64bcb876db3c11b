/* What kind of host this is: the facts that go with every result. */
#pragma once

#include <jansson.h>

#include "bench/host/identify.h"
#include "vmm/error.h"

/* As arch_identify(), and emulated also if the environment has EXITLAB_EMULATED=1. */
struct host_kind host_identify(void);

/*
 * The result file's `host` object, which docs/reference/host.md describes, with no counter rate
 * yet. `sysroot` holds sys/ and proc/, and is empty for this host. The second function takes over
 * the object and adds the settings of one CPU. NULL if memory ran out.
 */
json_t *host_fingerprint(const char *sysroot, const struct host_kind *kind);
json_t *host_with_cpu(json_t *fingerprint, const char *sysroot, int cpu);

/* The part of it that a title and the banners need, which takes a tenth of the time to read. */
json_t *host_summary(const struct host_kind *kind);

/*
 * The sentences that must stand above figures from a host, given its fingerprint (perhaps from a
 * file): that it is nested or emulated, and what that does. Fills at most HOST_MAX_BANNERS.
 */
#define HOST_MAX_BANNERS 3
size_t host_banners(const json_t *fingerprint, const char **banners);
