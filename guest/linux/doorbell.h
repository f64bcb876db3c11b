/* The program's connection to exitlab: the one part that differs between a guest and the host. */
#pragma once

#include <stdbool.h>

#include "guest/linux/abi.h"

extern struct linux_block *block;

/* Maps the block. As /init, it first mounts what a process expects to find. */
void doorbell_open(int argc, char **argv);

/* Hands the block over, and returns with the next request in it. */
void doorbell_ring(void);

/* Ends the workload with an error, from any thread. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

/* Fails with "cannot WHAT" and errno's text, unless the call succeeded. */
static inline void check(bool succeeded, const char *what)
{
    if (!succeeded)
        fail("cannot %s: %m", what);
}

/* On the host: leaves the doorbell to a child, and returns, in place of dying, once exitlab ends.
 */
void doorbell_await_end(void);
